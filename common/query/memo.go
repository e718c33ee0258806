package query

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// memo has the words of recent short runs of Chinese, since cutting one costs as much as all other parsing.
// A run has one slot, and replaces whatever is in it.
type memo struct {
	seed  maphash.Seed
	slots [1 << 13]atomic.Pointer[cutRun]
}

type cutRun struct {
	run   string
	words []Node
}

// maxMemoized is the length, in bytes, of a long job title.
const maxMemoized = 36

// get returns a run's words, which the caller must not change.
func (m *memo) get(run string, cut func(string) []Node) []Node {
	if len(run) > maxMemoized {
		return cut(run)
	}
	slot := &m.slots[maphash.String(m.seed, run)%uint64(len(m.slots))]
	if known := slot.Load(); known != nil && known.run == run {
		return known.words
	}
	// The run may be a slice of a large request.
	fresh := &cutRun{run: strings.Clone(run)}
	fresh.words = cut(fresh.run)
	slot.Store(fresh)
	return fresh.words
}
