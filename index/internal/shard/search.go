package shard

import (
	"context"
	"errors"
	"fmt"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/exec"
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

	work := s.workspaces.Get().(*exec.Workspace)
	if request.Survey || request.NeedsStats() {
		result.Stats = search.NewStats(s.collection, &request.Query)
		if err := exec.Stats(ctx, work, snapshot.segments, &request.Query, result.Stats); err != nil {
			return nil, err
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

// collect fills in the result's total, facets and hits.
func (s *Shard) collect(ctx context.Context, from *snapshot, work *exec.Workspace, request *search.Request, order search.Order, facets []int, result *search.Result) error {
	count, best := new(exec.Count), &exec.TopK{Request: request, Order: order}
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

// Tags implements search.Searcher.
func (s *Shard) Tags(ctx context.Context, request *search.TagRequest) (*search.TagResult, error) {
	snapshot, err := s.snapshot(nil, false)
	if err == nil {
		snapshot, err = snapshot.within(ctx, request.Scope)
	}
	if err != nil {
		return nil, err
	}
	counts, err := exec.Suggest(ctx, snapshot.segments, request)
	if err != nil {
		return nil, err
	}
	return &search.TagResult{Counts: counts}, nil
}
