package docvalues

import (
	"math"
	"slices"

	"bole/common/schema"
	"bole/index/internal/segfile"
)

// Builder is a Column on the heap, while it is being made.
type Builder struct {
	// Values has the text of each code.
	Values []string
	// Codes has one code for each record, but for tags and lists those of record i from Ends[i-1] up to Ends[i].
	Codes, Ends []uint32
}

// Of returns the codes of one record.
func (b *Builder) Of(record int) []uint32 {
	from, to := (&Codes{ends: b.Ends}).Span(record)
	return b.Codes[from:to]
}

// Counts returns how many records hold each code.
func (b *Builder) Counts() []int {
	counts := make([]int, len(b.Values))
	for _, code := range b.Codes {
		counts[code]++
	}
	return counts
}

// AppendColumn copies some records of a column. It calls recode once for each value that they hold.
func (b *Builder) AppendColumn(from *Column, docIDs []int, recode func(value string) uint32) {
	b.append(from.Codes(), from.Distinct(), docIDs, func(code uint32) uint32 { return recode(from.Value(int(code))) })
}

// Select returns some of the records, in the order given, with only the values that they hold.
func (b *Builder) Select(records []int) *Builder {
	selected := &Builder{Values: make([]string, 0, len(b.Values))}
	selected.append(&Codes{long: b.Codes, ends: b.Ends}, len(b.Values), records, func(code uint32) uint32 {
		selected.Values = append(selected.Values, b.Values[code])
		return uint32(len(selected.Values) - 1)
	})
	return selected
}

func (b *Builder) append(from *Codes, distinct int, records []int, recode func(code uint32) uint32) {
	recoded := make([]uint32, distinct) // a code plus one
	b.Codes = slices.Grow(b.Codes, len(from.short)+len(from.long))
	if len(from.ends) > 0 {
		b.Ends = slices.Grow(b.Ends, len(records))
	}
	for _, record := range records {
		for i, end := from.Span(record); i < end; i++ {
			code := from.At(i)
			if recoded[code] == 0 {
				recoded[code] = recode(code) + 1
			}
			b.Codes = append(b.Codes, recoded[code]-1)
		}
		if len(from.ends) > 0 {
			b.Ends = append(b.Ends, uint32(len(b.Codes)))
		}
	}
}

// SortValues renumbers the codes in the order of their values, with the empty one first.
func (b *Builder) SortValues(field *schema.Field) {
	codes, ranks := sortCodes(len(b.Values), func(i, j uint32) int {
		if b.Values[i] == "" || b.Values[j] == "" {
			return len(b.Values[i]) - len(b.Values[j])
		}
		return field.Compare(b.Values[i], b.Values[j])
	})
	values := make([]string, len(codes))
	for rank, code := range codes {
		values[rank] = b.Values[code]
	}
	for i, code := range b.Codes {
		b.Codes[i] = ranks[code]
	}
	b.Values = values
}

// Write writes the column under a name.
func (b *Builder) Write(w *segfile.Writer, name string) {
	ends := make([]int, len(b.Values)+1)
	for code, value := range b.Values {
		ends[code+1] = ends[code] + len(value)
	}
	text := make([]byte, 0, ends[len(b.Values)])
	for _, value := range b.Values {
		text = append(text, value...)
	}
	segfile.Put(w, name+textSection, text)
	segfile.Put(w, name+textEndsSection, ends)
	short, long := []uint16(nil), b.Codes
	if len(b.Values) <= math.MaxUint16+1 {
		short, long = convert[uint16](b.Codes), nil
	}
	segfile.Put(w, name+shortCodesSection, short)
	segfile.Put(w, name+codesSection, long)
	segfile.Put(w, name+endsSection, b.Ends)
}

func convert[To, From uint16 | uint32 | int64](from []From) []To {
	to := make([]To, len(from))
	for i, number := range from {
		to[i] = To(number)
	}
	return to
}
