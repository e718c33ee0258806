package cluster

import (
	"context"
	"math"

	"bole/common/query"
	"bole/common/search"
)

// A value that leads overall may lead on no shard. So each is asked for more
// values than are wanted, and for many more again until the leaders are certain.
func firstDepth(limit int) int { return limit + limit/2 + 8 }

const deeper = 8

// eagerShare is how many records a shard sends unasked: its share of a page, and two
// standard deviations more. A page of 20 from three shards then lacks one in 4% of searches.
func eagerShare(page, shards int) int {
	share := float64(page) / float64(shards)
	return min(page, int(math.Ceil(share+2*math.Sqrt(share*(1-1/float64(shards))))))
}

// Search implements search.Searcher.
func (f *Fanout) Search(ctx context.Context, wanted *search.Request) (*search.Result, error) {
	order, err := search.NewOrder(f.Collection, wanted.Order)
	if err != nil {
		return nil, err
	}
	asked := *wanted
	asked.Eager = eagerShare(wanted.Eager, len(f.shards))
	var stats *search.Stats
	if wanted.Survey || wanted.NeedsStats() {
		if stats, err = f.survey(ctx, wanted); err != nil || wanted.Survey {
			return &search.Result{Stats: stats}, err
		}
		asked.Stats = stats
	}
	for asked.FacetLimit = firstDepth(wanted.FacetLimit); ; asked.FacetLimit *= deeper {
		outcomes, absent, err := f.gather(ctx, request{Search: &asked}, wanted.Partial)
		if err != nil {
			return nil, err
		}
		merged := &search.Result{At: make(search.Versions, len(outcomes)), Missing: absent, Behind: behind(outcomes), Stats: stats}
		hits, facets := make([][]search.Hit, len(outcomes)), make([][]search.Counts, len(wanted.Facets))
		for shard, o := range outcomes {
			if o.reply == nil {
				continue
			}
			merged.Total += o.reply.Result.Total
			merged.At[shard], hits[shard] = o.reply.Result.At.Of(shard)*MaxReplicas+uint64(o.rank), o.reply.Result.Hits
			for i := range facets {
				facets[i] = append(facets[i], o.reply.Result.Facets[i])
			}
		}
		for i, shards := range facets {
			if counts, exact := f.mergeFacet(wanted.Facets[i], shards, wanted.FacetLimit); exact {
				merged.Facets = append(merged.Facets, counts)
			}
		}
		if len(merged.Facets) == len(facets) {
			merged.Hits = order.Merge(hits, wanted.Limit)
			return merged, nil
		}
	}
}

// survey adds up the shards' Stats, so that all rank text alike.
func (f *Fanout) survey(ctx context.Context, wanted *search.Request) (*search.Stats, error) {
	asked := &search.Request{Query: query.Query{Phrases: wanted.Query.Phrases}, Survey: true, At: wanted.At, Scope: wanted.Scope}
	outcomes, _, err := f.gather(ctx, request{Search: asked}, wanted.Partial)
	stats := search.NewStats(f.Collection, &wanted.Query)
	for _, o := range outcomes {
		if o.reply != nil {
			stats.Add(o.reply.Result.Stats)
		}
	}
	return stats, err
}

func (f *Fanout) mergeFacet(name string, shards []search.Counts, limit int) (merged search.Counts, exact bool) {
	field, _, err := f.Collection.Find(name)
	if err != nil || !field.Type.Ranged() {
		return search.MergeCounts(shards, limit)
	}
	for _, bars := range shards {
		merged.AddBars(field, bars)
	}
	return merged, true
}

// Tags implements search.Searcher.
func (f *Fanout) Tags(ctx context.Context, wanted *search.TagRequest) (*search.TagResult, error) {
	asked := *wanted
	for asked.Limit = firstDepth(wanted.Limit); ; asked.Limit *= deeper {
		outcomes, absent, err := f.gather(ctx, request{Tags: &asked}, wanted.Partial)
		if err != nil {
			return nil, err
		}
		var shards []search.Counts
		for _, o := range outcomes {
			if o.reply != nil {
				shards = append(shards, o.reply.Tags.Counts)
			}
		}
		if counts, exact := search.MergeCounts(shards, wanted.Limit); exact {
			return &search.TagResult{Counts: counts, Missing: absent, Behind: behind(outcomes)}, nil
		}
	}
}
