package postings

import (
	"slices"

	"bole/index/internal/segfile"
)

// Inverted has the records of each of some groups, which are numbered from 0. Their
// sets lie end to end in a file, each as a list or, if it is Dense, a bitmap.
type Inverted struct {
	space *DocSpace
	data  segfile.Lazy[uint64]
	// groups has, for each, where its set starts in data, and then its count.
	groups segfile.Lazy[int]
}

const setsSection, groupsSection = "/sets", "/groups"

// WriteInverted writes the sets of some groups under a name. counts has their sizes, and
// groupsOf the groups of the record at a docID.
func (s *DocSpace) WriteInverted(w *segfile.Writer, name string, counts []int, groupsOf func(docID int) []uint32) {
	groups, size := make([]int, 0, 2*len(counts)), 0
	for _, count := range counts {
		groups = append(groups, size, count)
		if s.Dense(count) {
			count = s.words()
		}
		size += count
	}
	segfile.Put(w, name+groupsSection, groups)
	// From here on a list's start moves to its end as it is filled.
	data := make([]uint64, size)
	for docID, posting := range s.Postings {
		for _, group := range groupsOf(docID) {
			if at := groups[2*group]; s.Dense(groups[2*group+1]) {
				data[at+docID>>6] |= 1 << (docID & 63)
			} else {
				data[at], groups[2*group] = posting, at+1
			}
		}
	}
	segfile.Put(w, name+setsSection, data)
}

// OpenInverted returns what WriteInverted wrote under a name.
func (s *DocSpace) OpenInverted(f *segfile.File, name string) Inverted {
	return Inverted{s, segfile.LazyArray[uint64](f, name+setsSection), segfile.LazyArray[int](f, name+groupsSection)}
}

// Count returns the number of a group's records.
func (in *Inverted) Count(group int32) int { return in.groups.At(2*int(group) + 1) }

// Set returns a group's records.
func (in *Inverted) Set(group int32) Set {
	entry := in.groups.Slice(2*int(group), 2*int(group)+2)
	start, count := entry[0], entry[1]
	if in.space.Dense(count) {
		return Set{bitmap: slices.Clip(in.data.Slice(start, start+in.space.words())), count: count}
	}
	return ListSet(slices.Clip(in.data.Slice(start, start+count)))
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

// minAnnexed is the size from which a set is worth a system call, to get it off the heap.
const minAnnexed = 512

// Annexed returns the union with what it has added moved to a file's annex, as far as that has room.
func (u Union) Annexed(f *segfile.File) Union {
	var moved bool
	switch {
	case u.Added < minAnnexed:
	case u.bitmap != nil:
		u.bitmap, moved = segfile.Annex(f, u.bitmap)
	case u.array != nil:
		array := *u.array
		array.lows, moved = segfile.Annex(f, array.lows)
		u.array = &array
	default:
		u.list, moved = segfile.Annex(f, u.list)
	}
	if moved {
		u.Added = 0
	}
	return u
}
