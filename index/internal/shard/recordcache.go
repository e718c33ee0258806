package shard

import (
	"sync"

	"github.com/cespare/xxhash/v2"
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
	buckets *[cacheBuckets][4]cacheSlot
}

const (
	cacheBytes   = 48 << 20
	pageBytes    = 256 << 10
	cacheBuckets = 1 << 17
	// maxCachedRecord is the largest record that is kept.
	maxCachedRecord = 2048
	// maxCachedFetch is the largest fetch that uses the ring. An export would only push out what searches need.
	maxCachedFetch = 100
)

type cacheSlot struct {
	offset uint32
	// tag is the digest's top bits.
	tag, length uint16
}

// get returns nil, or bytes that are valid while mu is held.
func (r *recordCache) get(digest uint64) []byte {
	if r.buckets == nil {
		return nil
	}
	for _, s := range &r.buckets[digest%cacheBuckets] {
		if s.tag == uint16(digest>>48) && s.length > 0 {
			if value := r.pages[s.offset/pageBytes][s.offset%pageBytes:][:s.length]; xxhash.Sum64(value) == digest {
				return value
			}
		}
	}
	return nil
}

func (r *recordCache) put(digest uint64, value []byte) {
	if len(value) > maxCachedRecord {
		return
	}
	if r.buckets == nil {
		r.buckets = new([cacheBuckets][4]cacheSlot)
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
