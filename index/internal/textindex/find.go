package textindex

import (
	"context"
	"slices"
	"strings"
	"time"

	"bole/common/timeslice"
)

// Hit says how often a phrase stands in the record at a place.
type Hit struct{ Place, Count uint32 }

// slot is the tokens of which one must stand offset positions into a phrase.
type slot struct {
	offset uint32
	lists  [][]byte
	bytes  int
}

// add gives the slot a token or, with prefix, all that start so.
func (s *slot) add(x *Index, token string, prefix bool) {
	for id := x.seek(token); id < len(x.TokenEnds); id++ {
		switch other := x.token(id); {
		case other != token && (!prefix || !strings.HasPrefix(other, token)):
			return
		case !prefix || !isStem(other):
			s.lists, s.bytes = append(s.lists, x.list(id)), s.bytes+len(x.list(id))
		}
	}
}

// readPerByte is about how long a byte of a list takes to decode.
const readPerByte = 5 * time.Nanosecond

// await comes before the slot's lists are read. It reports false if ctx ends.
func (s *slot) await(ctx context.Context) bool {
	return timeslice.Before(ctx, time.Duration(s.bytes)*readPerByte) == nil
}

// slots returns what a phrase needs, the rarest first.
func (x *Index) slots(phrase string, prefix bool) (slots []slot) {
	var kinds []kind
	var tokens []string
	tokenize(phrase, func(k kind, token, _ string) { kinds, tokens = append(kinds, k), append(tokens, token) })
	// covered is the first position that no slot has settled.
	covered := 0
	for i, k := range kinds {
		// A pair settles the next character too, but a run may need a last pair that overlaps.
		if i < covered && (k != pair || kinds[i+1] == pair) {
			continue
		}
		s, final := slot{offset: uint32(i)}, i == len(kinds)-1
		s.add(x, tokens[i], final && (k == last || k == word && prefix))
		if final && k == word && !prefix {
			s.add(x, tokens[i]+stemEnd, false)
		}
		if slots, covered = append(slots, s), i+1; k == pair {
			covered++
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return a.bytes - b.bytes })
	return slots
}

// Find returns the records in which query.Find finds a folded phrase, by place. If ctx
// ends it returns only some.
func (x *Index) Find(ctx context.Context, phrase string, prefix bool) (hits []Hit) {
	slots := x.slots(phrase, prefix)
	switch {
	case len(slots) != 1:
		found := spots(ctx, slots)
		if prefix && strings.HasSuffix(phrase, "+") && !strings.HasSuffix(phrase, "++") {
			// The word c++ starts with c+, though their tokens differ.
			found = append(found, spots(ctx, x.slots(phrase+"+", false))...)
			slices.Sort(found)
		}
		return tally(slices.Compact(found))
	case !slots[0].await(ctx):
		return nil
	case len(slots[0].lists) == 1:
		for c := (cursor{rest: slots[0].lists[0]}); c.next(); {
			hits = append(hits, Hit{c.place, c.count})
		}
		return hits
	case slots[0].bytes < len(x.Lengths)/16:
		return tally(spots(ctx, slots))
	}
	// A common character has thousands of lists, and counting beats sorting them.
	counts := make([]uint32, len(x.Lengths))
	for _, list := range slots[0].lists {
		for c := (cursor{rest: list}); c.next(); {
			counts[c.place] += c.count
		}
	}
	for place, count := range counts {
		if count > 0 {
			hits = append(hits, Hit{uint32(place), count})
		}
	}
	return hits
}

// window is how many positions apart two phrases may start and be near: about the
// eight words that proximity models usually take.
const window = 16

// Near counts, in each record, the places of one folded phrase that are near another. If ctx
// ends the counts mean nothing.
func (x *Index) Near(ctx context.Context, phrase, other string) []Hit {
	mine, others := spots(ctx, x.slots(phrase, false)), spots(ctx, x.slots(other, false))
	return tally(slices.DeleteFunc(mine, func(at spot) bool {
		for len(others) > 0 && others[0]+window < at {
			others = others[1:]
		}
		return len(others) == 0 || others[0] > at+window
	}))
}

// spots returns where the phrase of those slots starts, in order, or nothing if ctx ends.
func spots(ctx context.Context, slots []slot) (found []spot) {
	for i, s := range slots {
		if i > 0 && len(found) == 0 || !s.await(ctx) {
			return nil
		}
		var kept, here []spot
		for _, list := range s.lists {
			wanted := found
			for c := (cursor{rest: list}); (i == 0 || len(wanted) > 0) && c.next(); {
				if i == 0 {
					kept = c.appendSpots(kept, s.offset)
					continue
				}
				if wanted = from(wanted, spot(c.place)<<32); len(wanted) == 0 || wanted[0]>>32 != spot(c.place) {
					continue
				}
				here = c.appendSpots(here[:0], s.offset)
				for _, at := range here {
					if wanted = from(wanted, at); len(wanted) > 0 && wanted[0] == at {
						kept = append(kept, at)
					}
				}
			}
		}
		if found = kept; len(s.lists) > 1 {
			slices.Sort(found)
		}
	}
	return found
}

// from drops the spots before first. It gallops, since they are usually few.
func from(spots []spot, first spot) []spot {
	reach := 0
	for reach < len(spots) && spots[reach] < first {
		reach = 2*reach + 1
	}
	if reach == 0 {
		return spots
	}
	at, _ := slices.BinarySearch(spots[:min(reach, len(spots))], first)
	return spots[at:]
}

func tally(spots []spot) (hits []Hit) {
	for _, at := range spots {
		if place := uint32(at >> 32); len(hits) == 0 || hits[len(hits)-1].Place != place {
			hits = append(hits, Hit{Place: place})
		}
		hits[len(hits)-1].Count++
	}
	return hits
}
