package shard

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/timeslice"
	"bole/index/internal/shardapi"
)

// errWrongRecord means that Badger does not hold the record that the postings describe.
var errWrongRecord = errors.New("the stored record is damaged")

// Fetch implements shardapi.Shard.
func (s *Shard) Fetch(ctx context.Context, request *shardapi.FetchRequest) ([]search.Stored, error) {
	if err := s.enter(); err != nil {
		return nil, err
	}
	defer s.leave()
	version := cmp.Or(request.Version, s.current.Load().version)
	hashes, err := s.hashes(version, request.Keys)
	if err != nil {
		return nil, err
	}
	hits := make([]shardapi.Hit, len(hashes))
	for i, hash := range hashes {
		hits[i] = shardapi.Hit{Key: request.Keys[i], Digest: hash}
	}
	return s.fetch(ctx, nil, version, hits, request.Projection)
}

// A batch of records ends once it has batchBytes, or once batchReadBytes were read for
// it. So no frame between nodes is large, and a caller can stop between two.
const (
	batchBytes     = 1 << 20
	batchReadBytes = 16 << 20
)

// errBatchFull ends a read early.
var errBatchFull = errors.New("the batch is full")

// fetch returns a batch of the first hits' records as of a version, and gives them to the hits too.
func (s *Shard) fetch(ctx context.Context, arena *shardapi.Arena, version uint64, hits []shardapi.Hit, projection *search.Projection) (records []search.Stored, err error) {
	if projection == nil {
		records, err = s.read(ctx, arena, version, hits)
	} else {
		records, err = s.project(ctx, version, hits, projection)
	}
	for i := range records {
		hits[i].Record = &records[i]
	}
	return records, err
}

func (s *Shard) project(ctx context.Context, version uint64, hits []shardapi.Hit, projection *search.Projection) ([]search.Stored, error) {
	projector, err := search.NewProjector(s.collection, projection)
	if err != nil {
		return nil, err
	}
	var records, whole []search.Stored
	for sent, read := 0, 0; len(records) < len(hits) && sent < batchBytes && read < batchReadBytes; whole = whole[1:] {
		if len(whole) == 0 {
			whole, err = s.read(ctx, nil, version, hits[len(records):])
			if err != nil {
				return nil, err
			}
		}
		record, err := projector.Project(ctx, whole[0])
		if err != nil {
			return nil, err
		}
		records, sent, read = append(records, record), sent+record.Size(), read+whole[0].Size()
	}
	return records, nil
}

// readPerRecord is about how long Badger takes to find a record.
const readPerRecord = 5 * time.Microsecond

// read returns the first hits' records as they are stored, up to batchBytes.
func (s *Shard) read(ctx context.Context, arena *shardapi.Arena, version uint64, hits []shardapi.Hit) ([]search.Stored, error) {
	if err := timeslice.Before(ctx, time.Duration(len(hits))*readPerRecord); err != nil {
		return nil, err
	}
	// Each JSON holds the whole stored value until the row id is split off, at the end.
	records, cached := arena.Records(len(hits)), len(hits) <= maxCachedFetch
	if cached {
		s.readCached(arena, hits, records)
	}
	var unread []schema.Key
	var positions []int
	for i := range hits {
		if records[i].JSON == nil {
			unread, positions = append(unread, hits[i].Key), append(positions, i)
		}
	}
	if unread != nil {
		size := 0
		err := s.store.Read(version, unread, func(n int, value []byte) error {
			if hits[positions[n]].Digest != xxhash.Sum64(value) {
				return errWrongRecord
			}
			records[positions[n]].JSON = value
			size += len(value)
			if size >= batchBytes {
				records, positions = records[:positions[n]+1], positions[:n+1]
				return errBatchFull
			}
			return nil
		})
		if err != nil && !errors.Is(err, errBatchFull) {
			// The records of a stale shard are being written again anyway.
			if version == s.current.Load().version && s.stale.Load() == nil {
				s.markDamaged(errors.New("a stored record is damaged"))
			}
			return nil, err
		}
	}
	if unread != nil && cached {
		s.records.mu.Lock()
		for _, i := range positions {
			s.records.put(hits[i].Digest, records[i].JSON)
		}
		s.records.mu.Unlock()
		// Texts are ranked by scores that seldom tie.
		if !s.collection.Has(schema.Text) {
			s.records.readAhead(s.store, version)
		}
	}
	for i := range records {
		records[i].Row, records[i].JSON = splitStored(records[i].JSON)
	}
	return records, nil
}

// readCached copies the values that are in the record cache.
func (s *Shard) readCached(arena *shardapi.Arena, hits []shardapi.Hit, records []search.Stored) {
	s.records.mu.RLock()
	defer s.records.mu.RUnlock()
	// Each step is a loop of its own, so that its waits for memory overlap.
	size := 0
	for i := range hits {
		records[i].JSON = s.records.guess(hits[i].Digest)
		size += len(records[i].JSON)
	}
	room := arena.Bytes(size)
	for i := range records {
		n := copy(room, records[i].JSON)
		records[i].JSON, room = room[:n:n], room[n:]
	}
	for i := range records {
		if len(records[i].JSON) == 0 || xxhash.Sum64(records[i].JSON) != hits[i].Digest {
			records[i].JSON = nil
		}
	}
}
