// Package cluster makes one search.Backend of a collection's shards: it picks a copy of
// each, asks them all at once, merges their answers and fetches the page's records.
package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// Fanout is the search.Backend of a collection in one layout.
type Fanout struct {
	Collection *schema.Collection
	shards     []*replicaSet
	// scope goes into every request that reads the index. It may be nil.
	scope *search.Scope
	// seen is nil within a scope, whose statistics are its own.
	seen *seenStats
	// arenas has a *shardapi.Arena for each search.
	arenas *sync.Pool
}

// NewFanout takes each of the layout's nodes, with nil for the one that local serves.
func NewFanout(collection *schema.Collection, generation string, layout Layout, peers []*rpc.Peer, local Local) *Fanout {
	f := &Fanout{Collection: collection, seen: newSeenStats(), arenas: newArenas()}
	for shard := range layout.Peers {
		set := &replicaSet{name: shardapi.Name{Collection: collection.Name, Generation: generation, Shard: shard, Of: len(layout.Peers)}}
		for _, node := range layout.NodesOf(shard) {
			set.replicas = append(set.replicas, replica{node, peers[node], local})
		}
		f.shards = append(f.shards, set)
	}
	return f
}

func newArenas() *sync.Pool { return &sync.Pool{New: func() any { return new(shardapi.Arena) }} }

// Within returns the Backend that sees only a scope, or everything if that is nil.
func (f *Fanout) Within(scope *search.Scope) search.Backend {
	if scope == nil {
		return f
	}
	return &Fanout{Collection: f.Collection, shards: f.shards, scope: scope, arenas: f.arenas}
}

// Only returns the Fanout that asks each shard's copy of one rank.
func (f *Fanout) Only(rank int) *Fanout {
	only := &Fanout{Collection: f.Collection, scope: f.scope, arenas: f.arenas}
	for _, set := range f.shards {
		only.shards = append(only.shards, &replicaSet{name: set.name, replicas: set.replicas[rank : rank+1]})
	}
	return only
}

// each asks the wanted shards at once.
func (f *Fanout) each(wanted func(shard int) bool, ask func(shard int) error) []error {
	errs := make([]error, len(f.shards))
	var asking sync.WaitGroup
	for shard := range f.shards {
		if wanted(shard) {
			asking.Go(func() { errs[shard] = ask(shard) })
		}
	}
	asking.Wait()
	return errs
}

// missing reports the shards that have an error, if any does.
func missing(errs []error) (m *search.MissingError) {
	for shard, err := range errs {
		if err != nil {
			m = cmp.Or(m, new(search.MissingError))
			m.Shards, m.Causes = append(m.Shards, shard), append(m.Causes, err)
		}
	}
	return m
}

// askAll puts one request to every shard. The usual search starts no goroutine: it
// sends to the peers, searches its own shard, and finds their answers waiting.
func (f *Fanout) askAll(ctx context.Context, call rpc.Request) []outcome {
	call = call.Timed(ctx)
	if len(f.shards) > 1 {
		call.Encode()
	}
	calls, outcomes, own := make([]shardCall, len(f.shards)), make([]outcome, len(f.shards)), -1
	var others sync.WaitGroup
	awaited := make([]int, 0, 8)
	for shard, set := range f.shards {
		sc := &calls[shard]
		sc.begin(set, call)
		if sc.isLocal() && own < 0 {
			own = shard
		} else if sc.sent == nil {
			others.Go(func() { outcomes[shard] = sc.finish(ctx) })
		} else {
			awaited = append(awaited, shard)
		}
	}
	if own >= 0 {
		outcomes[own] = calls[own].finish(ctx)
	}
	for _, shard := range awaited {
		sc := &calls[shard]
		sc.sent.Wait()
		if sc.sent.Ready() {
			outcomes[shard] = sc.finish(ctx)
		} else {
			others.Go(func() { outcomes[shard] = sc.finish(ctx) })
		}
	}
	others.Wait()
	return outcomes
}

