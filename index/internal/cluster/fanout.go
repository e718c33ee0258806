package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
)

// Fanout is the search.Searcher of a whole collection in one layout.
//
// The Versions that it gives out name a copy too: a copy's own version times
// MaxReplicas, plus its rank among the shard's holders.
type Fanout struct {
	Collection *schema.Collection
	shards     []*copies
}

// NewFanout takes each of the layout's nodes, with nil for the one that local serves.
func NewFanout(collection *schema.Collection, layout Layout, peers []*Peer, local Local) *Fanout {
	f := &Fanout{Collection: collection}
	for shard := range layout.Peers {
		c := &copies{name: Name{collection.Name, shard, len(layout.Peers)}}
		for _, node := range layout.Holders(shard) {
			c.holders = append(c.holders, holder{node, peers[node], local})
		}
		f.shards = append(f.shards, c)
	}
	return f
}

// Only returns the Fanout that asks each shard's copy of one rank.
func (f *Fanout) Only(rank int) *Fanout {
	only := &Fanout{Collection: f.Collection}
	for _, c := range f.shards {
		only.shards = append(only.shards, &copies{name: c.name, holders: c.holders[rank : rank+1]})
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
func (f *Fanout) askAll(ctx context.Context, call request) []outcome {
	questions, outcomes, own := make([]question, len(f.shards)), make([]outcome, len(f.shards)), -1
	var others sync.WaitGroup
	awaited := make([]int, 0, 8)
	for shard, c := range f.shards {
		q := &questions[shard]
		if q.begin(c, call); q.isLocal() && own < 0 {
			own = shard
		} else if q.sent.wire == nil {
			others.Go(func() { outcomes[shard] = q.finish(ctx) })
		} else {
			awaited = append(awaited, shard)
		}
	}
	if own >= 0 {
		outcomes[own] = questions[own].finish(ctx)
	}
	for _, shard := range awaited {
		q := &questions[shard]
		if q.sent.whole = q.sent.arrived(); q.sent.whole {
			outcomes[shard] = q.finish(ctx)
		} else {
			others.Go(func() { outcomes[shard] = q.finish(ctx) })
		}
	}
	others.Wait()
	return outcomes
}

// pinned returns the copy that at names, and at as that copy knows it.
func (c *copies) pinned(at search.Versions) (rank int, own search.Versions) {
	version, own := at.Of(c.name.Shard), make(search.Versions, c.name.Shard+1)
	own[c.name.Shard] = version / MaxReplicas
	return int(version % MaxReplicas), own
}

// askPinned asks the shards and copies that a search's At names. Where a copy is
// lost, another goes on from its own snapshot.
func (f *Fanout) askPinned(ctx context.Context, call request) []outcome {
	asked, outcomes := call.Search, make([]outcome, len(f.shards))
	f.each(
		func(shard int) bool { return asked.At.Of(shard) != 0 },
		func(shard int) error {
			c, own, call := f.shards[shard], *asked, call
			var rank int
			rank, own.At = c.pinned(asked.At)
			call.Name, call.Search = c.name, &own
			outcomes[shard] = c.call(ctx, rank, &call, posted{})
			if outcomes[shard].err == nil {
				// The snapshot is as fresh as when it was pinned, whatever has become of its copy.
				outcomes[shard].reply.Behind = false
			} else if len(c.holders) > 1 {
				var q question
				own.At = nil
				q.begin(c, call)
				outcomes[shard] = q.finish(ctx)
			}
			return nil
		})
	return outcomes
}

// gather returns what each shard gave. If partial, a shard that fails is among the
// absent and has a nil reply.
func (f *Fanout) gather(ctx context.Context, call request, partial bool) (outcomes []outcome, absent []int, _ error) {
	if call.Search != nil && call.Search.At != nil {
		outcomes = f.askPinned(ctx, call.timed(ctx))
	} else {
		outcomes = f.askAll(ctx, call.timed(ctx))
	}
	errs := make([]error, len(outcomes))
	for shard, o := range outcomes {
		if errs[shard] = o.err; o.err != nil || o.reply == nil {
			outcomes[shard].reply, absent = nil, append(absent, shard)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	} else if failed := missing(errs); failed != nil && !partial {
		return nil, nil, failed
	}
	return outcomes, absent, nil
}

// behind returns the shards whose answer came from a copy that is not fresh.
func behind(outcomes []outcome) (shards []int) {
	for shard, o := range outcomes {
		if o.reply != nil && o.reply.Behind {
			shards = append(shards, shard)
		}
	}
	return shards
}

// Fetch implements search.Searcher.
func (f *Fanout) Fetch(ctx context.Context, asked *search.FetchRequest) ([]search.Stored, error) {
	count := uint64(len(f.shards))
	keys, found := f.byShard(asked.Keys), make([][]search.Stored, count)
	errs := f.each(
		func(shard int) bool { return keys[shard] != nil },
		func(shard int) error {
			c := f.shards[shard]
			rank, at := c.pinned(asked.At)
			call := request{Name: c.name, Fetch: &search.FetchRequest{Keys: keys[shard], At: at, Projection: asked.Projection}}.timed(ctx)
			o := c.call(ctx, rank, &call, posted{})
			if o.err == nil {
				found[shard] = o.reply.Records
			}
			return o.err
		})
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if failed := missing(errs); failed != nil {
		return nil, failed
	}
	records := make([]search.Stored, len(asked.Keys))
	for i, key := range asked.Keys {
		if batch := found[key%count]; len(batch) > 0 {
			records[i], found[key%count] = batch[0], batch[1:]
		}
	}
	return records, nil
}

func (f *Fanout) byShard(keys []uint64) [][]uint64 {
	parted := make([][]uint64, len(f.shards))
	for _, key := range keys {
		shard := schema.ShardOf(key, len(parted))
		parted[shard] = append(parted[shard], key)
	}
	return parted
}

// Refresh has each key's shard read its row, and reports the shards that did not.
func (f *Fanout) Refresh(ctx context.Context, keys []uint64) *search.MissingError {
	parted := f.byShard(keys)
	return missing(f.each(
		func(shard int) bool { return parted[shard] != nil },
		func(shard int) error { return f.shards[shard].refresh(ctx, parted[shard]) }))
}

// Status describes every copy of every shard, those that do not answer too. It also
// returns the nodes that answer.
func (f *Fanout) Status(ctx context.Context) (all []status.Shard, up []int) {
	replicas := len(f.shards[0].holders)
	all, reached := make([]status.Shard, len(f.shards)*replicas), make([]bool, len(f.shards)*replicas)
	var callers sync.WaitGroup
	for i := range all {
		callers.Go(func() {
			c := f.shards[i/replicas]
			o := c.call(ctx, i%replicas, &request{Name: c.name, Status: true}, posted{})
			if reached[i] = o.reply != nil; o.err == nil {
				all[i] = *o.reply.Status
			} else {
				all[i] = status.Shard{Collection: c.name.Collection, Shard: c.name.Shard, Of: c.name.Of, State: status.Down, Detail: o.err.Error()}
			}
			all[i].Node = c.holders[i%replicas].node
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
