package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/index/internal/follow"
)

// These implement follow.Sink. An index in OpenSearch is never stale or damaged: one that is lost is made anew, under a new lease.

func (w *writer) Len() int              { return int(w.records.Load()) }
func (w *writer) Loaded() bool          { return w.loaded.Load() }
func (w *writer) Stale() string         { return "" }
func (w *writer) DropDamaged() error    { return nil }
func (w *writer) CheckDiskSpace() error { return nil }

func (w *writer) MarkLoaded() error {
	w.loaded.Store(true)
	return nil
}

const (
	// tombstoneLife is how long OpenSearch remembers the version of a deleted document.
	tombstoneLife = 10 * time.Minute
	// A request takes at most requestTimeout, and is not sent more than trustedLease after a beat. So no write outlasts a tombstone.
	requestTimeout, trustedLease = 2 * time.Minute, time.Minute
	firstRetry, lastRetry        = 50 * time.Millisecond, time.Second
	recountInterval              = time.Minute
)

var errUnheard = errors.New("OpenSearch takes no write of the shard's lease")

// retry repeats a request until it succeeds or the lease ends. Meanwhile the follower is behind, and its position stays.
func (w *writer) retry(request func(ctx context.Context) error) error {
	defer w.trouble.Store(nil)
	for wait, logged := firstRetry, ""; ; wait = min(2*wait, lastRetry) {
		err, began := errUnheard, time.Now()
		if began.Sub(*w.heardAt.Load()) < trustedLease {
			ctx, cancel := context.WithTimeout(w.lease, requestTimeout)
			err = request(ctx)
			cancel()
		}
		// The wall clock also counts the time for which a whole machine slept.
		if time.Since(began.Round(0)) > tombstoneLife-trustedLease {
			w.doubtful.Store(true)
			w.end(errors.New("the node slept amid a write, so the shard will be compared with the table"))
		}
		switch {
		case w.lease.Err() != nil:
			return context.Cause(w.lease)
		case err == nil:
			return nil
		case errors.Is(err, errFenced):
			w.end(err)
		case hasStatus(err, http.StatusNotFound):
			w.pollSoon()
		case err.Error() != logged && wait == lastRetry:
			logged = err.Error()
			glog.Warningf("%v: %v; trying again", w.share, err)
		}
		w.trouble.Store(&err)
		pause(w.lease, wait)
	}
}

// refresh makes all that was written searchable.
func (w *writer) refresh(ctx context.Context) error {
	var done reply
	if err := w.Client.call(ctx, http.MethodPost, "/"+w.alias+"/_refresh", nil, &done); err != nil || done.Shards.Failed == 0 {
		return err
	}
	return done.lacking()
}

// searchOwn runs a search that must be whole.
func (w *writer) searchOwn(ctx context.Context, body object) (*reply, error) {
	replies, err := w.Client.searchAll(ctx, w.alias, body)
	if err != nil {
		return nil, err
	}
	return &replies[0], replies[0].lacking()
}

func (w *writer) own() clause { return oneOf(shardField, w.share.number()) }

// recount mends the number of records, which a request that arrived twice can put off.
func (w *writer) recount(ctx context.Context) error {
	counted, err := w.searchOwn(ctx, counting(w.own()))
	if err == nil {
		w.records.Store(int64(counted.Hits.Total.Value))
		w.recountAt = time.Now().Add(recountInterval)
	}
	return err
}

// lookupPage is how many documents a writer reads at once, and how many values it asks for.
const lookupPage = 10_000

// each visits the shard's documents that match, in key order, with one of their doc values.
func (w *writer) each(ctx context.Context, matches clause, field string, visit func(schema.Key, *hit)) error {
	body := object{
		"size": lookupPage, "query": allOf(w.own(), matches).dsl(), "sort": []string{keyField},
		"track_total_hits": false, "stored_fields": "_none_", "docvalue_fields": []string{field},
	}
	for {
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := w.searchOwn(limited, body)
		cancel()
		if err != nil {
			return err
		}
		for i := range page.Hits.Hits {
			h := &page.Hits.Hits[i]
			key, err := w.layout.keyOf(h)
			if err != nil {
				return err
			}
			visit(key, h)
			body["search_after"] = h.Sort
		}
		if len(page.Hits.Hits) < lookupPage {
			return nil
		}
	}
}

// KeysOfRows implements follow.Sink.
func (w *writer) KeysOfRows(ctx context.Context, rows []int64) (keys []schema.Key, _ error) {
	for some := range slices.Chunk(rows, lookupPage) {
		if err := w.each(ctx, oneOf(rowField, some...), stampField, func(key schema.Key, _ *hit) { keys = append(keys, key) }); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// Linked implements follow.Sink.
func (w *writer) Linked(ctx context.Context, links []schema.Link) (map[schema.Link][]schema.Key, error) {
	linked := map[schema.Link][]schema.Key{}
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(links))), lookupPage) {
		err := w.each(ctx, oneOf(linksField, some...), linksField, func(key schema.Key, h *hit) {
			for _, link := range h.Fields.Links {
				if _, wanted := slices.BinarySearch(some, schema.Link(link)); wanted {
					linked[schema.Link(link)] = append(linked[schema.Link(link)], key)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return linked, nil
}

// difference keeps the stamps of a scan of the table, and then reads those of the index.
type difference struct {
	*writer
	table  []stamped
	buffer []byte
}

type stamped struct {
	key   schema.Key
	stamp stamp
}

// Difference implements follow.Sink.
func (w *writer) Difference() follow.Difference { return &difference{writer: w} }

func (d *difference) See(record schema.Record) {
	var mark stamp
	d.buffer, mark = appendRecord(d.buffer[:0], d.Collection, record)
	d.table = append(d.table, stamped{record.Key, mark})
}

func (d *difference) Keys(ctx context.Context) (keys []schema.Key, _ error) {
	slices.SortFunc(d.table, func(a, b stamped) int { return a.key.Compare(b.key) })
	rest := d.table
	err := d.each(ctx, everything(), stampField, func(key schema.Key, h *hit) {
		same := false
		for ; len(rest) > 0 && rest[0].key.Compare(key) <= 0; rest = rest[1:] {
			if rest[0].key != key {
				keys = append(keys, rest[0].key)
			} else if rest[0].stamp == h.stamp() {
				same = true
			}
		}
		if !same {
			keys = append(keys, key)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot compare with the table: %w", err)
	}
	for _, left := range rest {
		keys = append(keys, left.key)
	}
	return keys, nil
}
