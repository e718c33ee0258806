// Package logs searches a store of logs, alone or with the other nodes, and keeps the store in order.
package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"bole/common/logsearch"
	"bole/common/schema"
	"bole/index/logs/internal/ingest"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// Options says which store.
type Options struct {
	// Address is a folder or s3://bucket/prefix/. Endpoint is the URL of an S3 server other than Amazon's, or empty.
	Address, Endpoint string
	Settings          logsearch.Settings
}

// Logs is a logsearch.Service. It is safe for concurrent use.
type Logs struct {
	store    *store.Store
	scanner  scan.Scanner
	settings atomic.Pointer[logsearch.Settings]
	// peers has the cluster's nodes in their order, with nil for this one.
	peers func() []Peer
	// agreed has an agreement for each peer's number, and touched each streamDay that was pushed to since it was tidied.
	agreed, touched sync.Map
	configured      chan struct{}
	// pushing has an element for each push that is being stored.
	pushing chan struct{}
	// life ends the downloads, of which running has an element for each.
	life      context.Context
	end       context.CancelFunc
	downloads sync.WaitGroup
	running   chan struct{}
}

// These are what the commands use of the inner packages.
type (
	Adder   = ingest.Adder
	Counts  = ingest.Counts
	Verdict = store.Verdict
)

// Open touches nothing. The caller must Close the result.
func Open(o Options) (*Logs, error) {
	s, err := store.Open(o.Address, o.Endpoint)
	if err != nil {
		return nil, err
	}
	l := &Logs{store: s, peers: func() []Peer { return []Peer{nil} }, configured: make(chan struct{}, 1), running: make(chan struct{}, maxRunning)}
	l.pushing, l.scanner.Gap = make(chan struct{}, maxPushes), s.Files.Gap()
	l.settings.Store(&o.Settings)
	l.life, l.end = context.WithCancel(context.Background())
	return l, nil
}

// Close ends the downloads that are running.
func (l *Logs) Close() {
	l.end()
	l.downloads.Wait()
	l.store.Close()
}

// Configure replaces the settings.
func (l *Logs) Configure(settings logsearch.Settings) {
	l.settings.Store(&settings)
	select {
	case l.configured <- struct{}{}:
	default:
	}
}

// Exists reports whether the store has a stream. One that does not answer may have, so a node can start during its outage.
func (l *Logs) Exists(ctx context.Context) bool {
	names, err := l.store.Streams(ctx)
	return len(names) > 0 || err != nil
}

func checkName(stream string) error {
	if !schema.IsCollectionName(stream) {
		return logsearch.Refuse(logsearch.Invalid, "bad_parameter", "%.80q cannot name a stream; use up to 64 letters, digits, _ and -", stream)
	}
	return nil
}

// failure returns an error of the store as a client is told of it.
func (l *Logs) failure(ctx context.Context, err error) error {
	switch _, refused := errors.AsType[*logsearch.Refusal](err); {
	case err == nil || refused:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return logsearch.Refuse(logsearch.DiskFull, "disk_full", "the disk of the log store %s is full", l.store.Files)
	}
	return logsearch.Refuse(logsearch.Unavailable, "log_store_unavailable", "the log store %s: %v", l.store.Files, err)
}

// days returns those of a stream, which must have some.
func (l *Logs) days(ctx context.Context, stream string) ([]string, error) {
	if err := checkName(stream); err != nil {
		return nil, err
	}
	if _, err := l.store.ID(ctx, ""); err != nil {
		return nil, l.failure(ctx, err)
	}
	days, err := l.store.Days(ctx, stream)
	if err != nil || days != nil {
		return days, l.failure(ctx, err)
	}
	return nil, logsearch.Refuse(logsearch.NotFound, "unknown_stream", "the log store %s has no stream %q; bole logs list shows those that it has", l.store.Files, stream)
}

// parallelDays is how many are opened at once.
const parallelDays = 8

