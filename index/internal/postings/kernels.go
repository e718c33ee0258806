package postings

import (
	"math/bits"
	"slices"
)

// The kernels that filter a list write every posting and advance only past those
// that they keep. Whether one is kept is unpredictable, so a branch would cost
// more than the store.

// Four kernels have a vector form, in vector_amd64.s, and are named for it: and calls
// andPlain only for what the vector form leaves over, or on a processor without one.

// gallopRatio is how many times longer a list must be for searching it to beat
// walking it.
const gallopRatio = 64

// runLength is how many postings of one list must come in a row for a branch that is
// mostly foreseen to beat a merge without one.
const runLength = 4

// slack is the room that intersect needs in out beyond the length of short.
const slack = 8

// intersect writes the postings of short that are in long to out.
func intersect(out, short, long []uint64) []uint64 {
	if len(long) > gallopRatio*len(short) {
		return out[:gallop(out, short, long)]
	}
	n, i, j := intersectVector(out[:len(short)+slack], short, long)
	return out[:n+intersectPlain(out[n:], short[i:], long[j:])]
}

func gallop(out, short, long []uint64) (n int) {
	for _, posting := range short {
		reach := 1
		for reach < len(long) && long[reach] < posting {
			reach *= 2
		}
		at, found := slices.BinarySearch(long[:min(reach+1, len(long))], posting)
		long = long[at:]
		if found {
			out[n] = posting
			n++
		}
	}
	return n
}

func intersectPlain(out, short, long []uint64) (n int) {
	for i, j := 0, 0; i < len(short) && j < len(long); {
		a, b := short[i], long[j]
		out[n] = a
		n += one(a == b)
		i += one(a <= b)
		j += one(b <= a)
	}
	return n
}

// unite writes the postings that are in either list to out.
func unite(out, a, b []uint64) []uint64 {
	if len(a) < len(b) {
		a, b = b, a
	}
	n, i, j := 0, 0, 0
	if len(a) > runLength*len(b) {
		for _, posting := range b {
			for ; i < len(a) && a[i] < posting; i, n = i+1, n+1 {
				out[n] = a[i]
			}
			out[n] = posting
			n += one(i == len(a) || a[i] != posting)
		}
		return out[:n+copy(out[n:], a[i:])]
	}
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
	n, done := maskedVector(out[:len(list)], list, mask, want)
	return out[:n+maskedPlain(out[n:], list[done:], mask, want)]
}

func maskedPlain(out, list []uint64, mask, want uint64) (n int) {
	for _, posting := range list {
		out[n] = posting
		n += one(posting&mask == want)
	}
	return n
}

// probe writes the postings whose bit in the bitmap is want to out.
func (s *DocSpace) probe(out, list, bitmap []uint64, want uint64) []uint64 {
	n, directory, shift, docMask := 0, s.directory, s.shift&63, s.docMask
	for _, posting := range list {
		docID := uint64(directory[posting>>shift]) + posting&docMask
		out[n] = posting
		n += one(bitmap[docID>>6]>>(docID&63)&1 == want)
	}
	return out[:n]
}

// mark sets the bit of each posting.
func (s *DocSpace) mark(bitmap, list []uint64) {
	for _, posting := range list {
		docID := s.DocID(posting)
		bitmap[docID>>6] |= 1 << (docID & 63)
	}
}

// expand writes the posting of each set bit to out.
func (s *DocSpace) expand(out, bitmap []uint64) {
	var block filledWords
	n := 0
	for first := 0; first < len(bitmap); first += blockWords {
		for _, index := range block.find(bitmap, first) {
			for word := bitmap[index]; word != 0; word &= word - 1 {
				out[n] = index<<6 | uint64(bits.TrailingZeros64(word))
				n++
			}
		}
	}
	// In a loop of their own, these reads wait for memory together.
	for i, docID := range out[:n] {
		out[i] = s.Postings[docID]
	}
}

// blockWords is how much of a bitmap is looked through at a time.
const blockWords = 512

// filledWords is room for the indexes of a block's words that are not zero. To
// list them first spares a sparse bitmap one unpredictable branch a word.
type filledWords [blockWords]uint64

func (f *filledWords) find(bitmap []uint64, first int) []uint64 {
	block := bitmap[first:min(first+blockWords, len(bitmap))]
	n, done := filledVector(f[:], block, first)
	return f[:n+filledPlain(f[n:], block[done:], first+done)]
}

func filledPlain(out, words []uint64, first int) (n int) {
	for i, word := range words {
		out[n] = uint64(first + i)
		n += one(word != 0)
	}
	return n
}

// and writes a&b to out, and counts its bits.
func and(out, a, b []uint64) int {
	count, done := andVector(out, a[:len(out)], b[:len(out)])
	return count + andPlain(out[done:], a[done:], b[done:])
}

func andPlain(out, a, b []uint64) (count int) {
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

// popcount rewrites the bitmap as it is, so no one else may be reading it.
func popcount(bitmap []uint64) int { return and(bitmap, bitmap, bitmap) }
