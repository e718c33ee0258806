package opensearch

import (
	"context"
	"encoding/json"
	"errors"

	"bole/common/search"
)

// A page of a scan has at most scanPage records, and ends early once it has scanBytes.
const scanPage, scanBytes = 1000, 2 << 20

var errPageFull = errors.New("the page is full")

// scanner reads every page from one point in time. A scan that fits one page needs none.
type scanner struct {
	backend
	wanted search.ScanRequest
	// selection is nil until the first page has been read.
	selection *selection
	after     []json.RawMessage
	size      int
}

// Scan implements search.Backend.
func (b backend) Scan(wanted *search.ScanRequest) search.Scanner {
	return &scanner{backend: b, wanted: *wanted, size: scanPage}
}

func (s *scanner) Next(ctx context.Context) (search.Page, error) {
	if s.selection == nil {
		return s.first(ctx)
	}
	return s.read(ctx)
}

func (s *scanner) Close() {
	if s.selection != nil {
		s.selection.unpin(context.Background())
	}
}

func (s *scanner) first(ctx context.Context) (search.Page, error) {
	r, err := s.open(ctx, s.wanted.Partial)
	if err != nil {
		return search.Page{}, err
	}
	selection, err := r.selectHits(ctx, &s.wanted.Query, s.wanted.Order, nil, true)
	if err != nil {
		return search.Page{}, err
	}
	s.selection = selection
	if page, err := s.read(ctx); !page.More && !errors.Is(err, errChanged) {
		return page, err
	}
	if err := r.pin(ctx); err != nil {
		return search.Page{}, err
	}
	s.after = nil
	page, err := s.read(ctx)
	r.partial = false
	return page, err
}

func (s *scanner) read(ctx context.Context) (page search.Page, _ error) {
	body := s.selection.page(s.size+1, s.after, recordField)
	body["track_total_hits"] = false
	replies, err := s.selection.search(ctx, body)
	if err != nil {
		return page, err
	}
	found := replies[0].Hits.Hits
	page.Hits, err = s.selection.read(ctx, found[:min(s.size, len(found))], s.wanted.Projection, func(bytes int) error {
		if bytes >= scanBytes {
			return errPageFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return search.Page{}, err
	}
	page.Coverage, page.More = s.selection.Coverage, len(page.Hits) < len(found)
	if page.More {
		s.after, s.size = found[len(page.Hits)-1].Sort, min(scanPage, 4*len(page.Hits))
	}
	return page, nil
}
