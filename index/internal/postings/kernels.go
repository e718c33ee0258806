package postings

import (
	"math/bits"
	"slices"
)

// The kernels that filter a list write every posting and advance only past those
// that they keep. Whether one is kept is unpredictable, so a branch would cost
// more than the store.

// gallopRatio is how many times longer a list must be for searching it to beat
// walking it.
const gallopRatio = 16

// intersect writes the postings of short that are in long to out.
func intersect(out, short, long []uint64) []uint64 {
	n := 0
	if len(long) > gallopRatio*len(short) {
		for _, posting := range short {
			reach := 1
			for reach < len(long) && long[reach] < posting {
				reach *= 2
			}
			at, found := slices.BinarySearch(long[:min(reach+1, len(long))], posting)
			if long = long[at:]; found {
				out[n] = posting
				n++
			}
		}
		return out[:n]
	}
	for i, j := 0, 0; i < len(short) && j < len(long); {
		a, b := short[i], long[j]
		out[n] = a
		n += one(a == b)
		i += one(a <= b)
		j += one(b <= a)
	}
	return out[:n]
}

// unite writes the postings that are in either list to out.
func unite(out, a, b []uint64) []uint64 {
	n, i, j := 0, 0, 0
	for ; i < len(a) && j < len(b); n++ {
		x, y := a[i], b[j]
		out[n] = min(x, y)
		i += one(x <= y)
		j += one(y <= x)
	}
	n += copy(out[n:], a[i:])
	n += copy(out[n:], b[j:])
	return out[:n]
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// masked writes the postings whose bits under mask are want to out.
func masked(out, list []uint64, mask, want uint64) []uint64 {
	n := 0
	for _, posting := range list {
		out[n] = posting
		n += one(posting&mask == want)
	}
	return out[:n]
}

// probe writes the postings whose bit in the bitmap is want to out.
func (s *Space) probe(out, list, bitmap []uint64, want uint64) []uint64 {
	n := 0
	for _, posting := range list {
		place := s.Place(posting)
		out[n] = posting
		n += one(bitmap[place>>6]>>(place&63)&1 == want)
	}
	return out[:n]
}

// mark sets the bit of each posting.
func (s *Space) mark(bitmap, list []uint64) {
	for _, posting := range list {
		place := s.Place(posting)
		bitmap[place>>6] |= 1 << (place & 63)
	}
}

// expand writes the posting of each set bit to out.
func (s *Space) expand(out, bitmap []uint64) {
	n := 0
	for i, word := range bitmap {
		for ; word != 0; word &= word - 1 {
			out[n] = s.Postings[i<<6|bits.TrailingZeros64(word)]
			n++
		}
	}
}

// and writes a&b to out, and counts its bits.
func and(out, a, b []uint64) (count int) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] & b[i]
		count += bits.OnesCount64(out[i])
	}
	return count
}

// andNot writes a&^b to out, and counts its bits.
func andNot(out, a, b []uint64) (count int) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] &^ b[i]
		count += bits.OnesCount64(out[i])
	}
	return count
}

func orInto(out, other []uint64) {
	for i, word := range other[:len(out)] {
		out[i] |= word
	}
}

func popcount(bitmap []uint64) (count int) {
	for _, word := range bitmap {
		count += bits.OnesCount64(word)
	}
	return count
}
