package docvalues

import (
	"slices"

	"bole/common/schema"
	"bole/index/internal/postings"
	"bole/index/internal/segfile"
)

// NumericIndex finds the records in a range of a number or a time. Its column's codes are
// in the order of their values, unknown first, so a range of values is a range of codes.
type NumericIndex struct {
	field  *schema.Field
	column *Column
	// byCode has the postings of each code in turn, and starts where each code's begin.
	byCode segfile.Lazy[uint64]
	starts segfile.Lazy[uint32]
	// FirstKnown is the first code that is not the unknown value.
	FirstKnown int
}

const byCodeSection, startsSection = "/by-code", "/code-starts"

// WriteNumericIndex takes a column that SortValues has put in order.
func WriteNumericIndex(w *segfile.Writer, name string, space *postings.DocSpace, column *Builder) {
	// starts[code+1] moves from the code's start to its end as it is filled.
	byCode, starts := make([]uint64, len(column.Codes)), make([]uint32, len(column.Values)+2)
	for code, count := range column.Counts() {
		starts[code+2] = starts[code+1] + uint32(count)
	}
	for docID, posting := range space.Postings {
		for _, code := range column.Of(docID) {
			byCode[starts[code+1]] = posting
			starts[code+1]++
		}
	}
	segfile.Put(w, name+byCodeSection, byCode)
	segfile.Put(w, name+startsSection, starts[:len(starts)-1])
}

// OpenNumericIndex returns what WriteNumericIndex wrote under a name.
func OpenNumericIndex(f *segfile.File, name string, field *schema.Field, column *Column) *NumericIndex {
	return &NumericIndex{
		field: field, column: column, FirstKnown: column.FirstKnown(),
		byCode: segfile.LazyArray[uint64](f, name+byCodeSection), starts: segfile.LazyArray[uint32](f, name+startsSection),
	}
}

// between returns the postings of each code from first up to, and without, end.
func (x *NumericIndex) between(first, end uint32) []uint64 {
	return slices.Clip(x.byCode.Slice(int(x.starts.At(int(first))), int(x.starts.At(int(end)))))
}

// Postings returns the records of one code.
func (x *NumericIndex) Postings(code uint32) postings.Set {
	return postings.ListSet(x.between(code, code+1))
}

// Seek returns the first code whose value is at least value, and the first whose value is more.
func (x *NumericIndex) Seek(value string) (atLeast, above int) {
	at, found := x.column.Search(value, x.field.Compare)
	if found {
		return at, at + 1
	}
	return at, at
}

// Count returns how many records have a code from first up to, and without, end. Of a list it is an upper bound.
func (x *NumericIndex) Count(first, end uint32) int {
	return int(x.starts.At(int(end)) - x.starts.At(int(first)))
}

// Intersect returns the records of within that have a code from first up to, and without, end.
func (x *NumericIndex) Intersect(scratch *postings.Scratch, within postings.Set, first, end uint32) postings.Set {
	if x.field.List() {
		return scratch.And(within, scratch.Repeated(x.between(first, end)))
	}
	if x.Count(first, end) < within.Len() {
		return scratch.And(within, scratch.Unsorted(x.between(first, end)))
	}
	codes := x.column.Codes()
	if len(codes.short) > 0 {
		return postings.Between(scratch, within, codes.short, first, end)
	}
	return postings.Between(scratch, within, codes.long, first, end)
}
