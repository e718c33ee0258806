package postings

// Scratch combines the sets of one DocSpace. The sets that it returns live in its
// memory, and are valid until Reset. It serves one goroutine at a time.
type Scratch struct {
	*DocSpace
	arena []uint64
	used  int
}

// arenaBitmaps is how many bitmaps' worth of memory a Scratch keeps. That covers
// usual queries; larger ones take the rest from the garbage collector.
const arenaBitmaps = 12

// Reset frees every set that was returned, and turns to another space.
func (s *Scratch) Reset(space *DocSpace) {
	s.DocSpace, s.used = space, 0
	if space != nil && len(s.arena) < arenaBitmaps*space.words() {
		s.arena = make([]uint64, (arenaBitmaps+1)*space.words())
	}
}

// take returns n words of any content.
func (s *Scratch) take(n int) []uint64 {
	if s.used+n > len(s.arena) {
		return make([]uint64, n)
	}
	s.used += n
	return s.arena[s.used-n : s.used : s.used]
}

// sparse reports whether to work through a set's list rather than its bitmap.
func (s *Scratch) sparse(set Set) bool {
	return set.bitmap == nil && !set.onlyArray() || set.list != nil && !s.Dense(set.count)
}

// Few reports whether to try each record of a set is less work than one pass over a bitmap.
func (s *Scratch) Few(set Set) bool {
	return (set.list != nil || set.array != nil) && 4*set.count < s.words()
}

// bitmapOf returns a set's bitmap, making one if it has none.
func (s *Scratch) bitmapOf(set Set) []uint64 {
	if set.bitmap != nil {
		return set.bitmap
	}
	bitmap := s.take(s.words())
	clear(bitmap)
	s.fill(bitmap, set)
	return bitmap
}

// List returns a set's postings, in order. The caller must not change them.
func (s *Scratch) List(set Set) []uint64 {
	if set.list != nil || set.count == 0 {
		return set.list
	}
	list := s.take(set.count)
	if set.array != nil {
		lookUp(list, set.array, s.Postings)
	} else {
		s.expand(list, set.bitmap)
	}
	return list
}

// Compact returns the set as a list if that makes further work on it quicker.
func (s *Scratch) Compact(set Set) Set {
	if set.list == nil && !s.Dense(set.count) {
		set.list = s.List(set)
	}
	return set
}

// And returns the records that are in both sets.
func (s *Scratch) And(a, b Set) Set {
	if b.count < a.count {
		a, b = b, a
	}
	switch {
	case a.count == 0 || b.count == s.Len() || a.same(b):
		return a
	case a.onlyArray() || b.onlyArray():
		return s.andArray(a, b)
	case s.sparse(a) && b.bitmap != nil:
		return ListSet(s.probe(s.take(a.count), a.list, b.bitmap, 1))
	case s.sparse(a):
		return ListSet(intersect(s.take(a.count+slack), a.list, b.list))
	case b.bitmap == nil:
		return ListSet(s.probe(s.take(b.count), b.list, a.bitmap, 1))
	}
	bitmap := s.take(s.words())
	return Set{bitmap: bitmap, count: and(bitmap, a.bitmap, b.bitmap)}
}

// AndNot returns the records of a that are not in b.
func (s *Scratch) AndNot(a, b Set) Set {
	switch {
	case a.count == 0 || b.count == 0:
		return a
	case s.sparse(a) && !s.Dense(a.count):
		return ListSet(s.probe(s.take(a.count), a.list, s.bitmapOf(b), 0))
	}
	bitmap := s.take(s.words())
	return Set{bitmap: bitmap, count: andNot(bitmap, s.bitmapOf(a), s.bitmapOf(b))}
}

// Or returns the records that are in any of the sets.
func (s *Scratch) Or(sets []Set) Set {
	var largest Set
	total := 0
	for _, set := range sets {
		total += set.count
		if set.count > largest.count {
			largest = set
		}
	}
	if largest.count == total || largest.count == s.Len() {
		return largest
	}
	// A merge copies each record several times, so it beats clearing and counting a bitmap only for few.
	if 8*total < s.words() {
		return ListSet(s.mergeAll(sets, total))
	}
	bitmap := s.bitmapOf(Set{})
	for _, set := range sets {
		s.fill(bitmap, set)
	}
	return Set{bitmap: bitmap, count: popcount(bitmap)}
}

// mergeAll unites the lists of one or more sets that have total records. It halves
// the records and not the sets, or one long list would be copied at every level.
func (s *Scratch) mergeAll(sets []Set, total int) []uint64 {
	if len(sets) == 1 {
		return s.List(sets[0])
	}
	half, first := 1, sets[0].count
	for ; half < len(sets)-1 && 2*first < total; half++ {
		first += sets[half].count
	}
	a, b := s.mergeAll(sets[:half], first), s.mergeAll(sets[half:], total-first)
	return unite(s.take(len(a)+len(b)), a, b)
}

// First returns up to n records of a set, from a docID on.
func (s *Scratch) First(set Set, from, n int) Set {
	if set.list != nil && from == 0 {
		return ListSet(set.list[:min(n, set.count)])
	}
	list := s.take(n)[:0]
	for docID := range s.Docs(set, from) {
		list = append(list, uint64(docID))
		if len(list) == n {
			break
		}
	}
	for i, docID := range list {
		list[i] = s.Postings[docID]
	}
	return ListSet(list)
}

// Unsorted returns the set of distinct postings that are in any order.
func (s *Scratch) Unsorted(list []uint64) Set {
	bitmap := s.take(s.words())
	clear(bitmap)
	s.mark(bitmap, list)
	return Set{bitmap: bitmap, count: len(list)}
}

// Repeated is Unsorted for postings that may stand several times.
func (s *Scratch) Repeated(list []uint64) Set {
	set := s.Unsorted(list)
	set.count = popcount(set.bitmap)
	return set
}

// Between returns the records of set whose code, by docID, is from first up to, and without, end.
func Between[Code uint16 | uint32](s *Scratch, set Set, codes []Code, first, end uint32) Set {
	kept := Set{bitmap: s.take(s.words())}
	clear(kept.bitmap)
	for docID := range s.Docs(set, 0) {
		inside := one(uint32(codes[docID])-first < end-first)
		kept.bitmap[docID>>6] |= uint64(inside) << (docID & 63)
		kept.count += inside
	}
	return s.Compact(kept)
}

// Having returns the records of set that have an attribute's code. holders is
// all the records that have it.
func (s *Scratch) Having(set Set, field Field, code uint32, holders Set) Set {
	if set.onlyArray() && holders.bitmap == nil && set.count < holders.count {
		set = ListSet(s.List(set))
	}
	// To mask a list is several times quicker than to intersect it.
	if !s.sparse(set) || set.count > 16*holders.count || set.count == s.Len() {
		return s.And(set, holders)
	}
	return ListSet(masked(s.take(set.count), set.list, field.Mask, uint64(code)<<field.Shift))
}
