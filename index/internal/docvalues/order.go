package docvalues

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"bole/index/internal/segfile"
)

// Search returns the first code whose value is not less than value, and whether it is value.
// Builder.SortValues must have put the column in the order of compare.
func (c *Column) Search(value string, compare func(a, b string) int) (code int, found bool) {
	first := c.FirstKnown()
	if value == "" {
		return 0, first > 0
	}
	code, found = sort.Find(c.Distinct()-first, func(i int) int { return compare(value, c.Value(first+i)) })
	return first + code, found
}

// FirstKnown returns the first code of a sorted column that is not the empty value's.
func (c *Column) FirstKnown() int {
	if c.Distinct() > 0 && c.Value(0) == "" {
		return 1
	}
	return 0
}

// SortOrder ranks a column's codes for a sort.
type SortOrder struct {
	// codes is by position, and positions by code. They are nil where the codes are in order themselves.
	codes, positions []uint32
	// A rank is a position, reversed if descending. The first firstKnown positions rank last.
	count, firstKnown uint32
	descending        bool
}

// NaturalOrder ranks a sorted column by its values, with the empty one last.
func (c *Column) NaturalOrder(descending bool) *SortOrder {
	return &SortOrder{count: uint32(c.Distinct()), firstKnown: uint32(c.FirstKnown()), descending: descending}
}

const orderSection, positionsSection = "/order", "/order-positions"

// WriteOrder writes the order of a sorted column's values by a key, which is empty only for the empty value.
func (b *Builder) WriteOrder(w *segfile.Writer, name string, key func(value string) string) {
	keys := make([]string, len(b.Values))
	for code, value := range b.Values {
		keys[code] = key(value)
	}
	codes, positions := sortCodes(len(keys), func(i, j uint32) int { return cmp.Or(strings.Compare(keys[i], keys[j]), cmp.Compare(i, j)) })
	segfile.Put(w, name+orderSection, codes)
	segfile.Put(w, name+positionsSection, positions)
}

// StoredOrder ranks the codes as WriteOrder did, with the empty value last.
func (c *Column) StoredOrder(f *segfile.File, name string, descending bool) *SortOrder {
	order := c.NaturalOrder(descending)
	order.codes, order.positions = segfile.Array[uint32](f, name+orderSection), segfile.Array[uint32](f, name+positionsSection)
	return order
}

// CustomOrder ranks the codes by a comparison of their values.
func (c *Column) CustomOrder(compare func(a, b string) int) *SortOrder {
	codes, ranks := sortCodes(c.Distinct(), func(a, b uint32) int { return compare(c.Value(int(a)), c.Value(int(b))) })
	return &SortOrder{codes: codes, positions: ranks, count: uint32(len(codes))}
}

// Len returns the number of codes.
func (o *SortOrder) Len() int { return int(o.count) }

// Code returns the code of a rank.
func (o *SortOrder) Code(rank uint32) uint32 {
	position := (rank + o.firstKnown) % o.count
	if o.descending {
		position = o.count - 1 - rank
	}
	if o.codes != nil {
		return o.codes[position]
	}
	return position
}

// Rank returns the rank of a code.
func (o *SortOrder) Rank(code uint32) uint32 {
	position := code
	if o.positions != nil {
		position = o.positions[code]
	}
	if o.descending || position < o.firstKnown {
		return o.count - 1 - position
	}
	return position - o.firstKnown
}

// First returns the least rank of a record's codes, of which it has at least one.
func (o *SortOrder) First(codes *Codes, docID int) uint32 {
	from, to := codes.Span(docID)
	first := o.Rank(codes.At(from))
	for i := from + 1; i < to; i++ {
		first = min(first, o.Rank(codes.At(i)))
	}
	return first
}

// sortCodes returns the codes below count in order, and each one's rank in that.
func sortCodes(count int, compare func(a, b uint32) int) (codes, ranks []uint32) {
	codes, ranks = make([]uint32, count), make([]uint32, count)
	for code := range codes {
		codes[code] = uint32(code)
	}
	slices.SortFunc(codes, compare)
	for rank, code := range codes {
		ranks[code] = uint32(rank)
	}
	return codes, ranks
}
