package docvalues

import (
	"slices"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// NumericIndex finds the records in a range of a number or a time. Its column's codes are
// in the order of their values, unknown first, so a range of values is a range of codes.
type NumericIndex struct {
	field  *schema.Field
	column *Column
	// byCode has the postings of each code in turn, and starts where each code's begin.
	byCode []uint64
	starts []uint32
	// FirstKnown is the first code that is not the unknown value.
	FirstKnown int
}

// NewNumericIndex takes a column that SortValues has put in order.
func NewNumericIndex(space *postings.DocSpace, field *schema.Field, column *Column) *NumericIndex {
	x := &NumericIndex{field: field, column: column}
	// starts[code+1] moves from the code's start to its end as it is filled.
	counts := column.Counts()
	x.byCode, x.starts = make([]uint64, space.Len()), make([]uint32, len(counts)+2)
	for code, count := range counts {
		x.starts[code+2] = x.starts[code+1] + uint32(count)
	}
	for docID, code := range column.Codes {
		x.byCode[x.starts[code+1]] = space.Postings[docID]
		x.starts[code+1]++
	}
	if len(column.Values) > 0 && column.Values[0] == "" {
		x.FirstKnown = 1
	}
	return x
}

// SortValues renumbers the codes of a number or a time in the order of their values.
func (c *Column) SortValues(field *schema.Field) {
	order := c.SortOrder(func(a, b string) int {
		if a == "" || b == "" {
			return len(a) - len(b)
		}
		return field.Compare(a, b)
	})
	values := make([]string, len(order.Codes))
	for rank, code := range order.Codes {
		values[rank] = c.Values[code]
	}
	for i, code := range c.Codes {
		c.Codes[i] = order.Ranks[code]
	}
	c.Values = values
}

// Postings returns the records of one code.
func (x *NumericIndex) Postings(code uint32) postings.Set {
	return postings.ListSet(x.byCode[x.starts[code]:x.starts[code+1]])
}

// Seek returns the first code whose value is at least value, and the first whose value is more.
func (x *NumericIndex) Seek(value string) (atLeast, above int) {
	at, found := slices.BinarySearchFunc(x.column.Values[x.FirstKnown:], value, x.field.Compare)
	at += x.FirstKnown
	if found {
		return at, at + 1
	}
	return at, at
}

// Count returns how many records have a code from first up to, and without, end.
func (x *NumericIndex) Count(first, end uint32) int { return int(x.starts[end] - x.starts[first]) }

// Intersect returns the records of within that have a code from first up to, and without, end.
func (x *NumericIndex) Intersect(scratch *postings.Scratch, within postings.Set, first, end uint32) postings.Set {
	if x.Count(first, end) < within.Len() {
		return scratch.And(within, scratch.Unsorted(x.byCode[x.starts[first]:x.starts[end]]))
	}
	return scratch.Between(within, x.column.Codes, first, end)
}
