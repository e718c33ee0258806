package logs

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/common/logsearch"
	"bole/index/logs/internal/match"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// cursor is the last hit of a page. Now is that of the first page, so that a range such as now-1h stays put.
type cursor struct {
	Day    string    `json:"d"`
	Key    store.Key `json:"k"`
	Search uint64    `json:"s"`
	Now    int64     `json:"n"`
}

func readCursor(r *logsearch.Request) (c cursor, _ error) {
	search := xxhash.Sum64(fmt.Appendf(nil, "%q %t", r.Selection, r.Ascending))
	if r.Cursor == "" {
		return cursor{Search: search, Now: time.Now().UnixNano()}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err != nil || json.Unmarshal(text, &c) != nil || !store.IsDay(c.Day) {
		return c, logsearch.Refuse(logsearch.Invalid, "bad_cursor", "the cursor is not one that a search of logs gave; pass next_cursor as it came")
	} else if c.Search != search {
		return c, logsearch.Refuse(logsearch.Invalid, "bad_cursor", "the cursor is that of another search; keep q, regex, filter, from, to and sort the same on every page")
	}
	return c, nil
}

// At most widest days are searched at once, and only as many as give about hitsAtOnce.
const widest, hitsAtOnce = 16, 4000

// Search implements logsearch.Service.
func (l *Logs) Search(ctx context.Context, r *logsearch.Request) (*logsearch.Result, error) {
	at, err := readCursor(r)
	if err != nil {
		return nil, err
	}
	if slices.Contains(r.Facets, match.TimeField) {
		return nil, logsearch.Refuse(logsearch.Invalid, "bad_parameter", "facets: %s cannot be counted; the reply's days has the count of each day", match.TimeField)
	}
	s, err := l.selection(r.Selection, time.Unix(0, at.Now))
	if err != nil {
		return nil, err
	}
	nodes, err := l.agree(ctx, r.Stream)
	if err != nil {
		return nil, err
	}
	days, listed, err := l.daysOf(ctx, s)
	if err != nil {
		return nil, err
	}
	if !r.Ascending {
		slices.Reverse(days)
	}
	m := newMerger(r, s, at)
	if !r.Count {
		days = slices.DeleteFunc(days, m.passed)
	}
	if err := l.gather(ctx, nodes, days, m); err != nil {
		return nil, err
	}
	if !listed && !m.exists && len(m.result.Missing) == 0 {
		if _, err := l.days(ctx, r.Stream); err != nil {
			return nil, err
		}
	}
	return m.finish()
}

// gather has some days searched ahead, and merges their outcomes in order.
func (l *Logs) gather(ctx context.Context, nodes *sharing, days []string, m *merger) error {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, started := make([]chan *outcome, len(days)), 0
	for i, day := range days {
		ahead := min(max(hitsAtOnce/max(m.room(), 1), 2), widest)
		if !m.Count {
			// The first day may well fill the page.
			ahead = min(ahead, 2*i+1)
		}
		for ; started < min(i+ahead, len(days)); started++ {
			t, done := m.task(nodes.store, days[started]), make(chan *outcome, 1)
			outcomes[started] = done
			working.Go(func() { done <- l.dispatch(ctx, nodes, t) })
		}
		o := <-outcomes[i]
		if err := ctx.Err(); err != nil {
			return err
		}
		if o.Error != "" && !l.needs(m.selection, day) {
			continue
		}
		if err := m.take(day, o); err != nil {
			return err
		}
		if !m.Count && m.room() == 0 {
			m.more = m.more || i+1 < len(days)
			break
		}
	}
	return nil
}

// merger makes a Result of the days' outcomes.
type merger struct {
	*logsearch.Request
	selection *selection
	// start is the request's cursor, and next that of the last hit.
	start, next  cursor
	result       logsearch.Result
	exists, more bool
	total        int
	facets       []map[string]int
	facetBytes   int
}

func newMerger(r *logsearch.Request, s *selection, start cursor) *merger {
	m := &merger{Request: r, selection: s, start: start, next: start, result: logsearch.Result{Hits: []logsearch.Entry{}, Missing: []logsearch.MissingDay{}}}
	if r.Count {
		m.result.Days = []logsearch.Day{}
		for range r.Facets {
			m.facets = append(m.facets, map[string]int{})
		}
	}
	return m
}

// passed reports whether earlier pages had all of a day.
func (m *merger) passed(day string) bool {
	return m.start.Day != "" && day != m.start.Day && day < m.start.Day == m.Ascending
}

// room is how many more hits are wanted. A search that counts reads every day anyway, so it wants one
// past the page, and then never gives a cursor that leads nowhere.
func (m *merger) room() int {
	room := m.Limit - len(m.result.Hits)
	if m.Count && m.Limit > 0 && !m.more {
		room++
	}
	return room
}

func (m *merger) task(id, day string) *task {
	t := &task{Store: id, Selection: m.selection, Day: day, Descending: !m.Ascending, Count: m.Count, Highlight: m.Highlight}
	if !m.passed(day) {
		t.Limit = m.room()
	}
	if day == m.start.Day {
		t.After = &m.start.Key
	}
	if m.Count && len(m.Facets) > 0 {
		t.Facets = m.Facets
	}
	return t
}

func (m *merger) take(day string, o *outcome) error {
	if o.Refusal != nil {
		return o.Refusal
	} else if o.Error != "" {
		m.result.Missing = append(m.result.Missing, logsearch.MissingDay{Day: day, Error: o.Error})
		return nil
	}
	taken := min(len(o.Hits), m.Limit-len(m.result.Hits))
	if taken > 0 {
		m.result.Hits, m.next.Day, m.next.Key = append(m.result.Hits, o.Hits[:taken]...), day, o.Keys[taken-1]
	}
	m.exists, m.more = m.exists || o.Exists, m.more || taken < len(o.Hits) || !m.Count && o.More
	if m.Count && o.Total > 0 {
		m.total, m.result.Days = m.total+o.Total, append(m.result.Days, logsearch.Day{Day: day, Count: o.Total})
	}
	for i, counts := range o.Facets {
		for value, count := range counts {
			if m.facets[i][value] == 0 {
				value, m.facetBytes = strings.Clone(value), m.facetBytes+len(value)+scan.PerValue
			}
			m.facets[i][value] += count
		}
		if m.facetBytes > scan.MaxFacetBytes {
			return scan.TooManyValues(m.Facets[i])
		}
	}
	return nil
}

func (m *merger) finish() (*logsearch.Result, error) {
	r := &m.result
	if !m.Ascending {
		slices.Reverse(r.Days)
		slices.Reverse(r.Missing)
	}
	if len(r.Missing) > 0 && !m.Partial {
		return nil, logsearch.Unreadable(r.Missing...)
	}
	if m.more && len(r.Hits) > 0 {
		text, _ := json.Marshal(m.next)
		r.NextCursor = base64.RawURLEncoding.EncodeToString(text)
	}
	if !m.Count {
		return r, nil
	}
	r.Total, r.Facets = &m.total, map[string][]logsearch.Count{}
	for i, facet := range m.facets {
		counts := make([]logsearch.Count, 0, len(facet))
		for value, count := range facet {
			counts = append(counts, logsearch.Count{Value: value, Count: count})
		}
		slices.SortFunc(counts, func(a, b logsearch.Count) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Value, b.Value)) })
		r.Facets[m.Facets[i]] = counts[:min(len(counts), m.FacetLimit)]
	}
	return r, nil
}
