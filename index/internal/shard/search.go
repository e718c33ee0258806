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
	stats := shardapi.NewStats(s.collection)
	return stats, s.withSnapshot(ctx, 0, false, request.Scope, func(from *snapshot) error {
		return s.withWorkspace(func(work *exec.Workspace) error { return exec.Stats(ctx, work, from.segments, request.Phrases, stats) })
	})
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
		if err != nil || field.Type == schema.KeyType || field.Type == schema.Text {
			return nil, fmt.Errorf("the field %q cannot be counted", name)
		}
		facets[i] = index
	}
	if request.Distinct != "" {
		if field, _, err := s.collection.Find(request.Distinct); err != nil || field.Type != schema.Enum || field.List() {
			return nil, fmt.Errorf("the field %q has no groups", request.Distinct)
		}
	}
	if request.Limit < 0 || request.After != nil && len(request.After.Sort) != len(order) {
		return nil, errors.New("the limit or the cursor does not fit the search")
	}
	if request.NeedsStats() || request.Stats != nil && !request.Stats.Fits(s.collection, &request.Query) {
		return nil, errors.New("the statistics do not fit the search")
	}
	result := &shardapi.Result{Facets: make([]shardapi.Counts, len(facets))}
	return result, s.withSnapshot(ctx, version, request.Hold, request.Scope, func(from *snapshot) error {
		result.Version = from.version
		err := s.withWorkspace(func(work *exec.Workspace) error { return s.collect(ctx, from, work, request, order, facets, result) })
		if eager := min(len(result.Hits), request.Eager); err == nil && eager > 0 {
			_, err = s.fetch(ctx, request.Arena, from.version, result.Hits[:eager], request.Projection)
		}
		return err
	})
}

// withWorkspace uses a workspace again only if its work ran to the end, since any other may be dirty.
func (s *Shard) withWorkspace(use func(*exec.Workspace) error) error {
	work := s.workspaces.Get().(*exec.Workspace)
	if err := use(work); err != nil {
		return err
	}
	work.Release()
	s.workspaces.Put(work)
	return nil
}

// collect fills in the result's total, facets and hits.
func (s *Shard) collect(ctx context.Context, from *snapshot, work *exec.Workspace, request *shardapi.SearchRequest, order shardapi.Order, facets []int, result *shardapi.Result) error {
	work.Arena = request.Arena
	if request.Recount {
		result.Stats = shardapi.NewStats(s.collection)
		if err := exec.Stats(ctx, work, from.segments, request.Query.Phrases, result.Stats); err != nil {
			return err
		}
	} else if request.Limit > 0 {
		exec.Prefetch(work, from.segments, request.Query.Phrases)
	}
	count, best := new(exec.Count), &exec.TopK{Request: &request.Selection, Order: order}
	collectors := append(make([]exec.Collector, 0, len(facets)+2), count)
	for _, index := range facets {
		if s.collection.Fields[index].Type.Ranged() {
			collectors = append(collectors, &exec.Histogram{Field: index, Bars: request.FacetLimit})
		} else {
			collectors = append(collectors, exec.NewFacet(from.segments, index))
		}
	}
	if err := exec.Search(ctx, work, from.segments, &request.Query.Match, append(collectors, best)...); err != nil {
		return err
	}
	result.Total, result.Hits, result.Values = count.Total, best.Hits(), exec.Values(from.segments, request.Values)
	for i := range facets {
		switch collector := collectors[1+i].(type) {
		case *exec.Histogram:
			result.Facets[i] = collector.Counts
		case *exec.Facet:
			top, err := collector.Top(ctx, request.FacetLimit)
			if err != nil {
				return err
			}
			result.Facets[i] = top
		}
	}
	return nil
}

// Count implements shardapi.Shard.
func (s *Shard) Count(ctx context.Context, request *shardapi.CountRequest) ([]int, error) {
	each := &exec.CountEach{Conditions: request.Each, Counts: make([]int, len(request.Each))}
	return each.Counts, s.withSnapshot(ctx, request.Version, false, request.Scope, func(from *snapshot) error {
		return s.withWorkspace(func(work *exec.Workspace) error { return exec.Search(ctx, work, from.segments, &request.Within, each) })
	})
}

// Suggest implements shardapi.Shard.
func (s *Shard) Suggest(ctx context.Context, request *shardapi.SuggestRequest) (*shardapi.Counts, error) {
	counts := new(shardapi.Counts)
	return counts, s.withSnapshot(ctx, 0, false, request.Scope, func(from *snapshot) (err error) {
		*counts, err = exec.Suggest(ctx, from.segments, request)
		return err
	})
}

// Tally implements shardapi.Shard.
func (s *Shard) Tally(ctx context.Context, request *shardapi.TallyRequest) (answer *shardapi.Tally, _ error) {
	err := s.withSnapshot(ctx, request.Version, true, request.Scope, func(from *snapshot) error {
		tally, err := s.tally(ctx, from, request)
		if err != nil {
			return err
		}
		if request.Pick != nil {
			answer, err = tally.Pick(ctx, request.Pick)
			return err
		}
		sketch, err := tally.Sketch(ctx)
		answer = &shardapi.Tally{Version: from.version, Sketch: sketch.Encode()}
		return err
	})
	return answer, err
}

func (s *Shard) tally(ctx context.Context, from *snapshot, request *shardapi.TallyRequest) (*exec.Tally, error) {
	if request.Suggest != nil {
		return exec.TallySuggestions(ctx, from.segments, request.Suggest)
	}
	field, index, err := s.collection.Find(request.Facet)
	if err != nil || field.Type != schema.Enum && field.Type != schema.Tags || request.Match == nil {
		return nil, fmt.Errorf("the field %q cannot be tallied", request.Facet)
	}
	facet := &exec.Facet{Field: index, Tally: new(exec.Tally)}
	return facet.Tally, s.withWorkspace(func(work *exec.Workspace) error { return exec.Search(ctx, work, from.segments, request.Match, facet) })
}
