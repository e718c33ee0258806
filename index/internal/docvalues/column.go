// Package docvalues holds fields by docID, for filters, sorts and facets.
package docvalues

import (
	"math"
	"slices"

	"bole/index/internal/termdict"
)

// Column is one field of every record, dictionary-coded. An empty enum value has a code like any other.
type Column struct {
	// Values has the text of each code, as it was stored. It is nil after Pack.
	Values []string
	// Codes has one code for each record, but for tags those of record i from
	// Ends[i-1] up to Ends[i]. It may be nil after Shorten.
	Codes []uint32
	Ends  []uint32

	short  []uint16
	packed *termdict.Strings
}

// Shorten halves the memory of the codes, if they are few enough, and frees their spare room.
func (c *Column) Shorten() {
	if len(c.Values) <= math.MaxUint16+1 {
		c.short, c.Codes = convert[uint16](c.Codes), nil
	} else if cap(c.Codes) > len(c.Codes)+len(c.Codes)/16 {
		c.Codes = slices.Clone(c.Codes)
	}
}

// Pack moves the values to one allocation.
func (c *Column) Pack() {
	c.packed, c.Values = new(termdict.Pack(len(c.Values), c.Value)), nil
}

// Distinct returns the number of values.
func (c *Column) Distinct() int {
	if c.packed != nil {
		return c.packed.Len()
	}
	return len(c.Values)
}

// Value returns the text of a code.
func (c *Column) Value(code int) string {
	if c.packed != nil {
		return c.packed.At(code)
	}
	return c.Values[code]
}

// Expanded returns the column as it was before Shorten and Pack.
func (c Column) Expanded() Column {
	if c.packed != nil {
		c.Values = make([]string, c.Distinct())
		for code := range c.Values {
			c.Values[code] = c.Value(code)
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

// Span returns the indexes at which a record's codes begin and end.
func (c *Column) Span(docID int) (from, to int) {
	switch {
	case c.Ends == nil:
		return docID, docID + 1
	case docID == 0:
		return 0, int(c.Ends[0])
	}
	return int(c.Ends[docID-1]), int(c.Ends[docID])
}

// Code returns one of the codes. Except for tags, its index is a docID.
func (c *Column) Code(index int) uint32 {
	if c.short != nil {
		return uint32(c.short[index])
	}
	return c.Codes[index]
}

// Counts returns how many records hold each code. It must come before Shorten.
func (c *Column) Counts() []int {
	counts := make([]int, len(c.Values))
	for _, code := range c.Codes {
		counts[code]++
	}
	return counts
}

// Append copies some records of another column. It calls recode once for each value that they hold.
func (c *Column) Append(from *Column, docIDs []int, recode func(value string) uint32) {
	recoded := make([]uint32, from.Distinct()) // a code plus one
	c.Codes = slices.Grow(c.Codes, len(from.Codes)+len(from.short))
	if from.Ends != nil {
		c.Ends = slices.Grow(c.Ends, len(docIDs))
	}
	for _, docID := range docIDs {
		for i, end := from.Span(docID); i < end; i++ {
			code := from.Code(i)
			if recoded[code] == 0 {
				recoded[code] = recode(from.Value(int(code))) + 1
			}
			c.Codes = append(c.Codes, recoded[code]-1)
		}
		if from.Ends != nil {
			c.Ends = append(c.Ends, uint32(len(c.Codes)))
		}
	}
}

// SortedCodes returns the codes in the order of their values.
func (c *Column) SortedCodes(compare func(a, b string) int) []uint32 {
	codes := make([]uint32, c.Distinct())
	for code := range codes {
		codes[code] = uint32(code)
	}
	slices.SortFunc(codes, func(a, b uint32) int { return compare(c.Value(int(a)), c.Value(int(b))) })
	return codes
}

// SortOrder has a column's codes in the order of a sort, and each code's rank in that.
type SortOrder struct{ Codes, Ranks []uint32 }

// SortOrder ranks the codes by their values.
func (c *Column) SortOrder(compare func(a, b string) int) SortOrder {
	order := SortOrder{c.SortedCodes(compare), make([]uint32, c.Distinct())}
	for rank, code := range order.Codes {
		order.Ranks[code] = uint32(rank)
	}
	return order
}
