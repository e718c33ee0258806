package postings

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is some records of a DocSpace, in one or more of three forms: a sorted list of their
// postings, a bitmap over their docIDs, and an arraySet. A Set is never changed, and the zero Set is empty.
type Set struct {
	list   []uint64
	bitmap []uint64
	array  *arraySet
	count  int
}

// A set of more than one record in denseShare is kept as a bitmap, and any other as
// a list. At that share the two take about as long to intersect, and a bitmap can be
// tested with no search, which makes up for its being twice the size.
const denseShare = 128

// ListSet takes over a sorted list of postings.
func ListSet(list []uint64) Set { return Set{list: list, count: len(list)} }

// Len returns the number of records in the set.
func (s Set) Len() int { return s.count }

// Bytes returns the memory that the set takes.
func (s Set) Bytes() int {
	bytes := 8 * (len(s.list) + len(s.bitmap))
	if s.array != nil {
		bytes += 2*len(s.array.lows) + 4*len(s.array.ends)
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
	return s.array != nil && s.array == other.array || s.list != nil && other.list != nil && &s.list[0] == &other.list[0]
}

// All returns the set of every record.
func (s *DocSpace) All() Set { return Set{list: s.Postings, count: len(s.Postings)} }

// Range returns the records from one docID up to, and without, another.
func (s *DocSpace) Range(from, to int) Set {
	return Set{list: s.Postings[from:max(from, to)], count: max(to-from, 0)}
}

// Dense reports whether a set of so many records is kept as a bitmap.
func (s *DocSpace) Dense(count int) bool { return count*denseShare > s.Len() }

// NewSet makes a lasting set. It takes over a sorted list of postings, unless that is Dense.
func (s *DocSpace) NewSet(list []uint64) Set {
	if !s.Dense(len(list)) {
		return ListSet(list)
	}
	set := Set{bitmap: make([]uint64, s.words()), count: len(list)}
	s.mark(set.bitmap, list)
	return set
}

// Materialize returns a lasting copy of the set that work makes in a Scratch, in the form that suits its size.
func (s *DocSpace) Materialize(work func(*Scratch) Set) Set {
	scratch, pooled := s.scratches.Get().(*Scratch)
	if !pooled {
		scratch = new(Scratch)
	}
	defer s.scratches.Put(scratch)
	scratch.Reset(s)
	set := work(scratch)
	if minArray <= set.count && set.count <= s.Len()/arrayShare {
		return s.newArraySet(set)
	}
	if s.Dense(set.count) {
		return Set{bitmap: slices.Clone(scratch.bitmapOf(set)), count: set.count}
	}
	return ListSet(slices.Clone(scratch.List(set)))
}

// Without returns a copy of set that lacks the records at docIDs, which it holds.
func (s *DocSpace) Without(set Set, docIDs []int) Set {
	rest := Set{bitmap: make([]uint64, s.words()), count: set.count - len(docIDs)}
	s.fill(rest.bitmap, set)
	for _, docID := range docIDs {
		rest.bitmap[docID>>6] &^= 1 << (docID & 63)
	}
	return rest
}

// Has reports whether the record at docID is in the set.
func (s *DocSpace) Has(set Set, docID int) bool {
	switch {
	case set.count == s.Len():
		return true
	case set.bitmap != nil:
		return set.bitmap[docID>>6]>>(docID&63)&1 != 0
	case set.array != nil:
		_, found := set.array.seek(docID)
		return found
	}
	_, found := slices.BinarySearch(set.list, s.Postings[docID])
	return found
}

// Docs yields the docIDs of the set's records, ascending, starting at from.
func (s *DocSpace) Docs(set Set, from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if from >= s.Len() {
			return
		}
		if set.array != nil {
			set.array.ascend(from, yield)
			return
		}
		if set.list != nil || set.bitmap == nil {
			first := 0
			if from > 0 {
				first, _ = slices.BinarySearch(set.list, s.Postings[from])
			}
			for _, posting := range set.list[first:] {
				if !yield(s.DocID(posting)) {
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

// DocsBefore yields the docIDs of the set's records that are below end, descending.
func (s *DocSpace) DocsBefore(set Set, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if set.array != nil {
			set.array.descend(end, yield)
			return
		}
		if set.list != nil || set.bitmap == nil {
			n, _ := slices.BinarySearchFunc(set.list, end, func(posting uint64, end int) int { return s.DocID(posting) - end })
			for n--; n >= 0 && yield(s.DocID(set.list[n])); {
				n--
			}
			return
		}
		for docID := end - 1; docID >= 0; docID-- {
			word := set.bitmap[docID>>6] << (63 - docID&63)
			if word == 0 {
				docID &^= 63
				continue
			}
			docID -= bits.LeadingZeros64(word)
			if !yield(docID) {
				return
			}
		}
	}
}

// fill adds a set's records to a bitmap.
func (s *DocSpace) fill(bitmap []uint64, set Set) {
	switch {
	case set.bitmap != nil:
		orInto(bitmap, set.bitmap)
	case set.array != nil:
		set.array.mark(bitmap)
	case set.count == s.Len() && set.count > 0:
		for i := range bitmap {
			bitmap[i] = ^uint64(0)
		}
		bitmap[len(bitmap)-1] >>= -s.Len() & 63
	default:
		s.mark(bitmap, set.list)
	}
}
