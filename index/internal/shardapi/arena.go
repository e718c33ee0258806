package shardapi

import (
	"sync/atomic"
	"unsafe"

	"bole/common/search"
)

// Arena is the memory of one search's results, which the next search uses again while it is still in the
// processor's cache. What it gives is zeroed, and valid until Reset. All but Reset is safe for concurrent use.
// A nil Arena takes from the heap.
type Arena struct {
	hits    slab[Hit]
	records slab[search.Stored]
	counts  slab[Count]
	shown   slab[search.Count]
	page    slab[search.Hit]
	bytes   slab[byte]
}

// Hits returns n of them.
func (a *Arena) Hits(n int) []Hit { return take(a, n, func(a *Arena) *slab[Hit] { return &a.hits }) }

// Records returns n of them.
func (a *Arena) Records(n int) []search.Stored {
	return take(a, n, func(a *Arena) *slab[search.Stored] { return &a.records })
}

// Counts returns n of them.
func (a *Arena) Counts(n int) []Count {
	return take(a, n, func(a *Arena) *slab[Count] { return &a.counts })
}

// Shown returns the n values of a facet.
func (a *Arena) Shown(n int) []search.Count {
	return take(a, n, func(a *Arena) *slab[search.Count] { return &a.shown })
}

// Page returns the n hits of a page.
func (a *Arena) Page(n int) []search.Hit {
	return take(a, n, func(a *Arena) *slab[search.Hit] { return &a.page })
}

// Bytes returns n of them.
func (a *Arena) Bytes(n int) []byte {
	return take(a, n, func(a *Arena) *slab[byte] { return &a.bytes })
}

// Reset frees all that was taken.
func (a *Arena) Reset() {
	a.hits.reset()
	a.records.reset()
	a.counts.reset()
	a.shown.reset()
	a.page.reset()
	a.bytes.reset()
}

type slab[T any] struct {
	room []T
	// wanted may pass the end of room.
	wanted atomic.Int64
}

// maxSlab is the most bytes that a slab grows to. A larger search takes the rest from the heap.
const maxSlab = 128 << 10

func take[T any](a *Arena, n int, of func(*Arena) *slab[T]) []T {
	if a != nil && n > 0 {
		s := of(a)
		if end := int(s.wanted.Add(int64(n))); end <= len(s.room) {
			return s.room[end-n : end : end]
		}
	}
	return make([]T, n)
}

func (s *slab[T]) reset() {
	wanted, most := int(s.wanted.Swap(0)), maxSlab/int(unsafe.Sizeof(s.room[0]))
	if wanted > len(s.room) && len(s.room) < most {
		s.room = make([]T, min(wanted+wanted/2, most))
	} else {
		clear(s.room[:min(wanted, len(s.room))])
	}
}
