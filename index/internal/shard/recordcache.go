package shard

import (
	"sync"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
	"bole/index/internal/forward"
)

// recordCache holds the stored records that were last read, since one read from Badger
// costs as much as a narrow search. They lie in a ring buffer, which the garbage collector
// need not scan. A record is found by its digest and checked against it, so none is
// ever stale, and one that the ring has overwritten is a miss.
type recordCache struct {
	// mu guards all. Its callers take it once for a page.
	mu sync.RWMutex
	// pages is the ring. They are made as it first fills, and no record spans two.
	pages [cacheBytes / pageBytes][]byte
	next  uint32
	// buckets has, by a digest's low bits, where the latest records with those lie.
	buckets *[cacheBuckets][8]cacheSlot

	// filling guards the rest. readAhead has filled bytes, and goes on at a key.
	filling sync.Mutex
	filled  int
	at      schema.Key
}

const (
	cacheBytes   = 64 << 20
	pageBytes    = 256 << 10
	cacheBuckets = 1 << 16
	// maxCachedRecord is the largest record that is kept.
	maxCachedRecord = 2048
	// maxCachedFetch is the largest fetch that uses the ring. An export would only push out what searches need.
	maxCachedFetch = 100
	// aheadBytes take about a tenth of a millisecond to read.
	aheadBytes = 32 << 10
)

type cacheSlot struct {
	offset uint32
	// tag is the digest's top bits.
	tag, length uint16
}

// guess returns nil, or bytes that are valid while mu is held, and that the caller must check against the digest.
func (r *recordCache) guess(digest uint64) []byte {
	if r.buckets == nil {
		return nil
	}
	for _, s := range &r.buckets[digest%cacheBuckets] {
		if s.tag == uint16(digest>>48) && s.length > 0 {
			return r.pages[s.offset/pageBytes][s.offset%pageBytes:][:s.length]
		}
	}
	return nil
}

func (r *recordCache) put(digest uint64, value []byte) {
	if len(value) > maxCachedRecord {
		return
	}
	if r.buckets == nil {
		r.buckets = new([cacheBuckets][8]cacheSlot)
	}
	if left := pageBytes - r.next%pageBytes; int(left) < len(value) {
		r.next += left
	}
	r.next %= cacheBytes
	page := &r.pages[r.next/pageBytes]
	if *page == nil {
		*page = make([]byte, pageBytes)
	}
	bucket := &r.buckets[digest%cacheBuckets]
	copy(bucket[1:], bucket[:])
	bucket[0] = cacheSlot{r.next, uint16(digest >> 48), uint16(len(value))}
	r.next += uint32(copy((*page)[r.next%pageBytes:], value))
}

// readAhead follows a miss. Until the ring has been filled once it reads the next of the lowest keys, which win
// every tie and so are shown most. In key order a record costs a tenth of what it does alone.
func (r *recordCache) readAhead(store *forward.Store, version uint64) {
	if !r.filling.TryLock() {
		return
	}
	defer r.filling.Unlock()
	if r.filled >= cacheBytes {
		return
	}
	// A search that needs a damaged record will report it.
	next, _ := store.ReadFrom(version, r.at, aheadBytes, func(value []byte) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if digest := xxhash.Sum64(value); r.guess(digest) == nil {
			r.put(digest, value)
		}
	})
	if next == nil {
		r.filled = cacheBytes
	} else {
		r.filled, r.at = r.filled+aheadBytes, *next
	}
}
