package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// A page of a scan has at most scanPage records. It ends early once it has scanBytes
// or has taken scanBatches, so that neither its memory nor its time grows with the texts.
const (
	scanPage    = 1000
	scanBytes   = 2 << 20
	scanBatches = 3
)

// A scan that has lost a copy gives the next this long to become fresh.
const (
	freshTries = 30
	freshPause = 100 * time.Millisecond
)

var errPageFull = errors.New("the page is full")

// scanner reads every page from one snapshot of each shard. Only if a copy is lost
// does another go on, from the last hit and its own snapshot.
type scanner struct {
	fanout    *Fanout
	selection shardapi.Selection
	partial   bool
	// at is nil until the first page has been read, and behind is that page's.
	at     []snapshot
	behind []int
}

// Scan implements search.Backend.
func (f *Fanout) Scan(wanted *search.ScanRequest) search.Scanner {
	selection := shardapi.Selection{Query: wanted.Query, Order: wanted.Order, Projection: wanted.Projection, Limit: scanPage}
	if f.scope.Visible(f.Collection).Has(schema.Text) {
		// Texts may be long, so pages start small and grow.
		selection.Limit = scanPage / 16
	}
	return &scanner{fanout: f, selection: selection, partial: wanted.Partial}
}

func (s *scanner) Next(ctx context.Context) (search.Page, error) {
	m, err := s.readFresh(ctx)
	if err != nil {
		return search.Page{}, err
	}
	if m.more {
		if s.at == nil {
			s.behind = m.Behind
		}
		last := m.hits[len(m.hits)-1]
		last.Record = nil
		s.at, s.partial = m.at, false
		s.selection.After, s.selection.Stats = &last, m.stats
		s.selection.Limit = min(scanPage, 4*len(m.hits))
	}
	return m.page(nil), nil
}

// Close has nothing to do: a shard lets go of a snapshot that is no longer asked for.
func (s *scanner) Close() {}

// readFresh takes no page from a shard that is behind, unless it was so on the first.
func (s *scanner) readFresh(ctx context.Context) (*merged, error) {
	for tries := 1; ; tries++ {
		m, err := s.read(ctx)
		if err != nil || s.at == nil {
			return m, err
		}
		at := slices.IndexFunc(m.Behind, func(shard int) bool { return !slices.Contains(s.behind, shard) })
		if at < 0 {
			return m, nil
		}
		if tries == freshTries {
			return nil, fmt.Errorf("shard %d lost the copy that the stream began on, and its others are behind", m.Behind[at])
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(freshPause):
		}
	}
}

func (s *scanner) read(ctx context.Context) (*merged, error) {
	f, batches := s.fanout, 0
	meter := func(bytes int) error {
		batches++
		if bytes >= scanBytes || batches >= scanBatches {
			return errPageFull
		}
		return nil
	}
	m, err := f.readPage(ctx, s.selection, pageOptions{partial: s.partial, meter: meter}, func(asked shardapi.Selection, _ bool) (*merged, error) {
		if s.at != nil {
			return f.mergeHits(ctx, f.askPinned(ctx, asked, s.at), &asked, s.partial)
		}
		return f.mergeHits(ctx, f.askAll(ctx, rpc.Request{Scan: &shardapi.ScanRequest{Selection: asked}}), &asked, s.partial)
	})
	if !errors.Is(err, errPageFull) {
		return m, err
	}
	// This leaves at least one hit: the first is the first of its shard, and so came with its record.
	if lacking := slices.IndexFunc(m.hits, func(hit shardapi.Hit) bool { return hit.Record == nil }); lacking >= 0 {
		m.hits, m.more = m.hits[:lacking], true
	}
	return m, nil
}
