package postings

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is some records of a Space, in one or more of three forms: a sorted list of their
// postings, a bitmap over their places, and slim. A Set is never changed, and the zero Set is empty.
type Set struct {
	list   []uint64
	bitmap []uint64
	slim   *slim
	count  int
}

// A set of more than one record in commonShare is kept as a bitmap, and any other as
// a list. At that share the two take about as long to intersect, and a bitmap can be
// tested with no search, which makes up for its being twice the size.
const commonShare = 128

// ListSet takes over a sorted list of postings.
func ListSet(list []uint64) Set { return Set{list: list, count: len(list)} }

// Len returns the number of records in the set.
func (s Set) Len() int { return s.count }

// Bytes returns the memory that the set takes.
func (s Set) Bytes() int {
	bytes := 8 * (len(s.list) + len(s.bitmap))
	if s.slim != nil {
		bytes += 2*len(s.slim.lows) + 4*len(s.slim.ends)
	}
	return bytes
}

// same reports whether two sets that are not empty are one and the same memory.
func (s Set) same(other Set) bool {
	if s.count != other.count {
		return false
	}
	if s.bitmap != nil && other.bitmap != nil {
		return &s.bitmap[0] == &other.bitmap[0]
	}
	return s.slim != nil && s.slim == other.slim || s.list != nil && other.list != nil && &s.list[0] == &other.list[0]
}

// All returns the set of every record.
func (s *Space) All() Set { return Set{list: s.Postings, count: len(s.Postings)} }

// Range returns the records from one place up to, and without, another.
func (s *Space) Range(from, to int) Set {
	return Set{list: s.Postings[from:max(from, to)], count: max(to-from, 0)}
}

// Common reports whether a set of so many records is kept as a bitmap.
func (s *Space) Common(count int) bool { return count*commonShare > s.Len() }

// NewSet makes a set that is kept. It takes over a sorted list of postings, unless that is Common.
func (s *Space) NewSet(list []uint64) Set {
	if !s.Common(len(list)) {
		return ListSet(list)
	}
	set := Set{bitmap: make([]uint64, s.words()), count: len(list)}
	s.mark(set.bitmap, list)
	return set
}

// Keep returns a copy of the set that work makes in a Scratch, to be kept.
func (s *Space) Keep(work func(*Scratch) Set) Set {
	scratch, pooled := s.scratches.Get().(*Scratch)
	if !pooled {
		scratch = new(Scratch)
	}
	defer s.scratches.Put(scratch)
	scratch.Reset(s)
	set := work(scratch)
	if leastSlim <= set.count && set.count <= s.Len()/slimShare {
		return s.newSlim(set)
	}
	if s.Common(set.count) {
		return Set{bitmap: slices.Clone(scratch.bitmapOf(set)), count: set.count}
	}
	return ListSet(slices.Clone(scratch.List(set)))
}

// Without returns a copy of set that lacks the records at places, which it holds.
func (s *Space) Without(set Set, places []int) Set {
	rest := Set{bitmap: make([]uint64, s.words()), count: set.count - len(places)}
	s.fill(rest.bitmap, set)
	for _, place := range places {
		rest.bitmap[place>>6] &^= 1 << (place & 63)
	}
	return rest
}

// Has reports whether the record at place is in the set.
func (s *Space) Has(set Set, place int) bool {
	switch {
	case set.count == s.Len():
		return true
	case set.bitmap != nil:
		return set.bitmap[place>>6]>>(place&63)&1 != 0
	case set.slim != nil:
		_, found := set.slim.seek(place)
		return found
	}
	_, found := slices.BinarySearch(set.list, s.Postings[place])
	return found
}

// Places yields the places of the set's records, ascending, starting at from.
func (s *Space) Places(set Set, from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if from >= s.Len() {
			return
		}
		if set.slim != nil {
			set.slim.ascend(from, yield)
			return
		}
		if set.list != nil || set.bitmap == nil {
			first := 0
			if from > 0 {
				first, _ = slices.BinarySearch(set.list, s.Postings[from])
			}
			for _, posting := range set.list[first:] {
				if !yield(s.Place(posting)) {
					return
				}
			}
			return
		}
		wanted := ^uint64(0) << (from & 63)
		for i := from >> 6; i < len(set.bitmap); i++ {
			for word := set.bitmap[i] & wanted; word != 0; word &= word - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(word)) {
					return
				}
			}
			wanted = ^uint64(0)
		}
	}
}

// PlacesBefore yields the places of the set's records that are below end, descending.
func (s *Space) PlacesBefore(set Set, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if set.slim != nil {
			set.slim.descend(end, yield)
			return
		}
		if set.list != nil || set.bitmap == nil {
			n, _ := slices.BinarySearchFunc(set.list, end, func(posting uint64, end int) int { return s.Place(posting) - end })
			for n--; n >= 0 && yield(s.Place(set.list[n])); {
				n--
			}
			return
		}
		for place := end - 1; place >= 0; place-- {
			word := set.bitmap[place>>6] << (63 - place&63)
			if word == 0 {
				place &^= 63
			} else if place -= bits.LeadingZeros64(word); !yield(place) {
				return
			}
		}
	}
}

// fill adds a set's records to a bitmap.
func (s *Space) fill(bitmap []uint64, set Set) {
	switch {
	case set.bitmap != nil:
		orInto(bitmap, set.bitmap)
	case set.slim != nil:
		set.slim.mark(bitmap)
	case set.count == s.Len() && set.count > 0:
		for i := range bitmap {
			bitmap[i] = ^uint64(0)
		}
		bitmap[len(bitmap)-1] >>= -s.Len() & 63
	default:
		s.mark(bitmap, set.list)
	}
}