// snapshot names the copy of a shard that answered, and the version that it searched.
type snapshot struct {
	answered bool
	rank     int
	version  uint64
}

// askPinned scans the snapshots of an earlier page. Where a copy is lost, another
// goes on from its own current snapshot.
func (f *Fanout) askPinned(ctx context.Context, selection shardapi.Selection, at []snapshot) []outcome {
	outcomes := make([]outcome, len(f.shards))
	f.each(
		func(shard int) bool { return at[shard].answered },
		func(shard int) error {
			set := f.shards[shard]
			call := rpc.Request{Name: set.name, Scan: &shardapi.ScanRequest{Selection: selection, Version: at[shard].version}}.Timed(ctx)
			outcomes[shard] = set.call(ctx, at[shard].rank, &call, nil)
			if outcomes[shard].err == nil {
				// The snapshot is as fresh as when it was pinned, whatever has become of its copy.
				outcomes[shard].reply.Behind = false
			} else if len(set.replicas) > 1 {
				var sc shardCall
				call.Scan.Version = 0
				sc.begin(set, call)
				outcomes[shard] = sc.finish(ctx)
			}
			return nil
		})
	return outcomes
}

// coverage says which shards are missing or behind, and clears the reply of each that
// failed. Unless partial, a failure is an error.
func (f *Fanout) coverage(ctx context.Context, outcomes []outcome, partial bool) (covered search.Coverage, _ error) {
	errs := make([]error, len(outcomes))
	for shard, o := range outcomes {
		errs[shard] = o.err
		if o.err != nil || o.reply == nil {
			outcomes[shard].reply = nil
			covered.Missing = append(covered.Missing, shard)
		} else if o.reply.Behind {
			covered.Behind = append(covered.Behind, shard)
		}
	}
	if partial {
		return covered, ctx.Err()
	}
	return covered, f.roundError(ctx, errs)
}

// roundError returns the error of a round of calls that needs every shard, if it has one.
func (f *Fanout) roundError(ctx context.Context, errs []error) error {
	failed := missing(errs)
	switch {
	case ctx.Err() != nil || failed == nil:
		return ctx.Err()
	case f.scope != nil:
		return search.WithoutCauses(failed)
	}
	return failed
}

func (f *Fanout) byShard(keys []schema.Key) [][]schema.Key {
	grouped := make([][]schema.Key, len(f.shards))
	for _, key := range keys {
		shard := f.Collection.ShardOf(key, len(grouped))
		grouped[shard] = append(grouped[shard], key)
	}
	return grouped
}

// Refresh has each key's shard read its row, and reports the shards that did not.
func (f *Fanout) Refresh(ctx context.Context, keys []schema.Key) *search.MissingError {
	grouped := f.byShard(keys)
	return missing(f.each(
		func(shard int) bool { return grouped[shard] != nil },
		func(shard int) error { return f.shards[shard].refresh(ctx, grouped[shard]) }))
}

// Status describes every copy of every shard, those that do not answer too. It also
// returns the nodes that answer.
func (f *Fanout) Status(ctx context.Context) (all []status.Shard, up []int) {
	replicas := len(f.shards[0].replicas)
	all, reached := make([]status.Shard, len(f.shards)*replicas), make([]bool, len(f.shards)*replicas)
	var callers sync.WaitGroup
	for i := range all {
		callers.Go(func() {
			set := f.shards[i/replicas]
			o := set.call(ctx, i%replicas, &rpc.Request{Name: set.name, Status: true}, nil)
			reached[i] = o.reply != nil
			if o.err == nil {
				all[i] = *o.reply.Status
			} else {
				all[i] = status.Shard{Collection: set.name.Collection, Shard: set.name.Shard, Of: set.name.Of, State: status.Down, Detail: o.err.Error()}
			}
			all[i].Node, all[i].Generation = set.replicas[i%replicas].node, set.name.Generation
		})
	}
	callers.Wait()
	for i := range all {
		if reached[i] && !slices.Contains(up, all[i].Node) {
			up = append(up, all[i].Node)
		}
	}
	return all, up
}
