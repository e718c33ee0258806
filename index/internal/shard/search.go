package shard

import (
	"context"
	"errors"
	"fmt"

	"bole/common/schema"
	"bole/index/internal/exec"
	"bole/index/internal/shardapi"
)

// Stats implements shardapi.Shard.
func (s *Shard) Stats(ctx context.Context, request *shardapi.StatsRequest) (*shardapi.Stats, error) {
	snapshot, err := s.scoped(ctx, 0, false, request.Scope)
	if err != nil {
		return nil, err
	}
	stats, work := shardapi.NewStats(s.collection, &request.Query), s.workspaces.Get().(*exec.Workspace)
	if err := exec.Stats(ctx, work, snapshot.segments, &request.Query, stats); err != nil {
		return nil, err
	}
	s.recycle(work)
	return stats, nil
}

// Search implements shardapi.Shard.
func (s *Shard) Search(ctx context.Context, request *shardapi.SearchRequest) (*shardapi.Result, error) {
	return s.search(ctx, request, 0)
}

// Scan implements shardapi.Shard.
func (s *Shard) Scan(ctx context.Context, request *shardapi.ScanRequest) (*shardapi.Result, error) {
	return s.search(ctx, &shardapi.SearchRequest{Selection: request.Selection, Hold: true}, request.Version)
}

// search runs on the snapshot with a version, or on the current one for 0.
func (s *Shard) search(ctx context.Context, request *shardapi.SearchRequest, version uint64) (*shardapi.Result, error) {
	order, err := shardapi.NewOrder(s.collection, request.Order)
	if err != nil {
		return nil, err
	}
	facets := make([]int, len(request.Facets))
	for i, name := range request.Facets {
		field, index, err := s.collection.Find(name)
		if err != nil || field.Type == schema.Key || field.Type == schema.Text {
			return nil, fmt.Errorf("the field %q cannot be counted", name)
		}
		facets[i] = index
	}
	if request.Limit < 0 || request.After != nil && len(request.After.Sort) != len(order) {
		return nil, errors.New("the limit or the cursor does not fit the search")
	}
	if request.NeedsStats() || request.Stats != nil && !request.Stats.Fits(s.collection, &request.Query) {
		return nil, errors.New("the statistics do not fit the search")
	}
	snapshot, err := s.scoped(ctx, version, request.Hold, request.Scope)
	if err != nil {
		return nil, err
	}
	result := &shardapi.Result{Version: snapshot.version, Facets: make([]shardapi.Counts, len(facets))}
	work := s.workspaces.Get().(*exec.Workspace)
	if err := s.collect(ctx, snapshot, work, request, order, facets, result); err != nil {
		return nil, err
	}
	s.recycle(work)
	if eager := min(len(result.Hits), request.Eager); eager > 0 {
		_, err = s.fetch(ctx, snapshot.version, result.Hits[:eager], request.Projection)
	}
	return result, err
}

// recycle must get only a workspace whose work ran to its end, since any other may be dirty.
func (s *Shard) recycle(work *exec.Workspace) {
	work.Release()
	s.workspaces.Put(work)
}

// collect fills in the result's total, facets and hits.
func (s *Shard) collect(ctx context.Context, from *snapshot, work *exec.Workspace, request *shardapi.SearchRequest, order shardapi.Order, facets []int, result *shardapi.Result) error {
	count, best := new(exec.Count), &exec.TopK{Request: &request.Selection, Order: order}
	collectors := append(make([]exec.Collector, 0, len(facets)+2), count)
	for _, index := range facets {
		if s.collection.Fields[index].Type.Ranged() {
			collectors = append(collectors, &exec.Histogram{Field: index, Bars: request.FacetLimit})
		} else {
			collectors = append(collectors, &exec.Facet{Field: index})
		}
	}
	if err := exec.Search(ctx, work, from.segments, &request.Query.Match, append(collectors, best)...); err != nil {
		return err
	}
	result.Total, result.Hits = count.Total, best.Hits()
	for i := range facets {
		switch collector := collectors[1+i].(type) {
		case *exec.Histogram:
			result.Facets[i] = collector.Counts
		case *exec.Facet:
			result.Facets[i] = collector.Counts.Top(request.FacetLimit)
		}
	}
	return nil
}

// Suggest implements shardapi.Shard.
func (s *Shard) Suggest(ctx context.Context, request *shardapi.SuggestRequest) (*shardapi.Counts, error) {
	snapshot, err := s.scoped(ctx, 0, false, request.Scope)
	if err != nil {
		return nil, err
	}
	counts, err := exec.Suggest(ctx, snapshot.segments, request)
	if err != nil {
		return nil, err
	}
	return &counts, nil
}
