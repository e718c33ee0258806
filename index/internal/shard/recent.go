package shard

import (
	"sync"

	"github.com/cespare/xxhash/v2"
)

// recent keeps the stored records that were last read, since one read from Badger
// costs as much as a narrow search. They lie in a ring of bytes, which gives the
// collector nothing to trace. A record is found by its digest and checked against it,
// so none is ever stale, and one that the ring has overwritten is simply not found.
type recent struct {
	// mu guards all. Its callers take it once for a page.
	mu sync.RWMutex
	// pages is the ring. They are made as it first fills, and no record spans two.
	pages [recentBytes / pageBytes][]byte
	next  uint32
	// buckets has, by a digest's low bits, where the latest records with those lie.
	buckets *[recentBuckets][4]spot
}

const (
	recentBytes   = 16 << 20
	pageBytes     = 256 << 10
	recentBuckets = 1 << 15
	// recentRecord is the largest record that is kept.
	recentRecord = 2048
	// recentPage is the largest fetch that uses the ring. An export would only push out what searches need.
	recentPage = 100
)

type spot struct {
	offset uint32
	// tag is the digest's top bits.
	tag, length uint16
}

// get returns nil, or bytes that are valid while mu is held.
func (r *recent) get(digest uint64) []byte {
	if r.buckets == nil {
		return nil
	}
	for _, s := range &r.buckets[digest%recentBuckets] {
		if s.tag == uint16(digest>>48) && s.length > 0 {
			if value := r.pages[s.offset/pageBytes][s.offset%pageBytes:][:s.length]; xxhash.Sum64(value) == digest {
				return value
			}
		}
	}
	return nil
}

func (r *recent) put(digest uint64, value []byte) {
	if len(value) > recentRecord {
		return
	}
	if r.buckets == nil {
		r.buckets = new([recentBuckets][4]spot)
	}
	if left := pageBytes - r.next%pageBytes; int(left) < len(value) {
		r.next += left
	}
	r.next %= recentBytes
	page := &r.pages[r.next/pageBytes]
	if *page == nil {
		*page = make([]byte, pageBytes)
	}
	bucket := &r.buckets[digest%recentBuckets]
	copy(bucket[1:], bucket[:])
	bucket[0] = spot{r.next, uint16(digest >> 48), uint16(len(value))}
	r.next += uint32(copy((*page)[r.next%pageBytes:], value))
}
