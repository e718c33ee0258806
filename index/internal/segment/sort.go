package segment

import (
	"context"
	"slices"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/postings"
)

// ranking is a field's codes in a sort's order, and each code's rank in that.
type ranking struct{ codes, ranks []uint32 }

func (s *Segment) rank(field int, descending bool) ranking {
	values := s.columns[field].Values
	r := ranking{numbers[uint32](len(values)), make([]uint32, len(values))}
	step := search.Step{Field: &s.collection.Fields[field], Descending: descending}
	slices.SortFunc(r.codes, func(a, b uint32) int { return step.Compare(values[a], values[b]) })
	for rank, code := range r.codes {
		r.ranks[code] = uint32(rank)
	}
	return r
}

func (s *Segment) holders(field int, code uint32) postings.Set {
	if line := s.lines[field]; line != nil {
		return line.holders(code)
	}
	return s.enums[field].holders.Set(int32(code))
}

// fewCodes can each be tried against the matches. Of more, most may have no match.
const fewCodes = 64

// leading returns the first limit codes, from the rank first on, that set holds.
func (m Matches) leading(set postings.Set, field int, r ranking, first, limit int) []uint32 {
	column, best := &m.part.columns[field], newLeast(limit)
	for place := range m.part.space.Places(set, 0) {
		if rank := r.ranks[column.code(place)]; int(rank) >= first {
			best.offer(uint64(rank))
		}
	}
	var leading []uint32
	for _, rank := range best.sorted() {
		leading = append(leading, r.codes[rank])
	}
	return leading
}

// sorted returns the places of the first limit matches in an order of fields.
// It takes the records of one value after another, so it stops early. It also stops if ctx ends.
func (m Matches) sorted(ctx context.Context, order search.Order, after *search.Hit, limit int) []int {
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
		r, values, first := m.part.rankings[step.Index][direction](), m.part.columns[step.Index].Values, 0
		if set = m.work.scratch.Compact(set); after != nil {
			first, _ = slices.BinarySearchFunc(r.codes, after.Sort[depth], func(code uint32, value string) int {
				return step.Compare(values[code], value)
			})
		}
		codes := r.codes[first:]
		if len(codes) > fewCodes {
			if before(ctx, set.Len(), perRecord) != nil {
				return
			}
			// The cursor's own code may have no record left.
			codes = m.leading(set, step.Index, r, first, limit-len(places)+1)
		}
		for left := set.Len(); len(codes) > 0 && left > 0 && len(places) < limit; codes = codes[1:] {
			if before(ctx, set.Len(), perPosting) != nil {
				return
			}
			if after != nil && values[codes[0]] != after.Sort[depth] {
				after = nil
			}
			if tied := m.work.scratch.And(set, m.part.holders(step.Index, codes[0])); tied.Len() > 0 {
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
