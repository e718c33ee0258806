package postings

import (
	"math/bits"
	"slices"
	"unsafe"
)

// slim is a set as two bytes for each record: a quarter of a list, and less than a
// bitmap. Sets that are made on demand are kept so, for the more of them fit in memory
// the fewer must be made again.
type slim struct {
	// lows has the low bits of each place, in order.
	lows []uint16
	// ends has where the places of each stretch end in lows, after a first 0.
	ends []uint32
}

const (
	// A stretch is the places that differ only in their low bits.
	lowBits      = 16
	stretchWords = 1 << lowBits / 64
	// A set is slim from leastSlim records up to one record in slimShare. Past
	// that a bitmap is at most twice as large, and much quicker.
	leastSlim, slimShare = 64, 32
)

func (s *Space) stretches() int { return (s.Len() + 1<<lowBits - 1) >> lowBits }

func (m *slim) stretch(number int) []uint16 { return m.lows[m.ends[number]:m.ends[number+1]] }

// onlySlim reports whether the set has no other form.
func (s Set) onlySlim() bool { return s.slim != nil && s.list == nil && s.bitmap == nil }

func (s *Space) newSlim(set Set) Set {
	m := &slim{make([]uint16, set.count), make([]uint32, s.stretches()+1)}
	var n uint32
	if set.bitmap == nil {
		for place := range s.Places(set, 0) {
			m.lows[n] = uint16(place)
			n++
			m.ends[place>>lowBits+1] = n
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
		m.ends[first/stretchWords+1] = n
	}
	for i := range m.ends[1:] {
		m.ends[i+1] = max(m.ends[i+1], m.ends[i])
	}
	return Set{slim: m, count: set.count}
}

// seek returns the index in lows of the first place that is place or greater, and whether it is place.
func (m *slim) seek(place int) (index int, found bool) {
	if place>>lowBits >= len(m.ends)-1 {
		return len(m.lows), false
	}
	index, found = slices.BinarySearch(m.stretch(place>>lowBits), uint16(place))
	return int(m.ends[place>>lowBits]) + index, found
}

func (m *slim) ascend(from int, yield func(int) bool) {
	index, _ := m.seek(from)
	for number := from >> lowBits; number < len(m.ends)-1; number++ {
		for end := int(m.ends[number+1]); index < end; index++ {
			if !yield(number<<lowBits | int(m.lows[index])) {
				return
			}
		}
	}
}

func (m *slim) descend(end int, yield func(int) bool) {
	index, _ := m.seek(end)
	for number := min(end>>lowBits, len(m.ends)-2); number >= 0; number-- {
		for ; index > int(m.ends[number]); index-- {
			if !yield(number<<lowBits | int(m.lows[index-1])) {
				return
			}
		}
	}
}

// mark sets the bit of each place.
func (m *slim) mark(bitmap []uint64) {
	for number := range len(m.ends) - 1 {
		words := bitmap[number*stretchWords:]
		for _, low := range m.stretch(number) {
			words[low>>6] |= 1 << (low & 63)
		}
	}
}

// probe returns the places whose bit is set, in room as long as lows.
func (m *slim) probe(room []uint16, bitmap []uint64) Set {
	ends, n := make([]uint32, len(m.ends)), 0
	for number := range len(m.ends) - 1 {
		words := bitmap[number*stretchWords:]
		for _, low := range m.stretch(number) {
			room[n] = low
			n += int(words[low>>6] >> (low & 63) & 1)
		}
		ends[number+1] = uint32(n)
	}
	return Set{slim: &slim{room[:n], ends}, count: n}
}

// lookUp writes the value at each of a slim set's places to out.
func lookUp[From uint16 | uint64, To uint32 | uint64](out []To, m *slim, values []From) {
	for number := range len(m.ends) - 1 {
		written, stretch := out[m.ends[number]:m.ends[number+1]], values[number<<lowBits:]
		for i, low := range m.stretch(number) {
			written[i] = To(stretch[low])
		}
	}
}

// andSlim is And for a smaller set a and a larger b, of which one at least is only slim.
func (s *Scratch) andSlim(a, b Set) Set {
	switch {
	case a.onlySlim() && (b.bitmap != nil || b.count <= gallopRatio*a.count):
		return a.slim.probe(s.takeLows(a.count), s.bitmapOf(b))
	case a.onlySlim():
		return s.And(ListSet(s.List(a)), b)
	case a.bitmap != nil:
		return b.slim.probe(s.takeLows(b.count), a.bitmap)
	case b.count <= gallopRatio*a.count:
		return ListSet(s.probe(s.take(a.count), a.list, s.bitmapOf(b), 1))
	}
	out, n := s.take(a.count), 0
	for _, posting := range a.list {
		_, found := b.slim.seek(s.Place(posting))
		out[n] = posting
		n += one(found)
	}
	return ListSet(out[:n])
}

// takeLows is take for a slim set.
func (s *Scratch) takeLows(n int) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(&s.take(n/4 + 1)[0])), n)
}