// eachDay calls use with each day, at once and perhaps again. It returns an error for each.
func (l *Logs) eachDay(ctx context.Context, stream string, days []string, use func(int, *store.Day) error) []error {
	errs := make([]error, len(days))
	var group errgroup.Group
	group.SetLimit(parallelDays)
	for i, day := range days {
		group.Go(func() error {
			defer scan.Recover(&errs[i])
			errs[i] = l.store.WithDay(ctx, stream, day, func(d *store.Day) error { return use(i, d) })
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// Streams implements logsearch.Service.
func (l *Logs) Streams(ctx context.Context, sizes bool) ([]logsearch.Stream, error) {
	if _, err := l.agree(ctx, ""); err != nil {
		return nil, err
	}
	names, err := l.store.Streams(ctx)
	if err != nil {
		return nil, l.failure(ctx, err)
	}
	streams := []logsearch.Stream{}
	for _, name := range names {
		days, err := l.store.Days(ctx, name)
		if err != nil {
			return nil, l.failure(ctx, err)
		} else if days == nil {
			continue
		}
		stream := logsearch.Stream{Name: name, FirstDay: days[0], LastDay: days[len(days)-1]}
		if sizes {
			l.measure(ctx, &stream, days)
		}
		streams = append(streams, stream)
	}
	return streams, ctx.Err()
}

func (l *Logs) measure(ctx context.Context, stream *logsearch.Stream, days []string) {
	sizes := make([]store.Size, len(days))
	errs := l.eachDay(ctx, stream.Name, days, func(i int, d *store.Day) (err error) {
		sizes[i], err = d.Size(ctx)
		return err
	})
	for i, size := range sizes {
		if errs[i] != nil {
			stream.Missing = append(stream.Missing, logsearch.MissingDay{Day: days[i], Error: errs[i].Error()})
			continue
		}
		stream.Entries, stream.Bytes, stream.StoredBytes = stream.Entries+size.Entries, stream.Bytes+size.Bytes, stream.StoredBytes+size.Stored
	}
}

func (l *Logs) target(stream string) ingest.Target {
	settings := l.settings.Load()
	return ingest.Target{Store: l.store, Stream: stream, Zone: settings.Zone, Layout: settings.Streams[stream].TimeLayout}
}

// NewAdder returns what adds files to a stream.
func (l *Logs) NewAdder(stream string) (*Adder, error) {
	if err := checkName(stream); err != nil {
		return nil, err
	}
	return &Adder{Target: l.target(stream)}, nil
}

// maxPushes are stored at once, since a small body can unpack to a large one.
const maxPushes = 8

// Push implements logsearch.Service.
func (l *Logs) Push(ctx context.Context, push *logsearch.Push) (logsearch.Added, error) {
	if err := checkName(push.Stream); err != nil {
		return logsearch.Added{}, err
	}
	// A stream that is split over two stores could be searched on neither.
	if _, err := l.agree(ctx, push.Stream); err != nil {
		return logsearch.Added{}, err
	}
	select {
	case l.pushing <- struct{}{}:
		defer func() { <-l.pushing }()
	case <-ctx.Done():
		return logsearch.Added{}, ctx.Err()
	}
	target := l.target(push.Stream)
	added, days, err := target.Push(ctx, push)
	for _, day := range days {
		l.touched.Store(streamDay{push.Stream, day}, true)
	}
	return added, l.failure(ctx, err)
}

// Verify reads every part of a stream, or with no name of all, and makes damaged indexes again.
func (l *Logs) Verify(ctx context.Context, stream string, report func(Verdict)) (err error) {
	streams := []string{stream}
	if stream != "" {
		_, err = l.days(ctx, stream)
	} else if _, err = l.store.ID(ctx, ""); err == nil {
		streams, err = l.store.Streams(ctx)
	}
	if err != nil {
		return l.failure(ctx, err)
	}
	for _, stream := range streams {
		days, err := l.store.Days(ctx, stream)
		for i := 0; i < len(days) && err == nil; i++ {
			var verdicts []Verdict
			verdicts, err = l.store.Verify(ctx, stream, days[i])
			for _, v := range verdicts {
				report(v)
			}
		}
		if target := l.target(stream); err == nil {
			err = target.VerifyLedger(ctx, report)
		}
		if err != nil {
			return l.failure(ctx, err)
		}
	}
	return nil
}

// Drop removes a stream's days that are before one, and returns those that it has removed.
func (l *Logs) Drop(ctx context.Context, stream, before string) ([]string, error) {
	if !store.IsDay(before) {
		return nil, fmt.Errorf("%q is not a day; write one such as 2026-03-01", before)
	}
	days, err := l.days(ctx, stream)
	count, _ := slices.BinarySearch(days, before)
	for i, day := range days[:count] {
		if err := l.store.Drop(ctx, stream, day); err != nil {
			return days[:i], l.failure(ctx, err)
		}
	}
	return days[:count], err
}
