package postings

import "slices"

// Inverted has the records of each of some groups, which are numbered from 0. All
// their sets share one array, so a group of one record costs 20 bytes and no pointer.
type Inverted struct {
	space  *DocSpace
	data   []uint64
	starts []int
	counts []int32
}

// Invert makes the sets of some groups. counts has their sizes, and groupsOf the
// groups of the record at a docID.
func (s *DocSpace) Invert(counts []int, groupsOf func(docID int) []uint32) Inverted {
	in := Inverted{space: s, starts: make([]int, len(counts)), counts: make([]int32, len(counts))}
	size := 0
	for group, count := range counts {
		in.starts[group], in.counts[group] = size, int32(count)
		if s.Dense(count) {
			count = s.words()
		}
		size += count
	}
	in.data = make([]uint64, size)
	next := slices.Clone(in.starts)
	for docID, posting := range s.Postings {
		for _, group := range groupsOf(docID) {
			if at := next[group]; s.Dense(int(in.counts[group])) {
				in.data[at+docID>>6] |= 1 << (docID & 63)
			} else {
				in.data[at], next[group] = posting, at+1
			}
		}
	}
	return in
}

// Count returns the number of a group's records.
func (in *Inverted) Count(group int32) int { return int(in.counts[group]) }

// Set returns a group's records.
func (in *Inverted) Set(group int32) Set {
	count, data := in.Count(group), in.data[in.starts[group]:]
	if in.space.Dense(count) {
		return Set{bitmap: data[:in.space.words():in.space.words()], count: count}
	}
	return ListSet(data[:count:count])
}

// mergedSets is the most sets that Union holds at once. Any more are marked in a bitmap as they come.
const mergedSets = 256

// Union is a set with what the posting cache weighs: the bytes that it takes anew, and those read to make it.
type Union struct {
	Set
	Added, Read int
}

// listStartBytes is the cost of reaching a list, in bytes that could be read meanwhile.
const listStartBytes = 256

// Union returns the records of some groups.
func (in *Inverted) Union(groups []int32) Union {
	if len(groups) == 1 {
		// Nothing is copied. Read stands for the dictionary search that found the group.
		return Union{Set: in.Set(groups[0]), Read: listStartBytes * mergedSets}
	}
	read := listStartBytes * len(groups)
	for _, group := range groups {
		read += 8 * min(in.Count(group), in.space.words())
	}
	union := in.space.Materialize(func(scratch *Scratch) Set {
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
	return Union{union, union.Bytes(), read}
}

func (in *Inverted) sets(out []Set, groups []int32) []Set {
	for _, group := range groups {
		out = append(out, in.Set(group))
	}
	return out
}
