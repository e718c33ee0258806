package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	heavyClients = 20
	// ordinaryPause spaces the ordinary searches, so that they meet the heavy ones at any stage.
	ordinaryPause = 5 * time.Millisecond
	// ordinaryBound is the median that ordinary searches must stay under.
	ordinaryBound = 50 * time.Millisecond
)

// heavyKind makes the bodies of one kind of heavy search. They vary, so that no cached list serves them.
type heavyKind struct {
	name string
	body func() map[string]any
}

func heavyKinds() []heavyKind {
	many := func(count int, between string, item func() string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, between)
	}
	return []heavyKind{
		{"512 like conditions", func() map[string]any {
			return map[string]any{"filter": many(512, " or ", func() string { return fmt.Sprintf("keywords like '%%%d_%%'", rand.Int32()) })}
		}},
		{"256 prefixes, match=any", func() map[string]any {
			return map[string]any{"match": "any", "q": many(256, " ", func() string { return fmt.Sprintf("%c%c*", 'a'+rand.IntN(26), 'a'+rand.IntN(26)) })}
		}},
		{"1,000 tag counts of nearly all", func() map[string]any {
			return map[string]any{"filter": fmt.Sprint("uid > ", rand.IntN(1000)), "facets": "keywords", "facet_limit": 1000}
		}},
		{"1,000 sorted hits from 9,000 on", func() map[string]any {
			return map[string]any{"sort": "city:asc,degree:desc", "offset": 9000, "limit": 1000}
		}},
	}
}

// heavy measures ordinary searches, one at a time, beside each kind of heavy one.
func (b *bench) heavy(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "\nBeside heavy searches: %s, one at a time, beside %d clients, %v a line\n", b.classes[0].name, heavyClients, b.spell)
	fmt.Fprintln(out, "heavy searches\tanswered\ttimed out\tordinary searches\tp50 ms\tp99 ms\tp50 under", ordinaryBound)
	for _, kind := range append([]heavyKind{{name: "none"}}, heavyKinds()...) {
		progress("heavy: " + kind.name)
		if err := b.beside(ctx, kind, out); err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
	}
	return nil
}

func (b *bench) beside(ctx context.Context, kind heavyKind, out io.Writer) error {
	period, cancel := context.WithTimeout(ctx, burstWarmUp+b.spell)
	defer cancel()
	group, period := errgroup.WithContext(period)
	var answered, timedOut atomic.Int64
	for client := 0; client < heavyClients && kind.body != nil; client++ {
		group.Go(func() error {
			for {
				status, err := b.post(period, client%nodes, kind.body())
				switch {
				case period.Err() != nil:
					return nil //nolint:nilerr // The end of the period cancels the search.
				case err != nil:
					return err
				case status == http.StatusOK:
					answered.Add(1)
				case status == http.StatusGatewayTimeout:
					timedOut.Add(1)
				default:
					return fmt.Errorf("a heavy search got status %d", status)
				}
			}
		})
	}
	var latencies []time.Duration
	group.Go(func() (err error) {
		time.Sleep(burstWarmUp)
		latencies, err = b.ordinary(ctx, time.Now().Add(b.spell))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	slices.Sort(latencies)
	p50, p99 := latencies[len(latencies)/2], latencies[len(latencies)*99/100]
	fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%.1f\t%.1f\t%t\n", kind.name, answered.Load(), timedOut.Load(), len(latencies), p50.Seconds()*1000, p99.Seconds()*1000, p50 < ordinaryBound)
	return nil
}

// ordinary asks the nodes in turn, at least once, until a time.
func (b *bench) ordinary(ctx context.Context, until time.Time) (latencies []time.Duration, _ error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	l, conns := b.classes[0].load, make([]connection, nodes)
	for i := range conns {
		conn, err := l.connect(ctx, i)
		if err != nil {
			return nil, err
		}
		conns[i] = conn
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	for i := 0; i == 0 || time.Now().Before(until); i++ {
		sent := time.Now()
		if _, err := conns[i%nodes].exchange(l.requests[i%len(l.requests)], io.Discard); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(sent))
		time.Sleep(ordinaryPause)
	}
	return latencies, nil
}

// post sends a search in a body, and reads the whole reply.
func (b *bench) post(ctx context.Context, node int, search map[string]any) (status int, _ error) {
	body, err := json.Marshal(search)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.cluster.URL(node, searchPath), strings.NewReader(string(body)))
	if err != nil {
		return 0, err
	}
	reply, err := b.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode, err
}
