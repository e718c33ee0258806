package cluster

import (
	"context"
	"math"
	"sync"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
)

// Fanout is the search.Searcher of a whole collection.
type Fanout struct {
	Collection *schema.Collection
	// Shards has a copy of each shard. Local is the one in this process, if one is.
	Shards []Copy
	Local  int
}

// NewFanout asks each peer for the shard of its number.
func NewFanout(collection *schema.Collection, peers []*Peer) *Fanout {
	f := &Fanout{Collection: collection}
	for shard, peer := range peers {
		f.Shards = append(f.Shards, peer.Shard(collection.Name, shard))
	}
	return f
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

// gather returns the answers of the shards, or with at only of those that it names.
// If partial, a shard that fails is among the missing and has a nil answer.
func gather[T any](ctx context.Context, f *Fanout, at search.Versions, partial bool, ask func(search.Searcher) (*T, error)) (answers []*T, missing []int, _ error) {
	answers = make([]*T, len(f.Shards))
	failed := f.each(
		func(shard int) bool { return at == nil || at.Of(shard) != 0 },
		func(shard int) error {
			answer, err := ask(f.Shards[shard])
			if err == nil {
				answers[shard] = answer
			}
			return err
		})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if failed != nil && !partial {
		return nil, nil, failed
	}
	for shard, answer := range answers {
		if answer == nil {
			missing = append(missing, shard)
		}
	}
	return answers, missing, nil
}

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
func (f *Fanout) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	order, err := search.NewOrder(f.Collection, request.Order)
	if err != nil {
		return nil, err
	}
	asked := *request
	asked.Eager = eagerShare(request.Eager, len(f.Shards))
	var stats *search.Stats
	if request.Survey || request.NeedsStats() {
		if stats, err = f.survey(ctx, request); err != nil || request.Survey {
			return &search.Result{Stats: stats}, err
		}
		asked.Stats = stats
	}
	for asked.FacetLimit = firstDepth(request.FacetLimit); ; asked.FacetLimit *= deeper {
		results, missing, err := gather(ctx, f, request.At, request.Partial, func(shard search.Searcher) (*search.Result, error) {
			return shard.Search(ctx, &asked)
		})
		if err != nil {
			return nil, err
		}
		merged := &search.Result{At: make(search.Versions, len(results)), Missing: missing, Stats: stats}
		hits, facets := make([][]search.Hit, len(results)), make([][]search.Counts, len(request.Facets))
		for shard, result := range results {
			if result == nil {
				continue
			}
			merged.Total += result.Total
			merged.At[shard], hits[shard] = result.At.Of(shard), result.Hits
			for i := range facets {
				facets[i] = append(facets[i], result.Facets[i])
			}
		}
		for i, shards := range facets {
			if counts, exact := f.mergeFacet(request.Facets[i], shards, request.FacetLimit); exact {
				merged.Facets = append(merged.Facets, counts)
			}
		}
		if len(merged.Facets) == len(facets) {
			merged.Hits = order.Merge(hits, request.Limit)
			return merged, nil
		}
	}
}

// survey adds up the shards' Stats, so that all rank text alike.
func (f *Fanout) survey(ctx context.Context, request *search.Request) (*search.Stats, error) {
	asked := &search.Request{Query: query.Query{Phrases: request.Query.Phrases}, Survey: true, At: request.At}
	results, _, err := gather(ctx, f, request.At, request.Partial, func(shard search.Searcher) (*search.Result, error) {
		return shard.Search(ctx, asked)
	})
	stats := search.NewStats(f.Collection, &request.Query)
	for _, result := range results {
		if result != nil {
			stats.Add(result.Stats)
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
func (f *Fanout) Tags(ctx context.Context, request *search.TagRequest) (*search.TagResult, error) {
	asked := *request
	for asked.Limit = firstDepth(request.Limit); ; asked.Limit *= deeper {
		results, missing, err := gather(ctx, f, nil, request.Partial, func(shard search.Searcher) (*search.TagResult, error) {
			return shard.Tags(ctx, &asked)
		})
		if err != nil {
			return nil, err
		}
		var shards []search.Counts
		for _, result := range results {
			if result != nil {
				shards = append(shards, result.Counts)
			}
		}
		if counts, exact := search.MergeCounts(shards, request.Limit); exact {
			return &search.TagResult{Counts: counts, Missing: missing}, nil
		}
	}
}

// Fetch implements search.Searcher.
func (f *Fanout) Fetch(ctx context.Context, request *search.FetchRequest) ([]search.Stored, error) {
	count := uint64(len(f.Shards))
	keys, found := f.byShard(request.Keys), make([][]search.Stored, count)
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

func (f *Fanout) byShard(keys []uint64) [][]uint64 {
	parted := make([][]uint64, len(f.Shards))
	for _, key := range keys {
		shard := key % uint64(len(parted))
		parted[shard] = append(parted[shard], key)
	}
	return parted
}

// Refresh has each key's shard read its row, and reports the shards that did not.
func (f *Fanout) Refresh(ctx context.Context, keys []uint64) *search.MissingError {
	parted := f.byShard(keys)
	return f.each(
		func(shard int) bool { return parted[shard] != nil },
		func(shard int) error {
			ctx, cancel := context.WithTimeout(ctx, (&request{Refresh: parted[shard]}).timeout())
			defer cancel()
			return f.Shards[shard].Refresh(ctx, parted[shard])
		})
}

// Status describes every shard, those that do not answer too.
func (f *Fanout) Status(ctx context.Context) []status.Shard {
	all := make([]status.Shard, len(f.Shards))
	_ = f.each(func(int) bool { return true }, func(shard int) error {
		one, err := f.Shards[shard].Status(ctx)
		if err != nil {
			one = &status.Shard{Collection: f.Collection.Name, Shard: shard, State: status.Down, Detail: err.Error()}
		}
		one.Node = shard
		all[shard] = *one
		return nil
	})
	return all
}
