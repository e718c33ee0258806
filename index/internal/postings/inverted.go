package postings

import (
	"iter"
	"slices"
)

// Inverted has the records of each of some groups, which are numbered from 0. All
// their sets share one array, so a group of one record costs 20 bytes and no pointer.
type Inverted struct {
	space  *Space
	room   []uint64
	starts []int
	counts []int32
}

// Invert makes the sets of some groups. counts has their sizes, and groupsOf the
// groups of the record at a place.
func (s *Space) Invert(counts []int, groupsOf func(place int) []uint32) Inverted {
	in := Inverted{space: s, starts: make([]int, len(counts)), counts: make([]int32, len(counts))}
	size := 0
	for group, count := range counts {
		in.starts[group], in.counts[group] = size, int32(count)
		if s.Common(count) {
			count = s.words()
		}
		size += count
	}
	in.room = make([]uint64, size)
	next := slices.Clone(in.starts)
	for place, posting := range s.Postings {
		for _, group := range groupsOf(place) {
			if at := next[group]; s.Common(int(in.counts[group])) {
				in.room[at+place>>6] |= 1 << (place & 63)
			} else {
				in.room[at], next[group] = posting, at+1
			}
		}
	}
	return in
}

// Count returns the number of a group's records.
func (in *Inverted) Count(group int32) int { return int(in.counts[group]) }

// Set returns a group's records.
func (in *Inverted) Set(group int32) Set {
	count, room := in.Count(group), in.room[in.starts[group]:]
	if in.space.Common(count) {
		return Set{bitmap: room[:in.space.words():in.space.words()], count: count}
	}
	return ListSet(room[:count:count])
}

// mergedSets is the most sets that Union holds at once. Any more are marked in a bitmap as they come.
const mergedSets = 256

// Union returns the records of some groups, for a set that is kept, and the bytes that it adds.
func (in *Inverted) Union(groups iter.Seq[int32]) (_ Set, bytes int) {
	s := in.space
	scratch, pooled := s.scratches.Get().(*Scratch)
	if !pooled {
		scratch = new(Scratch)
	}
	defer s.scratches.Put(scratch)
	scratch.Reset(s)
	var sets []Set
	var rest []uint64
	for group := range groups {
		if len(sets) < mergedSets {
			sets = append(sets, in.Set(group))
			continue
		}
		if rest == nil {
			rest = scratch.bitmapOf(Set{})
		}
		s.fill(rest, in.Set(group))
	}
	var union Set
	switch {
	case len(sets) == 1:
		return sets[0], 0
	case rest == nil:
		union = scratch.Or(sets)
	default:
		union = s.fillAll(rest, sets)
	}
	if s.Common(union.count) {
		union = Set{bitmap: slices.Clone(scratch.bitmapOf(union)), count: union.count}
	} else {
		union = ListSet(slices.Clone(scratch.List(union)))
	}
	return union, union.Bytes()
}
