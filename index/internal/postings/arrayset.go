package postings

import (
	"math/bits"
	"slices"
	"unsafe"
)

// arraySet holds two bytes for each record, as a Roaring array container does. That is a
// quarter of a list of postings, so four times as many sets fit in the posting cache.
type arraySet struct {
	// lows has the low bits of each docID, in order.
	lows []uint16
	// ends has where the docIDs of each chunk end in lows, after a first 0.
	ends []uint32
}

const (
	// A chunk is the docIDs that differ only in their low bits.
	lowBits    = 16
	chunkWords = 1 << lowBits / 64
	// A set is an arraySet from minArray records up to one record in arrayShare. Past
	// that a bitmap is at most twice as large, and much quicker.
	minArray, arrayShare = 64, 32
)

func (s *DocSpace) chunks() int { return (s.Len() + 1<<lowBits - 1) >> lowBits }

func (m *arraySet) chunk(number int) []uint16 { return m.lows[m.ends[number]:m.ends[number+1]] }

// onlyArray reports whether the set has no other form.
func (s Set) onlyArray() bool { return s.array != nil && s.list == nil && s.bitmap == nil }

func (s *DocSpace) newArraySet(set Set) Set {
	m := &arraySet{make([]uint16, set.count), make([]uint32, s.chunks()+1)}
	var n uint32
	if set.bitmap == nil {
		for docID := range s.Docs(set, 0) {
			m.lows[n] = uint16(docID)
			n++
			m.ends[docID>>lowBits+1] = n
		}
	}
	var block filledWords
	for first := 0; first < len(set.bitmap); first += blockWords {
		for _, index := range block.find(set.bitmap, first) {
			for word := set.bitmap[index]; word != 0; word &= word - 1 {
				m.lows[n] = uint16(index<<6) | uint16(bits.TrailingZeros64(word))
				n++
			}
		}
		m.ends[first/chunkWords+1] = n
	}
	for i := range m.ends[1:] {
		m.ends[i+1] = max(m.ends[i+1], m.ends[i])
	}
	return Set{array: m, count: set.count}
}

// seek returns the index in lows of the first docID that is docID or greater, and whether it is docID.
func (m *arraySet) seek(docID int) (index int, found bool) {
	if docID>>lowBits >= len(m.ends)-1 {
		return len(m.lows), false
	}
	index, found = slices.BinarySearch(m.chunk(docID>>lowBits), uint16(docID))
	return int(m.ends[docID>>lowBits]) + index, found
}

func (m *arraySet) ascend(from int, yield func(int) bool) {
	index, _ := m.seek(from)
	for number := from >> lowBits; number < len(m.ends)-1; number++ {
		for end := int(m.ends[number+1]); index < end; index++ {
			if !yield(number<<lowBits | int(m.lows[index])) {
				return
			}
		}
	}
}

func (m *arraySet) descend(end int, yield func(int) bool) {
	index, _ := m.seek(end)
	for number := min(end>>lowBits, len(m.ends)-2); number >= 0; number-- {
		for ; index > int(m.ends[number]); index-- {
			if !yield(number<<lowBits | int(m.lows[index-1])) {
				return
			}
		}
	}
}

// mark sets the bit of each docID.
func (m *arraySet) mark(bitmap []uint64) {
	for number := range len(m.ends) - 1 {
		words := bitmap[number*chunkWords:]
		for _, low := range m.chunk(number) {
			words[low>>6] |= 1 << (low & 63)
		}
	}
}

// probe returns the docIDs whose bit is set, in room as long as lows.
func (m *arraySet) probe(room []uint16, bitmap []uint64) Set {
	ends, n := make([]uint32, len(m.ends)), 0
	for number := range len(m.ends) - 1 {
		words := bitmap[number*chunkWords:]
		for _, low := range m.chunk(number) {
			room[n] = low
			n += int(words[low>>6] >> (low & 63) & 1)
		}
		ends[number+1] = uint32(n)
	}
	return Set{array: &arraySet{room[:n], ends}, count: n}
}

// lookUp writes the value at each of an arraySet's docIDs to out.
func lookUp[From uint16 | uint64, To uint32 | uint64](out []To, m *arraySet, values []From) {
	for number := range len(m.ends) - 1 {
		written, chunk := out[m.ends[number]:m.ends[number+1]], values[number<<lowBits:]
		for i, low := range m.chunk(number) {
			written[i] = To(chunk[low])
		}
	}
}

// andArray is And for a smaller set a and a larger b, of which one at least is only an arraySet.
func (s *Scratch) andArray(a, b Set) Set {
	switch {
	case a.onlyArray() && b.onlyArray():
		return s.andArrays(a.array, b.array)
	case a.onlyArray() && (b.bitmap != nil || b.count <= gallopRatio*a.count):
		return a.array.probe(s.takeLows(a.count), s.bitmapOf(b))
	case a.onlyArray():
		return s.And(ListSet(s.List(a)), b)
	case a.bitmap != nil:
		return b.array.probe(s.takeLows(b.count), a.bitmap)
	case b.count <= gallopRatio*a.count:
		return ListSet(s.probe(s.take(a.count), a.list, s.bitmapOf(b), 1))
	}
	out, n := s.take(a.count), 0
	for _, posting := range a.list {
		_, found := b.array.seek(s.DocID(posting))
		out[n] = posting
		n += one(found)
	}
	return ListSet(out[:n])
}

// andArrays marks the smaller set a chunk at a time, in a bitmap that stays in the first cache.
func (s *Scratch) andArrays(a, b *arraySet) Set {
	var marks [chunkWords]uint64
	room, ends, n := s.takeLows(len(a.lows)+1), make([]uint32, len(a.ends)), 0
	for number := range len(a.ends) - 1 {
		few, many := a.chunk(number), b.chunk(number)
		if len(many) > gallopRatio*len(few) {
			for _, low := range few {
				at, found := slices.BinarySearch(many, low)
				room[n], many = low, many[at:]
				n += one(found)
			}
		} else {
			for _, low := range few {
				marks[low>>6] |= 1 << (low & 63)
			}
			for _, low := range many {
				room[n] = low
				n += int(marks[low>>6] >> (low & 63) & 1)
			}
			clear(marks[:])
		}
		ends[number+1] = uint32(n)
	}
	return Set{array: &arraySet{room[:n], ends}, count: n}
}

// takeLows is take for an arraySet.
func (s *Scratch) takeLows(n int) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(&s.take(n/4 + 1)[0])), n)
}
