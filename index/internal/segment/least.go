package segment

import (
	"math"
	"slices"
)

// least keeps the limit smallest distinct numbers that it is offered. Gathering
// twice the limit and dropping the worse half costs less than a heap, since most
// are turned away by one comparison.
type least struct {
	kept  []uint64
	limit int
	bound uint64
}

func newLeast(limit int) least {
	return least{make([]uint64, 0, 2*limit), limit, math.MaxUint64}
}

func (l *least) offer(number uint64) {
	if number < l.bound {
		l.keep(number)
	}
}

func (l *least) keep(number uint64) {
	if l.kept = append(l.kept, number); len(l.kept) == cap(l.kept) {
		l.sorted()
	}
}

func (l *least) sorted() []uint64 {
	slices.Sort(l.kept)
	if l.kept = slices.Compact(l.kept); len(l.kept) >= l.limit {
		l.kept, l.bound = l.kept[:l.limit], l.kept[l.limit-1]
	}
	return l.kept
}
