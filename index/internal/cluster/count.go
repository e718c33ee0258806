package cluster

import (
	"context"

	"bole/common/query"
	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// Count implements search.Backend.
func (f *Fanout) Count(ctx context.Context, wanted *search.CountRequest) (*search.CountResult, error) {
	outcomes := f.askAll(ctx, rpc.Request{Count: &shardapi.CountRequest{Scope: f.scope, Within: wanted.Within, Each: wanted.Each}})
	covered, err := f.coverage(ctx, outcomes, wanted.Partial)
	if err != nil {
		return nil, err
	}
	return &search.CountResult{Coverage: covered, Counts: sumCounts(outcomes, len(wanted.Each))}, nil
}

func sumCounts(outcomes []outcome, length int) []int {
	sums := make([]int, length)
	for _, o := range outcomes {
		if o.reply != nil {
			for i, count := range o.reply.Counts {
				sums[i] += count
			}
		}
	}
	return sums
}

// sizeGroups counts the matches of each hit's group, from an offset on, in the snapshots that found the hits.
func (f *Fanout) sizeGroups(ctx context.Context, m *merged, selection *shardapi.Selection, offset int) error {
	asked := shardapi.CountRequest{Scope: f.scope, Within: selection.Query.Match}
	var grouped []*shardapi.Hit
	for i := offset; i < len(m.hits); i++ {
		hit := &m.hits[i]
		hit.GroupSize = 1
		if hit.Group != "" {
			grouped, asked.Each = append(grouped, hit), append(asked.Each, query.Node{Op: query.OpIs, Field: selection.Distinct, Text: hit.Group})
		}
	}
	if grouped == nil {
		return nil
	}
	outcomes := make([]outcome, len(f.shards))
	errs := f.each(
		func(shard int) bool { return m.at[shard].answered },
		func(shard int) error {
			set, own := f.shards[shard], asked
			own.Version = m.at[shard].version
			outcomes[shard] = set.call(ctx, m.at[shard].rank, new(rpc.Request{Name: set.name, Count: &own}.Timed(ctx)), nil)
			return outcomes[shard].err
		})
	if err := f.roundError(ctx, errs); err != nil {
		return err
	}
	for i, size := range sumCounts(outcomes, len(grouped)) {
		grouped[i].GroupSize = size
	}
	return nil
}
