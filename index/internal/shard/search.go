package shard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/timeslice"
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
	if eager := min(len(result.Hits), request.Eager); eager > 0 {
		_, err = s.fetch(ctx, snapshot.version, result.Hits[:eager], request.Projection)
	}
	return result, err
}

// perHit is about how long it takes to make a hit, send it and merge it.
const perHit = time.Microsecond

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
			if err := timeslice.Before(ctx, matches.CountCost(index)); err != nil {
				return err
			}
			if field := &s.collection.Fields[index]; field.Type.Ranged() {
				result.Facets[f].AddBars(field, matches.Bars(index, request.FacetLimit))
			} else {
				result.Facets[f].List = matches.Count(result.Facets[f].List, index)
			}
		}
		if err := timeslice.Before(ctx, time.Duration(min(request.Limit, matches.Len()))*perHit); err != nil {
			return err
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
		near, rest, err := part.NearTags(ctx, request)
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
		if err := timeslice.Yield(ctx); err != nil {
			return nil, err
		}
		for _, part := range snapshot.parts {
			result.List = part.CountTag(result.List, tag)
		}
	}
	return result, nil
}
