package shard

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/segment"
)

// Search implements search.Searcher.
func (s *Shard) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	order, err := search.NewOrder(s.collection, request.Order)
	if err != nil {
		return nil, err
	}
	facets := make([]int, len(request.Facets))
	for i, name := range request.Facets {
		var field *schema.Field
		if field, facets[i], err = s.collection.Find(name); err != nil || field.Type == schema.Key || field.Type == schema.Text {
			return nil, fmt.Errorf("the field %q cannot be counted", name)
		}
	}
	if request.Limit < 0 || request.After != nil && len(request.After.Sort) != len(order) || request.Stats != nil && !request.Stats.Fits(s.collection, &request.Query) {
		return nil, errors.New("the limit or the cursor does not fit the search")
	}
	snapshot, err := s.snapshot(request.At, request.Hold)
	if err == nil {
		snapshot, err = snapshot.within(ctx, request.Scope)
	}
	if err != nil {
		return nil, err
	}
	result := &search.Result{At: make(search.Versions, s.number+1), Facets: make([]search.Counts, len(facets))}
	result.At[s.number] = snapshot.version

	work := s.workspaces.Get().(*segment.Workspace)
	if request.Survey || request.NeedsStats() {
		result.Stats = search.NewStats(s.collection, &request.Query)
		for _, part := range snapshot.parts {
			if err := part.Survey(ctx, work, &request.Query, result.Stats); err != nil {
				return nil, err
			}
		}
		request = new(*request)
		request.Stats = result.Stats
	}
	if !request.Survey {
		if err := s.collect(ctx, snapshot, work, request, order, facets, result); err != nil {
			return nil, err
		}
	}
	// Only a workspace whose search ran to its end is known to be clean.
	work.Release()
	s.workspaces.Put(work)
	return result, search.FetchMissing(ctx, s, result.Hits[:min(len(result.Hits), max(request.Eager, 0))], result.At)
}

// collect fills in the result's total, facets and hits.
func (s *Shard) collect(ctx context.Context, from *snapshot, work *segment.Workspace, request *search.Request, order search.Order, facets []int, result *search.Result) error {
	hits := make([][]search.Hit, len(from.parts))
	for i, part := range from.parts {
		matches, err := part.Match(ctx, work, &request.Query.Match)
		if err != nil {
			return err
		}
		result.Total += matches.Len()
		for f, index := range facets {
			if field := &s.collection.Fields[index]; field.Type.Ranged() {
				result.Facets[f].AddBars(field, matches.Bars(index, request.FacetLimit))
			} else {
				result.Facets[f].List = matches.Count(result.Facets[f].List, index)
			}
		}
		if hits[i], err = matches.Top(ctx, request, order); err != nil {
			return err
		}
	}
	for f, index := range facets {
		if !s.collection.Fields[index].Type.Ranged() {
			result.Facets[f] = result.Facets[f].Top(request.FacetLimit)
		}
	}
	result.Hits = order.Merge(hits, request.Limit)
	return nil
}

// Tags implements search.Searcher.
func (s *Shard) Tags(ctx context.Context, request *search.TagRequest) (*search.TagResult, error) {
	snapshot, err := s.snapshot(nil, false)
	if err == nil {
		snapshot, err = snapshot.within(ctx, request.Scope)
	}
	if err != nil {
		return nil, err
	}
	result := new(search.TagResult)
	var tags []segment.Tag
	for _, part := range snapshot.parts {
		near, rest, err := part.NearTags(request)
		if err != nil {
			return nil, err
		}
		tags, result.Rest = append(tags, near...), result.Rest+rest
	}
	counted := make(map[string]bool, len(tags))
	for _, tag := range tags {
		if counted[tag.Folded] {
			continue
		}
		counted[tag.Folded] = true
		for _, part := range snapshot.parts {
			result.List = part.CountTag(result.List, tag)
		}
	}
	return result, nil
}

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
	records := make([]search.Stored, len(request.Keys))
	var unread []uint64
	var places []int
	cached := len(records) <= recentPage
	for i, key := range request.Keys {
		var found bool
		if cached {
			records[i], found = s.recent.get(key, hashes[i])
		}
		if !found {
			unread, places = append(unread, key), append(places, i)
		}
	}
	if unread == nil {
		return records, nil
	}
	err = s.store.Read(version, unread, func(n int, value []byte) error {
		i := places[n]
		if hashes[i] != xxhash.Sum64(value) {
			return errDamaged
		}
		row, size := binary.Varint(value)
		if records[i] = (search.Stored{Row: row, JSON: append([]byte(nil), value[size:]...)}); cached {
			s.recent.put(unread[n], hashes[i], records[i])
		}
		return nil
	})
	if err != nil && version == s.current.Load().version {
		s.stale.Store(new("a stored record is damaged"))
	}
	return records, err
}
