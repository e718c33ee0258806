package textindex

import "slices"

// radixSorter keeps its memory from one sort to the next.
type radixSorter struct{ spare []uint64 }

const (
	digitBits = 11
	// minRadix is the fewest values for which counting digits beats comparing.
	minRadix = 512
)

// sort orders values by their bits from low up to, and without, high. The bits above must
// be zero, and values that tie must already be in order.
func (s *radixSorter) sort(values []uint64, low, high int) {
	if len(values) < minRadix {
		slices.Sort(values)
		return
	}
	s.spare = slices.Grow(s.spare[:0], len(values))[:len(values)]
	from, to := values, s.spare
	for shift := uint(low); shift < uint(high); shift += digitBits {
		var next [1 << digitBits]int
		for _, value := range from {
			next[value>>(shift&63)%(1<<digitBits)]++
		}
		if next[from[0]>>shift%(1<<digitBits)] == len(from) {
			continue
		}
		total := 0
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, value := range from {
			digit := value >> (shift & 63) % (1 << digitBits)
			to[next[digit]] = value
			next[digit]++
		}
		from, to = to, from
	}
	if &from[0] != &values[0] {
		copy(values, from)
	}
}
