package exec

import (
	"math"
	"math/rand/v2"
	"slices"
)

// topK keeps the limit smallest distinct numbers that it is offered. Gathering
// twice the limit and dropping the worse half costs less than a heap, since most
// are turned away by one comparison.
type topK struct {
	best  []uint64
	limit int
	bound uint64
}

func newTopK(limit int) topK {
	return topK{make([]uint64, 0, 2*limit), limit, math.MaxUint64}
}

func (t *topK) offer(number uint64) {
	if number < t.bound {
		t.keep(number)
	}
}

func (t *topK) keep(number uint64) {
	t.best = append(t.best, number)
	if len(t.best) == cap(t.best) {
		t.sorted()
	}
}

func (t *topK) sorted() []uint64 {
	slices.Sort(t.best)
	t.best = slices.Compact(t.best)
	if len(t.best) >= t.limit {
		t.best, t.bound = t.best[:t.limit], t.best[t.limit-1]
	}
	return t.best
}

// nthLargest returns the n-th largest of some numbers, counted from 1, and moves the n largest to the front.
func nthLargest(numbers []uint64, n int) uint64 {
	// The pivot is drawn at random, so that no order of the numbers is slow.
	for low, high := 0, len(numbers)-1; low < high; {
		pivot, i, j := numbers[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for numbers[i] > pivot {
				i++
			}
			for numbers[j] < pivot {
				j--
			}
			if i <= j {
				numbers[i], numbers[j] = numbers[j], numbers[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case n-1 <= j:
			high = j
		case n-1 >= i:
			low = i
		default:
			return numbers[n-1]
		}
	}
	return numbers[n-1]
}
