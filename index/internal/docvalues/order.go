package docvalues

import (
	"slices"
	"sort"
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
	// codes is by rank, and ranks by code. They are nil where the codes are in order themselves.
	codes, ranks      []uint32
	count, firstKnown uint32
	descending        bool
}

// NaturalOrder ranks a sorted column by its values, with the empty one last.
func (c *Column) NaturalOrder(descending bool) *SortOrder {
	return &SortOrder{count: uint32(c.Distinct()), firstKnown: uint32(c.FirstKnown()), descending: descending}
}

// CustomOrder ranks the codes by a comparison of their values.
func (c *Column) CustomOrder(compare func(a, b string) int) *SortOrder {
	codes, ranks := sortCodes(c.Distinct(), func(a, b uint32) int { return compare(c.Value(int(a)), c.Value(int(b))) })
	return &SortOrder{codes: codes, ranks: ranks, count: uint32(len(codes))}
}

// Len returns the number of codes.
func (o *SortOrder) Len() int { return int(o.count) }

// Code returns the code of a rank.
func (o *SortOrder) Code(rank uint32) uint32 {
	switch {
	case o.codes != nil:
		return o.codes[rank]
	case o.descending:
		return o.count - 1 - rank
	}
	return (rank + o.firstKnown) % o.count
}

// Rank returns the rank of a code.
func (o *SortOrder) Rank(code uint32) uint32 {
	switch {
	case o.ranks != nil:
		return o.ranks[code]
	case o.descending || code < o.firstKnown:
		return o.count - 1 - code
	}
	return code - o.firstKnown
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
