package postings

import "slices"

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
	UseHugePages(in.room)
	UseHugePages(in.starts)
	UseHugePages(in.counts)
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

// Made is a set that was made to be kept, with the bytes that it added and that were read for it.
type Made struct {
	Set
	Added, Read int
}

// listStartBytes can be read in the time that it takes to reach a list.
const listStartBytes = 256

// Union returns the records of some groups.
func (in *Inverted) Union(groups []int32) Made {
	if len(groups) == 1 {
		// Nothing is copied, but to find the group was work too. This stands for a usual amount.
		return Made{Set: in.Set(groups[0]), Read: listStartBytes * mergedSets}
	}
	read := listStartBytes * len(groups)
	for _, group := range groups {
		read += 8 * min(in.Count(group), in.space.words())
	}
	union := in.space.Keep(func(scratch *Scratch) Set {
		sets := make([]Set, 0, min(len(groups), mergedSets))
		if len(groups) <= mergedSets {
			return scratch.Or(in.sets(sets, groups))
		}
		bitmap, lone := scratch.bitmapOf(Set{}), make([]uint64, 0, mergedSets)
		for some := range slices.Chunk(groups, mergedSets) {
			// In loops of their own, the reads for many short lists wait for memory together.
			lone = lone[:0]
			for _, set := range in.sets(sets, some) {
				if len(set.list) == 1 {
					lone = append(lone, set.list[0])
				} else {
					in.space.fill(bitmap, set)
				}
			}
			in.space.mark(bitmap, lone)
		}
		return Set{bitmap: bitmap, count: popcount(bitmap)}
	})
	return Made{union, union.Bytes(), read}
}

func (in *Inverted) sets(out []Set, groups []int32) []Set {
	for _, group := range groups {
		out = append(out, in.Set(group))
	}
	return out
}
