package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bole/common/schema"
)

// Page is a stretch of a search's hits, with their records.
type Page struct {
	*Result
	// More says that hits follow the page's last.
	More bool
}

// Meter is told how many bytes a page's records take, each time that more have come.
// Its error ends the reading.
type Meter func(bytes int) error

const maxTries = 3

// ReadPage searches, skips offset hits, and fetches the records of the next
// request.Limit.
func ReadPage(ctx context.Context, searcher Searcher, request Request, offset int) (Page, error) {
	return ReadMetered(ctx, searcher, request, offset, func(int) error { return nil })
}

// ReadMetered is ReadPage for a caller that bounds its memory.
func ReadMetered(ctx context.Context, searcher Searcher, request Request, offset int, meter Meter) (Page, error) {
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
		for more := true; more && err == nil; {
			if err := meter(page.Size()); err != nil {
				return page, err
			}
			more, err = fetchSome(ctx, searcher, page.Hits, FetchRequest{At: page.At, Projection: request.Projection})
		}
		// A copy was lost between the two steps. A new search either finds it or
		// another, or reports the shard as missing.
		if err == nil || tries == maxTries || ctx.Err() != nil {
			return page, err
		}
		// Or the page took longer than a replaced snapshot is kept unasked.
		request.Hold = request.Hold || errors.Is(err, ErrExpired)
	}
}

// Size returns about how many bytes the page's records take.
func (p Page) Size() (bytes int) {
	for i := range p.Hits {
		if record := p.Hits[i].Record; record != nil {
			bytes += record.Size()
		}
	}
	return bytes
}

// fetchSome fetches a batch of the records that hits lack, and reports whether they lacked any.
func fetchSome(ctx context.Context, searcher Searcher, hits []Hit, fetch FetchRequest) (bool, error) {
	for _, hit := range hits {
		if hit.Record == nil {
			fetch.Keys = append(fetch.Keys, hit.Key)
		}
	}
	if fetch.Keys == nil {
		return false, nil
	}
	records, err := searcher.Fetch(ctx, &fetch)
	if err != nil {
		return false, err
	}
	for i := range hits {
		if hit := &hits[i]; hit.Record == nil && len(records) > 0 {
			if records[0].JSON != nil {
				hit.Record = &records[0]
			}
			records = records[1:]
		}
	}
	return true, nil
}

// A page of a Stream has at most streamPage records. It ends early once it has streamBytes
// or has taken streamBatches, so that neither its memory nor its time grows with the texts.
const (
	streamPage    = 1000
	streamBytes   = 2 << 20
	streamBatches = 3
)

// A stream that has lost a copy gives the next this long to become fresh.
const (
	freshTries = 30
	freshPause = 100 * time.Millisecond
)

var errPageFull = errors.New("the page is full")

// Stream reads every hit of a search, page by page, from one snapshot of each
// shard. So no record is repeated or skipped, whatever is written meanwhile. Only
// if a copy is lost does another go on, from the last hit and its own snapshot.
type Stream struct {
	searcher Searcher
	request  Request
	// behind is that of the first page.
	behind []int
}

// NewStream prepares to read the hits of request, whose Limit it ignores.
func NewStream(collection *schema.Collection, searcher Searcher, request Request) *Stream {
	if request.Limit, request.Hold = streamPage, true; collection.Has(schema.Text) {
		request.Limit = streamPage / 16
	}
	return &Stream{searcher: searcher, request: request}
}

// Next must not be called after a page without More. The first page may be empty.
// Only it can report shards that are missing or behind: for one to become so later is an error.
func (s *Stream) Next(ctx context.Context) (Page, error) {
	page, err := s.readFresh(ctx)
	if err != nil || !page.More {
		return page, err
	}
	if s.request.After == nil {
		s.behind = page.Behind
	}
	last := page.Hits[len(page.Hits)-1]
	last.Record = nil
	s.request.After, s.request.At, s.request.Partial = &last, page.At, false
	s.request.Stats = cmp.Or(s.request.Stats, page.Stats)
	s.request.Limit = min(streamPage, 4*len(page.Hits))
	return page, nil
}

func (s *Stream) readFresh(ctx context.Context) (Page, error) {
	for tries := 1; ; tries++ {
		page, err := s.read(ctx)
		if err != nil || s.request.After == nil {
			return page, err
		}
		at := slices.IndexFunc(page.Behind, func(shard int) bool { return !slices.Contains(s.behind, shard) })
		if at < 0 {
			return page, nil
		}
		if tries == freshTries {
			return Page{}, fmt.Errorf("shard %d lost the copy that the stream began on, and its others are behind", page.Behind[at])
		}
		select {
		case <-ctx.Done():
			return Page{}, ctx.Err()
		case <-time.After(freshPause):
		}
	}
}

func (s *Stream) read(ctx context.Context) (Page, error) {
	batches := 0
	page, err := ReadMetered(ctx, s.searcher, s.request, 0, func(bytes int) error {
		batches++
		if bytes >= streamBytes || batches >= streamBatches {
			return errPageFull
		}
		return nil
	})
	if !errors.Is(err, errPageFull) {
		return page, err
	}
	// The first hit is the first of its shard, and so came with its record.
	if lacking := slices.IndexFunc(page.Hits, func(hit Hit) bool { return hit.Record == nil }); lacking >= 0 {
		page.Hits, page.More = page.Hits[:lacking], true
	}
	return page, nil
}
