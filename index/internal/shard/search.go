package shard

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"bole/common/search"
	"bole/index/internal/segment"
)

// Search implements search.Searcher.
func (s *Shard) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	order, err := search.NewOrder(s.collection, request.Order)
	if err != nil {
		return nil, err
	}
	if request.Limit < 0 || request.After != nil && len(request.After.Sort) != len(order) {
		return nil, errors.New("the limit or the cursor does not fit the search")
	}
	snapshot, err := s.snapshot(request.At)
	if err != nil {
		return nil, err
	}
	if request.Hold {
		snapshot.hold(longHold)
	}
	result := &search.Result{At: make(search.Versions, s.number+1)}
	result.At[s.number] = snapshot.version

	work := s.workspaces.Get().(*segment.Workspace)
	hits := make([][]search.Hit, len(snapshot.parts))
	for i, part := range snapshot.parts {
		matches, err := part.Match(ctx, work, &request.Query.Match)
		if err != nil {
			return nil, err
		}
		result.Total += matches.Len()
		if hits[i], err = matches.Top(ctx, &request.Query, order, request.After, request.Limit); err != nil {
			return nil, err
		}
	}
	// Only a workspace whose search ran to its end is known to be clean.
	work.Release()
	s.workspaces.Put(work)
	result.Hits = order.Merge(hits, request.Limit)
	if len(result.Hits) <= request.Eager {
		err = search.Complete(ctx, s, result)
	}
	return result, err
}

// errDamaged means that Badger does not hold the record that the postings describe.
var errDamaged = errors.New("the stored record is damaged")

// Fetch implements search.Searcher.
func (s *Shard) Fetch(_ context.Context, request *search.FetchRequest) ([]search.Stored, error) {
	snapshot, err := s.snapshot(request.At)
	if err != nil {
		return nil, err
	}
	records := make([]search.Stored, len(request.Keys))
	err = s.store.Read(snapshot.version, request.Keys, func(i int, value []byte) error {
		if hash, _ := snapshot.hash(request.Keys[i]); hash != xxhash.Sum64(value) {
			return errDamaged
		}
		row, size := binary.Varint(value)
		records[i] = search.Stored{Row: row, JSON: append([]byte(nil), value[size:]...)}
		return nil
	})
	return records, err
}
