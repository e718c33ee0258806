package cluster

import (
	"context"
	"errors"
	"math"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// Search implements search.Backend.
func (f *Fanout) Search(ctx context.Context, wanted *search.Request) (*search.Result, error) {
	selection := shardapi.Selection{Query: wanted.Query, Order: wanted.Order, Limit: wanted.Limit, Distinct: wanted.Distinct, Projection: wanted.Projection}
	if err := f.resume(&selection, wanted); err != nil {
		return nil, err
	}
	arena := f.arenas.Get().(*shardapi.Arena)
	selection.Arena = arena
	if selection.NeedsStats() {
		selection.Stats = f.seen.guess(selection.Query.Phrases)
		selection.Recount = selection.Stats != nil
	}
	m, err := f.readPage(ctx, selection, pageOptions{wanted.Offset, wanted.Partial, wanted.Meter}, func(asked shardapi.Selection, hold bool) (*merged, error) {
		return f.searchShards(ctx, &shardapi.SearchRequest{Selection: asked, Facets: wanted.Facets, FacetLimit: wanted.FacetLimit, Values: wanted.Values, Hold: hold}, wanted)
	})
	if err != nil {
		return nil, err
	}
	result := &search.Result{Page: m.page(arena), Total: m.total, Facets: m.facets, Values: m.values}
	result.Release = func() {
		arena.Reset()
		f.arenas.Put(arena)
	}
	if m.stats != nil {
		result.Worth = make([]float64, len(wanted.Query.Phrases))
		for i := range result.Worth {
			if m.stats.DocFreq[i] > 0 {
				result.Worth[i] = float64(wanted.Query.Phrases[i].Weight) * m.stats.IDF(i)
			}
		}
	}
	if m.more && wanted.Distinct == "" {
		result.NextCursor = f.cursorAfter(m, wanted.Fingerprint)
	}
	return result, nil
}

// eagerShare is how many records a shard sends unasked: its share of a page, and two
// standard deviations more. A page of 20 from three shards then lacks one in 4% of searches.
func eagerShare(page, shards int) int {
	share := float64(page) / float64(shards)
	return min(page, int(math.Ceil(share+2*math.Sqrt(share*(1-1/float64(shards))))))
}

// maxTries bounds how often a page starts over because its records could not be fetched.
const maxTries = 3

// pageOptions has the fields of search.Request that no shard sees.
type pageOptions struct {
	offset  int
	partial bool
	meter   func(bytes int) error
}

// readPage runs the rounds of one page: Stats if text is scored, then find, and then Fetch
// until every hit has its record. With the meter's error it returns the page so far.
func (f *Fanout) readPage(ctx context.Context, selection shardapi.Selection, o pageOptions, find func(_ shardapi.Selection, hold bool) (*merged, error)) (*merged, error) {
	if err := search.CheckOrder(f.Collection, selection.Order); err != nil {
		return nil, err
	}
	selection.Scope, selection.Projection = f.scope, f.scope.Restrict(selection.Projection)
	end := o.offset + selection.Limit
	if o.offset == 0 {
		selection.Eager = eagerShare(selection.Limit, len(f.shards))
	}
	if selection.Limit > 0 {
		// One hit more shows whether another page follows.
		selection.Limit = end + 1
	}
	hold := false
	for tries := 1; ; tries++ {
		asked := selection
		if asked.NeedsStats() {
			stats, err := f.sumStats(ctx, asked.Query.Phrases, o.partial)
			if err != nil {
				return nil, err
			}
			asked.Stats = stats
		}
		m, err := find(asked, hold)
		if err != nil {
			return nil, err
		}
		m.more = len(m.hits) > end
		m.hits = m.hits[min(o.offset, len(m.hits)):min(end, len(m.hits))]
		for err == nil {
			bytes, lacking := m.progress()
			if o.meter != nil {
				if err := o.meter(bytes); err != nil {
					return m, err
				}
			}
			if lacking == nil {
				return m, nil
			}
			err = f.fetch(ctx, m, lacking, asked.Projection)
		}
		// A copy was lost between the rounds. A new search either finds it or another,
		// or reports the shard as missing.
		if tries == maxTries || ctx.Err() != nil {
			return nil, err
		}
		// Or the page took longer than a shard keeps a replaced snapshot that is not held.
		hold = hold || errors.Is(err, shardapi.ErrExpired)
	}
}

// progress returns the size of the records that have come, and the keys of the others.
func (m *merged) progress() (bytes int, lacking []schema.Key) {
	for _, hit := range m.hits {
		if hit.Record == nil {
			lacking = append(lacking, hit.Key)
		} else {
			bytes += hit.Record.Size()
		}
	}
	return bytes, lacking
}

// fetch gives m's hits one batch of the lacking records from each shard.
func (f *Fanout) fetch(ctx context.Context, m *merged, lacking []schema.Key, projection *search.Projection) error {
	keys, batches := f.byShard(lacking), make([][]search.Stored, len(f.shards))
	errs := f.each(
		func(shard int) bool { return keys[shard] != nil },
		func(shard int) error {
			set, at := f.shards[shard], m.at[shard]
			call := rpc.Request{Name: set.name, Fetch: &shardapi.FetchRequest{Keys: keys[shard], Version: at.version, Projection: projection}}.Timed(ctx)
			o := set.call(ctx, at.rank, &call, nil)
			if o.err == nil {
				batches[shard] = o.reply.Records
			}
			return o.err
		})
	if err := f.roundError(ctx, errs); err != nil {
		return err
	}
	for i := range m.hits {
		hit := &m.hits[i]
		shard := f.Collection.ShardOf(hit.Key, len(f.shards))
		if hit.Record == nil && len(batches[shard]) > 0 {
			hit.Record, batches[shard] = &batches[shard][0], batches[shard][1:]
		}
	}
	return nil
}

func (m *merged) page(arena *shardapi.Arena) search.Page {
	hits := arena.Page(len(m.hits))
	for i, hit := range m.hits {
		hits[i] = search.Hit{Key: hit.Key, Score: hit.Score, Record: hit.Record, GroupSize: hit.GroupSize}
	}
	return search.Page{Coverage: m.Coverage, Hits: hits, More: m.more}
}
