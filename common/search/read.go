package search

import (
	"cmp"
	"context"

	"bole/common/schema"
)

// Page is a stretch of a search's hits, with their records.
type Page struct {
	*Result
	// More says that hits follow the page's last.
	More bool
}

const maxTries = 3

// ReadPage searches, skips offset hits, and fetches the records of the next
// request.Limit.
func ReadPage(ctx context.Context, searcher Searcher, request Request, offset int) (Page, error) {
	limit := request.Limit
	if limit > 0 {
		request.Limit = offset + limit + 1
	}
	if offset == 0 {
		request.Eager = limit
	}
	for tries := 1; ; tries++ {
		result, err := searcher.Search(ctx, &request)
		if err != nil {
			return Page{}, err
		}
		page := Page{Result: result, More: len(result.Hits) > offset+limit}
		page.Hits = page.Hits[min(offset, len(page.Hits)):min(offset+limit, len(page.Hits))]
		err = FetchMissing(ctx, searcher, page.Hits, page.At)
		// A copy was lost between the two steps. A new search either finds it or
		// another, or reports the shard as missing.
		if err == nil || tries == maxTries || ctx.Err() != nil {
			return page, err
		}
	}
}

// FetchMissing fetches the records that hits lack, from the snapshots that found them.
func FetchMissing(ctx context.Context, searcher Searcher, hits []Hit, at Versions) error {
	fetch := FetchRequest{At: at}
	for _, hit := range hits {
		if hit.Record == nil {
			fetch.Keys = append(fetch.Keys, hit.Key)
		}
	}
	if fetch.Keys == nil {
		return nil
	}
	records, err := searcher.Fetch(ctx, &fetch)
	if err != nil {
		return err
	}
	for i := range hits {
		if hit := &hits[i]; hit.Record == nil {
			hit.Record, records = &records[0], records[1:]
		}
	}
	return nil
}

// A page of a Stream has at most streamPage records, and about streamBytes.
const (
	streamPage  = 1000
	streamBytes = 8 << 20
)

// Stream reads every hit of a search, page by page, from one snapshot of each
// shard. So no record is repeated or skipped, whatever is written meanwhile. Only
// if a copy is lost does another go on, from the last hit and its own snapshot.
type Stream struct {
	searcher Searcher
	request  Request
}

// NewStream prepares to read the hits of request, whose Limit it ignores.
func NewStream(collection *schema.Collection, searcher Searcher, request Request) *Stream {
	if request.Limit, request.Hold = streamPage, true; collection.Has(schema.Text) {
		request.Limit = streamBytes / schema.MaxTextBytes
	}
	return &Stream{searcher: searcher, request: request}
}

// Next must not be called after a page without More. The first page may be empty,
// and only it can report missing shards: to lose one later is an error.
func (s *Stream) Next(ctx context.Context) (Page, error) {
	page, err := ReadPage(ctx, s.searcher, s.request, 0)
	if err != nil || !page.More {
		return page, err
	}
	last, bytes := page.Hits[len(page.Hits)-1], 1
	for _, hit := range page.Hits {
		bytes += len(hit.Record.JSON)
	}
	last.Record = nil
	s.request.After, s.request.At, s.request.Partial = &last, page.At, false
	s.request.Stats = cmp.Or(s.request.Stats, page.Stats)
	s.request.Limit = max(1, min(streamPage, 4*s.request.Limit, int(streamBytes*int64(len(page.Hits))/int64(bytes))))
	return page, nil
}
