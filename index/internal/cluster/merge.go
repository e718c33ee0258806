package cluster

import (
	"context"

	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// A value that leads overall may lead on no shard. So each is asked for more
// values than are wanted, and for many more again until the leaders are certain.
func firstDepth(limit int) int { return limit + limit/2 + 8 }

const depthFactor = 8

// merged is the shards' results as one.
type merged struct {
	search.Coverage
	total  int
	hits   []shardapi.Hit
	facets []search.Facet
	// at has, by shard, where the hits' records can be fetched.
	at []snapshot
	// stats are those by which text was scored, or nil.
	stats *shardapi.Stats
	// more says that hits were cut off after the last.
	more bool
}

// sumStats adds up the shards' Stats, so that all score text alike.
func (f *Fanout) sumStats(ctx context.Context, selection *shardapi.Selection, partial bool) (*shardapi.Stats, error) {
	asked := &shardapi.StatsRequest{Scope: f.scope}
	asked.Query.Phrases = selection.Query.Phrases
	outcomes := f.askAll(ctx, rpc.Request{Stats: asked})
	if _, err := f.coverage(ctx, outcomes, partial); err != nil {
		return nil, err
	}
	stats := shardapi.NewStats(f.Collection, &asked.Query)
	for _, o := range outcomes {
		if o.reply != nil {
			stats.Add(o.reply.Stats)
		}
	}
	return stats, nil
}

// searchShards asks every shard, and again for more facet values until those are exact.
func (f *Fanout) searchShards(ctx context.Context, asked *shardapi.SearchRequest, partial bool) (*merged, error) {
	limit := asked.FacetLimit
	for asked.FacetLimit = firstDepth(limit); ; asked.FacetLimit *= depthFactor {
		outcomes := f.askAll(ctx, rpc.Request{Search: asked})
		m, err := f.mergeHits(ctx, outcomes, &asked.Selection, partial)
		if err != nil {
			return nil, err
		}
		for i, name := range asked.Facets {
			if facet, exact := f.mergeFacet(name, i, outcomes, limit); exact {
				m.facets = append(m.facets, facet)
			}
		}
		if len(m.facets) == len(asked.Facets) {
			return m, nil
		}
	}
}

// mergeHits adds up the shards' totals, and keeps the first of all their hits.
func (f *Fanout) mergeHits(ctx context.Context, outcomes []outcome, selection *shardapi.Selection, partial bool) (*merged, error) {
	order, err := shardapi.NewOrder(f.Collection, selection.Order)
	if err != nil {
		return nil, err
	}
	covered, err := f.coverage(ctx, outcomes, partial)
	if err != nil {
		return nil, err
	}
	m := &merged{Coverage: covered, at: make([]snapshot, len(outcomes)), stats: selection.Stats}
	hits := make([][]shardapi.Hit, len(outcomes))
	for shard, o := range outcomes {
		if o.reply != nil {
			m.total += o.reply.Result.Total
			m.at[shard] = snapshot{answered: true, rank: o.rank, version: o.reply.Result.Version}
			hits[shard] = o.reply.Result.Hits
		}
	}
	m.hits = order.Merge(hits, selection.Limit)
	return m, nil
}

// mergeFacet merges the facet at an index of each result.
func (f *Fanout) mergeFacet(name string, index int, outcomes []outcome, limit int) (_ search.Facet, exact bool) {
	shards := make([]shardapi.Counts, 0, len(outcomes))
	for _, o := range outcomes {
		if o.reply != nil {
			shards = append(shards, o.reply.Result.Facets[index])
		}
	}
	field, _, err := f.Collection.Find(name)
	if err != nil || !field.Type.Ranged() {
		counts, exact := shardapi.MergeCounts(shards, limit)
		return search.Facet{Values: counts.Shown()}, exact
	}
	var all shardapi.Counts
	for _, counts := range shards {
		all.AddBars(field, counts)
	}
	bars, least := all.Histogram(field, limit)
	return search.Facet{Bars: bars, Min: least, Max: all.Greatest}, true
}

// Suggest implements search.Backend.
func (f *Fanout) Suggest(ctx context.Context, wanted *search.SuggestRequest) (*search.SuggestResult, error) {
	asked := shardapi.SuggestRequest{Mode: wanted.Mode, Text: wanted.Text, Scope: f.scope}
	for asked.Limit = firstDepth(wanted.Limit); ; asked.Limit *= depthFactor {
		outcomes := f.askAll(ctx, rpc.Request{Suggest: &asked})
		covered, err := f.coverage(ctx, outcomes, wanted.Partial)
		if err != nil {
			return nil, err
		}
		var shards []shardapi.Counts
		for _, o := range outcomes {
			if o.reply != nil {
				shards = append(shards, *o.reply.Suggestions)
			}
		}
		if counts, exact := shardapi.MergeCounts(shards, wanted.Limit); exact {
			return &search.SuggestResult{Coverage: covered, Tags: counts.Shown()}, nil
		}
	}
}
