package exec

import (
	"math"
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
