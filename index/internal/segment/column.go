package segment

import (
	"math"
	"slices"

	"bole/index/internal/textindex"
)

// column is one field of every record. An empty enum value has a code like any other.
type column struct {
	// Values has the text of each code, as it was stored.
	Values []string
	// Codes has one code for each record, but for tags those of record i from
	// Ends[i-1] up to Ends[i].
	Codes []uint32
	Ends  []uint32
	// Text is all that a text field has.
	Text *textindex.Index
	// short takes the place of Codes after shorten.
	short []uint16
	// packed takes the place of Values after pack. Only tags are packed.
	packed *packed
}

// shorten halves the memory of the codes, if they are few enough, and frees their spare room.
func (c *column) shorten() {
	if len(c.Values) <= math.MaxUint16+1 {
		c.short, c.Codes = convert[uint16](c.Codes), nil
	} else if cap(c.Codes) > len(c.Codes)+len(c.Codes)/16 {
		c.Codes = slices.Clone(c.Codes)
	}
}

func (c *column) pack() {
	c.packed, c.Values = new(pack(len(c.Values), c.value)), nil
}

// distinct returns the number of values.
func (c *column) distinct() int {
	if c.packed != nil {
		return c.packed.len()
	}
	return len(c.Values)
}

func (c *column) value(code int) string {
	if c.packed != nil {
		return c.packed.at(code)
	}
	return c.Values[code]
}

// widened returns the column as it was before shorten and pack.
func (c column) widened() column {
	if c.packed != nil {
		c.Values = make([]string, c.distinct())
		for code := range c.Values {
			c.Values[code] = c.value(code)
		}
		c.packed = nil
	}
	if c.short != nil {
		c.Codes, c.short = convert[uint32](c.short), nil
	}
	return c
}

func convert[To, From uint16 | uint32 | int64](from []From) []To {
	to := make([]To, len(from))
	for i, code := range from {
		to[i] = To(code)
	}
	return to
}

// span returns where the codes of the record at place begin and end.
func (c *column) span(place int) (from, to int) {
	switch {
	case c.Ends == nil:
		return place, place + 1
	case place == 0:
		return 0, int(c.Ends[0])
	}
	return int(c.Ends[place-1]), int(c.Ends[place])
}

// code returns one of the codes. But for tags, its index is a place.
func (c *column) code(index int) uint32 {
	if c.short != nil {
		return uint32(c.short[index])
	}
	return c.Codes[index]
}

// empty reports whether the record at place has no text or no tags.
func (c *column) empty(place int) bool {
	if c.Text != nil {
		return c.Text.Lengths[place] == 0
	}
	from, to := c.span(place)
	return from == to
}

// copyColumn appends the records at places. It calls recode once for each value
// that they hold.
func copyColumn(to, from *column, places []int, recode func(value string) uint32) {
	recoded := make([]uint32, from.distinct()) // a code plus one
	to.Codes = slices.Grow(to.Codes, len(from.Codes)+len(from.short))
	if from.Ends != nil {
		to.Ends = slices.Grow(to.Ends, len(places))
	}
	for _, place := range places {
		for i, end := from.span(place); i < end; i++ {
			code := from.code(i)
			if recoded[code] == 0 {
				recoded[code] = recode(from.value(int(code))) + 1
			}
			to.Codes = append(to.Codes, recoded[code]-1)
		}
		if from.Ends != nil {
			to.Ends = append(to.Ends, uint32(len(to.Codes)))
		}
	}
}
