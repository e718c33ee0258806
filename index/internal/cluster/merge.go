package cluster

import (
	"cmp"
	"context"
	"slices"

	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// A value that leads overall may lead on no shard. So each is asked for more
// values than are wanted, which usually makes the leaders certain.
func firstDepth(limit int) int { return limit + limit/2 + 8 }

// merged is the shards' results as one.
type merged struct {
	search.Coverage
	total  int
	hits   []shardapi.Hit
	facets []search.Facet
	values []search.Value
	// at has, by shard, where the hits' records can be fetched.
	at []snapshot
	// stats are those by which text was scored, or nil.
	stats *shardapi.Stats
	// more says that hits were cut off after the last.
	more bool
}

// searchShards asks every shard, and has them tally any facet whose leaders are then in doubt.
func (f *Fanout) searchShards(ctx context.Context, asked *shardapi.SearchRequest, wanted *search.Request) (*merged, error) {
	limit := asked.FacetLimit
	asked.FacetLimit = firstDepth(limit)
	for tries := 1; ; tries++ {
		outcomes := f.askAll(ctx, rpc.Request{Search: asked})
		m, err := f.mergeHits(ctx, outcomes, &asked.Selection, wanted.Partial)
		if err != nil {
			return nil, err
		}
		if asked.Recount {
			asked.Recount = false
			counted := f.reduceStats(outcomes, asked.Query.Phrases, func(reply *rpc.Response) *shardapi.Stats { return reply.Result.Stats })
			if !counted.Equal(asked.Stats) {
				asked.Stats = counted
				continue
			}
		}
		for i := 0; i < len(asked.Facets) && err == nil; i++ {
			facet, exact := f.mergeFacet(asked.Arena, asked.Facets[i], i, outcomes, limit)
			if !exact {
				facet.Values, err = f.leaders(ctx, shardapi.TallyRequest{Scope: f.scope, Facet: asked.Facets[i], Match: &asked.Query.Match}, m.at, limit)
			}
			m.facets = append(m.facets, facet)
		}
		if err == nil && asked.Distinct != "" {
			err = f.sizeGroups(ctx, m, &asked.Selection, wanted.Offset)
		}
		if err == nil || tries >= maxTries || ctx.Err() != nil {
			return m, err
		}
		// A snapshot was replaced between the rounds, or a copy was lost.
		asked.Hold = true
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
			hits[shard], m.values = o.reply.Result.Hits, append(m.values, o.reply.Result.Values...)
		}
	}
	slices.SortFunc(m.values, func(a, b search.Value) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Value, b.Value))
	})
	m.values = slices.Compact(m.values)
	m.hits = order.Merge(selection.Arena, hits, selection.Limit)
	return m, nil
}

// mergeFacet merges the facet at an index of each result.
func (f *Fanout) mergeFacet(arena *shardapi.Arena, name string, index int, outcomes []outcome, limit int) (_ search.Facet, exact bool) {
	shards := make([]shardapi.Counts, 0, len(outcomes))
	for _, o := range outcomes {
		if o.reply != nil {
			shards = append(shards, o.reply.Result.Facets[index])
		}
	}
	field, _, err := f.Collection.Find(name)
	if err != nil || !field.Type.Ranged() {
		counts, exact := shardapi.MergeCounts(arena, shards, limit)
		return search.Facet{Values: counts.Shown(arena)}, exact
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
	asked := shardapi.SuggestRequest{Mode: wanted.Mode, Text: wanted.Text, Limit: firstDepth(wanted.Limit), Scope: f.scope, Among: wanted.Among, Field: wanted.Field}
	for tries := 1; ; tries++ {
		outcomes := f.askAll(ctx, rpc.Request{Suggest: &asked})
		covered, err := f.coverage(ctx, outcomes, wanted.Partial)
		if err != nil {
			return nil, err
		}
		var shards []shardapi.Counts
		at := make([]snapshot, len(outcomes))
		for shard, o := range outcomes {
			if o.reply != nil {
				shards, at[shard] = append(shards, *o.reply.Suggestions), snapshot{answered: true, rank: o.rank}
			}
		}
		counts, exact := shardapi.MergeCounts(nil, shards, wanted.Limit)
		tags := counts.Shown(nil)
		if !exact {
			tags, err = f.leaders(ctx, shardapi.TallyRequest{Scope: f.scope, Suggest: &asked}, at, wanted.Limit)
		}
		if err == nil {
			return &search.SuggestResult{Coverage: covered, Tags: tags}, nil
		}
		// A copy was lost between the rounds.
		if tries >= maxTries || ctx.Err() != nil {
			return nil, err
		}
	}
}
