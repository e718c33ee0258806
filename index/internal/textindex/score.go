package textindex

import "math"

// BM25's usual constants: how soon repeats stop counting, and how much length counts.
const (
	k1 = 1.2
	b  = 0.75
)

// Saturation is how many times its weight a phrase can earn by repeats.
const Saturation = k1 + 1

// Bound limits BM25 over some records, whatever the collection's mean length. It has their
// highest frequency in the upper half, and their fewest tokens per occurrence in the lower.
type Bound uint32

func newBound(maxFreq, minSpacing uint32) Bound {
	return Bound(min(maxFreq, math.MaxUint16)<<16 | min(minSpacing, math.MaxUint16))
}

func (bound Bound) maxFreq() uint32    { return uint32(bound >> 16) }
func (bound Bound) minSpacing() uint32 { return uint32(uint16(bound)) }

func (bound Bound) union(other Bound) Bound {
	return newBound(max(bound.maxFreq(), other.maxFreq()), min(bound.minSpacing(), other.minSpacing()))
}

// Scorer computes BM25 in whole points, whose sum is the same in any order.
type Scorer struct {
	// Weight is the points that a phrase nears as its frequency grows. Reserve is a second such
	// weight, scored apart. Both must be below 2^30.
	Weight, Reserve float32
	fixed, perToken float32
}

// NewScorer returns a scorer for a field whose texts have some mean length.
func NewScorer(weight float32, meanLength float64) Scorer {
	return Scorer{Weight: weight, fixed: k1 * (1 - b), perToken: float32(k1 * b / meanLength)}
}

// Margin is more than the share of a score that float32 rounding and the cap on a Bound's frequency can hide.
const Margin = 1.0001

// MaxPoints returns no less than the two halves of a Score, added up, for any record under a bound.
func (s *Scorer) MaxPoints(bound Bound) uint32 {
	share := 1 / (1 + s.fixed/float32(bound.maxFreq()) + s.perToken*float32(bound.minSpacing()))
	return uint32((s.Weight+s.Reserve)*share*Margin) + 2
}

// Score returns, for each record of the reader's batch, its points for Weight in the lower
// half and one more than those for Reserve in the upper. They are valid until the next call.
func (r *Reader) Score(s *Scorer, lengths []uint32) []uint64 {
	for i, doc := range r.docs {
		r.lengths[i%BlockSize] = lengths[doc]
	}
	score(&r.points, &r.freqs, &r.lengths, len(r.docs), s)
	return r.points[:len(r.docs)]
}
