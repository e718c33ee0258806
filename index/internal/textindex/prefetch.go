package textindex

// prefetchBatch pairs are looked up side by side, which is about as many reads as a core has open.
const prefetchBatch = 16

// Prefetch brings what the look-ups of some patterns will read into the processor's cache. One
// look-up is a chain of cache misses. Those of several overlap, if they take each step together.
func (x *Index) Prefetch(patterns []Pattern) {
	keys := make([]pairKey, 0, prefetchBatch)
	for i := range patterns {
		for _, term := range patterns[i].terms {
			if term.word == "" {
				keys = append(keys, term.key)
			}
			if len(keys) == prefetchBatch {
				x.prefetch(keys)
				keys = keys[:0]
			}
		}
	}
	x.prefetch(keys)
}

//go:noinline
func (x *Index) prefetch(keys []pairKey) (touched byte) {
	if len(x.leads) == 0 {
		return 0
	}
	// Each key's second character is among its count of seconds from first on.
	var leads, firsts, counts [prefetchBatch]int
	var seconds [prefetchBatch][]uint16
	most := 0
	for i, key := range keys {
		leads[i] = lowerBound(x.leads, key.lead())
	}
	for i := range keys {
		seconds[i] = x.secondsOf(leads[i])
		counts[i], most = len(seconds[i]), max(most, len(seconds[i]))
	}
	for ; most > 1; most -= most / 2 {
		for i, key := range keys {
			half := counts[i] / 2
			firsts[i] += half & int((int64(seconds[i][max(firsts[i]+half-1, 0)])-int64(key.second()))>>63)
			counts[i] -= half
		}
	}
	var starts [prefetchBatch]uint64
	for i := range keys {
		starts[i], _ = x.pairSpan(leads[i], firsts[i])
	}
	for _, start := range starts[:len(keys)] {
		touched |= x.lists.At(int(start))
	}
	return touched
}
