package shard

import (
	"sync/atomic"

	"bole/common/search"
)

// recent keeps records that were lately read, since a read from Badger costs as
// much as a narrow search. A record is found by its digest, so none is ever stale.
// It holds at most recentSlots records of recentBytes.
type recent [recentSlots]atomic.Pointer[keptRecord]

const (
	recentSlots = 1 << 18
	recentBytes = 384
	// recentPage is the largest fetch that uses it. An export would only push out what searches need.
	recentPage = 100
)

type keptRecord struct {
	hash, key uint64
	search.Stored
}

// A record may be in either of two neighbouring slots.
func (r *recent) get(key, hash uint64) (search.Stored, bool) {
	for side := range uint64(2) {
		if kept := r[hash%recentSlots^side].Load(); kept != nil && kept.hash == hash && kept.key == key {
			return kept.Stored, true
		}
	}
	return search.Stored{}, false
}

func (r *recent) put(key, hash uint64, record search.Stored) {
	slot := hash % recentSlots
	if r[slot].Load() != nil && r[slot^1].Load() == nil {
		slot ^= 1
	}
	if len(record.JSON) <= recentBytes {
		r[slot].Store(&keptRecord{hash, key, record})
	}
}
