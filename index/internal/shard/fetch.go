package shard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"bole/common/search"
)

// errDamaged means that Badger does not hold the record that the postings describe.
var errDamaged = errors.New("the stored record is damaged")

// Fetch implements search.Searcher.
func (s *Shard) Fetch(_ context.Context, request *search.FetchRequest) ([]search.Stored, error) {
	if !s.Whole() {
		return nil, ErrLoading
	}
	version := cmp.Or(request.At.Of(s.number), s.current.Load().version)
	hashes, err := s.hashes(version, request.Keys)
	if err != nil {
		return nil, err
	}
	hits := make([]search.Hit, len(hashes))
	for i, hash := range hashes {
		hits[i] = search.Hit{Key: request.Keys[i], Digest: hash}
	}
	return s.fetch(version, hits)
}

// fetch returns the records of hits as of a version, and gives them to the hits too.
func (s *Shard) fetch(version uint64, hits []search.Hit) ([]search.Stored, error) {
	// Until the end, each JSON is the whole stored value.
	records, cached := make([]search.Stored, len(hits)), len(hits) <= recentPage
	if cached {
		s.recall(hits, records)
	}
	var unread []uint64
	var places []int
	for i := range hits {
		if records[i].JSON == nil {
			unread, places = append(unread, hits[i].Key), append(places, i)
		}
	}
	if unread != nil {
		err := s.store.Read(version, unread, func(n int, value []byte) error {
			if hits[places[n]].Digest != xxhash.Sum64(value) {
				return errDamaged
			}
			records[places[n]].JSON = bytes.Clone(value)
			return nil
		})
		if err != nil {
			if version == s.current.Load().version {
				s.stale.Store(new("a stored record is damaged"))
			}
			return nil, err
		}
	}
	if unread != nil && cached {
		s.recent.mu.Lock()
		for _, i := range places {
			s.recent.put(hits[i].Digest, records[i].JSON)
		}
		s.recent.mu.Unlock()
	}
	for i := range records {
		row, size := binary.Varint(records[i].JSON)
		records[i], hits[i].Record = search.Stored{Row: row, JSON: records[i].JSON[size:]}, &records[i]
	}
	return records, nil
}

// recall copies the values that are in the ring, all into one allocation.
func (s *Shard) recall(hits []search.Hit, records []search.Stored) {
	s.recent.mu.RLock()
	defer s.recent.mu.RUnlock()
	size := 0
	for i := range hits {
		records[i].JSON = s.recent.get(hits[i].Digest)
		size += len(records[i].JSON)
	}
	room := make([]byte, size)
	for i := range records {
		if n := copy(room, records[i].JSON); n > 0 {
			records[i].JSON, room = room[:n:n], room[n:]
		}
	}
}
