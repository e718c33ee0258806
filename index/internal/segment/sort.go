package segment

import (
	"slices"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/postings"
)

// sortCodes returns an enum's codes in the order of their values.
func (s *Segment) sortCodes(field int, descending bool) []uint32 {
	values := s.columns[field].Values
	codes := make([]uint32, len(values))
	for i := range codes {
		codes[i] = uint32(i)
	}
	step := search.Step{Field: &s.collection.Fields[field], Descending: descending}
	slices.SortFunc(codes, func(a, b uint32) int { return step.Compare(values[a], values[b]) })
	return codes
}

// sorted returns the places of the first limit matches in an order of fields.
// It takes the records of one value after another, so it stops early.
func (m Matches) sorted(order search.Order, after *search.Hit, limit int) []int {
	places := make([]int, 0, limit)
	// walk adds the records of set, which tie on the steps before depth. after is
	// nil once they all come after the cursor.
	var walk func(set postings.Set, depth int, after *search.Hit)
	walk = func(set postings.Set, depth int, after *search.Hit) {
		if depth == len(order) || order[depth].Index == schema.KeyIndex {
			places = m.byKey(places, set, depth < len(order) && order[depth].Descending, after)
			return
		}
		step, direction := order[depth], 0
		if step.Descending {
			direction = 1
		}
		enum, values := m.part.enums[step.Index], m.part.columns[step.Index].Values
		codes, set := enum.sorted[direction](), m.work.scratch.Compact(set)
		if after != nil {
			first, _ := slices.BinarySearchFunc(codes, after.Sort[depth], func(code uint32, value string) int {
				return step.Compare(values[code], value)
			})
			codes = codes[first:]
		}
		for left := set.Len(); len(codes) > 0 && left > 0 && len(places) < limit; codes = codes[1:] {
			if after != nil && values[codes[0]] != after.Sort[depth] {
				after = nil
			}
			if tied := m.work.scratch.And(set, enum.holders[codes[0]]); tied.Len() > 0 {
				left -= tied.Len()
				walk(tied, depth+1, after)
			}
		}
	}
	walk(m.set, 0, after)
	return places
}

// byKey fills places, up to its capacity, with the records of set in key order.
func (m Matches) byKey(places []int, set postings.Set, descending bool, after *search.Hit) []int {
	space := m.part.space
	each := space.Places(set, m.placeAfter(after))
	if descending {
		end := space.Len()
		if after != nil {
			end, _ = space.Seek(after.Key)
		}
		each = space.PlacesBefore(set, end)
	}
	for place := range each {
		if places = append(places, place); len(places) == cap(places) {
			break
		}
	}
	return places
}
