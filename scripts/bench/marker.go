package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"bole/common/status"
	"bole/common/testkit/proctest"
)

// minPause is between two searches for a marker. The pause grows to a tenth of
// the wait, so that nodes that lag are not slowed further by being asked.
const minPause = 5 * time.Millisecond

func markerClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
}

// marker is a tag that one row alone has.
type marker struct {
	key       uint64
	tag       string
	committed time.Time
}

// newMarker also returns the row's tags with the marker among them.
func newMarker(key uint64, tags string) (marker, string) {
	m := marker{key: key, tag: "marker" + rand.Text()[:12], committed: time.Now()}
	return m, m.tag + "|" + tags
}

// await returns the time from a marker's commit to the first reply that counts
// it, from a node that does not hold its row.
func (b *bench) await(ctx context.Context, m marker) (time.Duration, error) {
	return b.awaitTotal(ctx, b.cluster.URL(int(m.key+1)%nodes, searchPath+"?limit=0&filter="+url.QueryEscape("keywords = '"+m.tag+"'")), 1, m.committed)
}

// awaitTotal returns the time from a commit until a search counts so many records.
func (b *bench) awaitTotal(ctx context.Context, address string, records int, committed time.Time) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	for err == nil {
		time.Sleep(max(minPause, time.Since(committed)/10))
		var total int
		total, err = b.total(request)
		if err == nil && total >= records {
			return time.Since(committed), nil
		}
	}
	return 0, fmt.Errorf("waiting for a change to show at %s: %w", address, err)
}

// percentiles describes the delays of some markers, and sorts them.
func percentiles(delays []time.Duration) string {
	slices.Sort(delays)
	ms := func(index int) float64 { return delays[index].Seconds() * 1000 }
	return fmt.Sprintf("p50 %.0f ms, p99 %.0f ms, maximum %.0f ms, of %d markers", ms(len(delays)/2), ms(len(delays)*99/100), ms(len(delays)-1), len(delays))
}

func (b *bench) total(request *http.Request) (int, error) {
	reply, err := b.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, err
	}
	if reply.StatusCode == http.StatusGatewayTimeout {
		return 0, nil // A search that times out has shown nothing, and the wait goes on.
	}
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("status %d: %s", reply.StatusCode, body)
	}
	var got answer
	err = json.Unmarshal(body, &got)
	return got.Total, err
}

// catchUp returns once every shard has applied what was committed before the
// call. It marks one row of each shard, and then gives those their tags back.
func (b *bench) catchUp(ctx context.Context) error {
	quoted := b.db.Quote(usersTable)
	for shard := range nodes {
		var key uint64
		var tags string
		if err := b.db.SQL().QueryRowContext(ctx, "SELECT uid, COALESCE(keywords, '') FROM "+quoted+" WHERE uid % ? = ? LIMIT 1",
			nodes, shard).Scan(&key, &tags); err != nil {
			return fmt.Errorf("finding a row of shard %d: %w", shard, err)
		}
		m, marked := newMarker(key, tags)
		if _, _, err := commit(ctx, b.db.SQL(), setTags(quoted, []uint64{key}, []string{marked})); err != nil {
			return err
		}
		if _, err := b.await(ctx, m); err != nil {
			return err
		}
		if _, _, err := commit(ctx, b.db.SQL(), setTags(quoted, []uint64{key}, []string{tags})); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	for {
		time.Sleep(100 * time.Millisecond)
		shards, err := b.shards(ctx)
		if err != nil || !slices.ContainsFunc(shards, func(s status.Shard) bool { return s.State != status.Ready }) {
			return err
		}
	}
}

func (b *bench) shards(ctx context.Context) ([]status.Shard, error) {
	var reply status.Cluster
	err := proctest.GetJSON(ctx, b.cluster.URL(0, "/v1/cluster"), &reply)
	return reply.Shards, err
}
