package cluster

import (
	"context"
	"sync"

	"bole/common/schema"
	"bole/common/search"
)

// Fanout is the search.Searcher of a whole collection.
type Fanout struct {
	Collection *schema.Collection
	// Shards has a Searcher for each shard. Local is the one in this process.
	Shards []search.Searcher
	Local  int
}

// each asks the wanted shards at once, and reports those that fail. The local
// one runs on the caller's goroutine while the others' requests are on their way.
func (f *Fanout) each(wanted func(shard int) bool, ask func(shard int) error) *search.MissingError {
	errs := make([]error, len(f.Shards))
	run := func(shard int) { errs[shard] = guard(func() error { return ask(shard) }) }
	var remotes sync.WaitGroup
	for shard := range f.Shards {
		if shard != f.Local && wanted(shard) {
			remotes.Go(func() { run(shard) })
		}
	}
	if wanted(f.Local) {
		run(f.Local)
	}
	remotes.Wait()

	var missing *search.MissingError
	for shard, err := range errs {
		if err != nil {
			if missing == nil {
				missing = new(search.MissingError)
			}
			missing.Shards, missing.Causes = append(missing.Shards, shard), append(missing.Causes, err)
		}
	}
	return missing
}

// Search implements search.Searcher.
func (f *Fanout) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	order, err := search.NewOrder(f.Collection, request.Order)
	if err != nil {
		return nil, err
	}
	results := make([]*search.Result, len(f.Shards))
	missing := f.each(
		func(shard int) bool { return request.At == nil || request.At.Of(shard) != 0 },
		func(shard int) (err error) {
			results[shard], err = f.Shards[shard].Search(ctx, request)
			return err
		})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if missing != nil && !request.Partial {
		return nil, missing
	}
	merged := &search.Result{At: make(search.Versions, len(f.Shards))}
	hits := make([][]search.Hit, len(f.Shards))
	for shard, result := range results {
		if result == nil {
			merged.Missing = append(merged.Missing, shard)
			continue
		}
		merged.Total += result.Total
		merged.At[shard], hits[shard] = result.At.Of(shard), result.Hits
	}
	merged.Hits = order.Merge(hits, request.Limit)
	return merged, nil
}

// Fetch implements search.Searcher.
func (f *Fanout) Fetch(ctx context.Context, request *search.FetchRequest) ([]search.Stored, error) {
	count := uint64(len(f.Shards))
	keys, found := make([][]uint64, count), make([][]search.Stored, count)
	for _, key := range request.Keys {
		keys[key%count] = append(keys[key%count], key)
	}
	missing := f.each(
		func(shard int) bool { return keys[shard] != nil },
		func(shard int) (err error) {
			found[shard], err = f.Shards[shard].Fetch(ctx, &search.FetchRequest{Keys: keys[shard], At: request.At})
			return err
		})
	if missing != nil {
		return nil, missing
	}
	records := make([]search.Stored, len(request.Keys))
	for i, key := range request.Keys {
		records[i], found[key%count] = found[key%count][0], found[key%count][1:]
	}
	return records, nil
}
