package logs

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/bytedance/sonic"
	"golang.org/x/sync/errgroup"

	"bole/common/logsearch"
	"bole/common/timeslice"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// Peer is another node.
type Peer interface {
	// Ask returns what its Answer gives.
	Ask(ctx context.Context, call json.RawMessage) (json.RawMessage, error)
	// Avoided reports whether it failed lately.
	Avoided() bool
}

// Join makes this a node of a cluster, before its first search. peers has the nodes in their order, with nil for this one.
func (l *Logs) Join(peers func() []Peer, scheduler *timeslice.Scheduler) {
	l.peers, l.scanner.Scheduler = peers, scheduler
}

// task is the search of one day. Without a Day it only asks whether the node sees the same store.
type task struct {
	Store      string     `json:"store"`
	Selection  *selection `json:"selection"`
	Day        string     `json:"day,omitempty"`
	Limit      int        `json:"limit,omitempty"`
	After      *store.Key `json:"after,omitempty"`
	Descending bool       `json:"descending,omitempty"`
	Count      bool       `json:"count,omitempty"`
	Facets     []string   `json:"facets,omitempty"`
	Highlight  bool       `json:"highlight,omitempty"`
}

// outcome answers a task.
type outcome struct {
	// Foreign says that the node has another store, and Rival that the stream is in that one.
	Foreign bool `json:"foreign,omitempty"`
	Rival   bool `json:"rival,omitempty"`
	// Error is why the day cannot be read. Refusal is a fault of the search, which no other node would mend.
	Error   string             `json:"error,omitempty"`
	Refusal *logsearch.Refusal `json:"refusal,omitempty"`

	Exists bool              `json:"exists,omitempty"`
	Total  int               `json:"total,omitempty"`
	Hits   []logsearch.Entry `json:"hits,omitempty"`
	Keys   []store.Key       `json:"keys,omitempty"`
	Facets []map[string]int  `json:"facets,omitempty"`
	More   bool              `json:"more,omitempty"`
}

// Answer does what a peer asks.
func (l *Logs) Answer(ctx context.Context, call json.RawMessage) (json.RawMessage, error) {
	t := task{Selection: new(selection)}
	if err := sonic.Unmarshal(call, &t); err != nil {
		return nil, err
	}
	if t.Selection == nil || t.Day != "" && (!store.IsDay(t.Day) || checkName(t.Selection.Stream) != nil) {
		return nil, errors.New("the call names no day of a stream")
	}
	id, err := l.store.ID(ctx, t.Store)
	switch {
	case err != nil:
		return nil, err
	case id != t.Store:
		streams, err := l.store.Streams(ctx)
		if err != nil {
			return nil, err
		}
		return sonic.Marshal(outcome{Foreign: true, Rival: slices.Contains(streams, t.Selection.Stream) || t.Selection.Stream == "" && id != "" && t.Store == ""})
	case t.Day == "":
		return sonic.Marshal(outcome{})
	}
	if err := t.Selection.compile(l.settings.Load()); err != nil {
		return nil, err
	}
	return sonic.Marshal(l.do(ctx, &t))
}

func ask(ctx context.Context, peer Peer, t *task) (*outcome, error) {
	call, err := sonic.Marshal(t)
	if err != nil {
		return nil, err
	}
	answer, err := peer.Ask(ctx, call)
	if err != nil {
		return nil, err
	}
	o := new(outcome)
	return o, sonic.Unmarshal(answer, o)
}

// agreement says that a peer had the store of that id. It is trusted for agreementLife.
type agreement struct {
	store string
	at    time.Time
}

const agreementLife = 10 * time.Second

// sharing is the nodes that take the days of one search.
type sharing struct {
	store string
	peers []Peer
	// usable has the numbers of those that see the store, and of this node.
	usable []bool
}

// agree fails if a peer keeps the stream in another store, for an answer would then be short.
func (l *Logs) agree(ctx context.Context, stream string) (*sharing, error) {
	s, rival, err := l.canvass(ctx, stream)
	if rival >= 0 {
		// The store may have got its id, or another, since this node last read that.
		if _, err = l.store.ID(ctx, "-"); err == nil {
			s, rival, err = l.canvass(ctx, stream)
		}
	}
	if err == nil && rival >= 0 {
		return nil, logsearch.Refuse(logsearch.Unavailable, "different_log_stores",
			"node %d has logs in another store than this node's, %s; give every node the same -log_store, a shared folder or a bucket", rival, l.store.Files)
	}
	return s, l.failure(ctx, err)
}

// canvass returns the number of a rival, or -1.
func (l *Logs) canvass(ctx context.Context, stream string) (_ *sharing, rival int, _ error) {
	id, err := l.store.ID(ctx, "")
	if err != nil {
		return nil, -1, err
	}
	s := &sharing{store: id, peers: l.peers()}
	s.usable = make([]bool, len(s.peers))
	rivals := make([]bool, len(s.peers))
	var asking errgroup.Group
	for node, peer := range s.peers {
		known, _ := l.agreed.Load(node)
		last, _ := known.(agreement)
		if s.usable[node] = peer == nil || id != "" && last.store == id && time.Since(last.at) < agreementLife; s.usable[node] || peer.Avoided() {
			continue
		}
		asking.Go(func() error {
			o, err := ask(ctx, peer, &task{Store: id, Selection: &selection{Selection: logsearch.Selection{Stream: stream}}})
			s.usable[node], rivals[node] = err == nil && !o.Foreign, err == nil && o.Rival
			if s.usable[node] {
				l.agreed.Store(node, agreement{id, time.Now()})
			}
			return nil
		})
	}
	_ = asking.Wait()
	return s, slices.Index(rivals, true), nil
}

// preferred returns the number of the node that has a day in its cache.
func preferred(day string, nodes int) int {
	start, _ := time.Parse(time.DateOnly, day)
	return int(uint64(start.Unix()/(24*60*60)) % uint64(nodes))
}

// dispatch gives a task to its day's node, and to each next one for as long as that fails. This node has the last word.
func (l *Logs) dispatch(ctx context.Context, s *sharing, t *task) *outcome {
	first := preferred(t.Day, len(s.peers))
	for i := 0; i < len(s.peers) && ctx.Err() == nil; i++ {
		node := (first + i) % len(s.peers)
		peer := s.peers[node]
		if peer == nil {
			break
		} else if !s.usable[node] || peer.Avoided() {
			continue
		}
		if o, err := ask(ctx, peer, t); err == nil && o.Foreign {
			l.agreed.Delete(node)
		} else if err == nil && o.Error == "" && len(o.Keys) == len(o.Hits) && len(o.Facets) == len(t.Facets) {
			return o
		}
	}
	return l.do(ctx, t)
}

func (l *Logs) do(ctx context.Context, t *task) *outcome {
	o, err := l.searchDay(ctx, t)
	if refusal, refused := errors.AsType[*logsearch.Refusal](err); refused {
		return &outcome{Refusal: refusal}
	} else if err != nil {
		return &outcome{Error: err.Error()}
	}
	return o
}

func (l *Logs) searchDay(ctx context.Context, t *task) (o *outcome, err error) {
	defer scan.Recover(&err)
	s := t.Selection
	search := &scan.Search{Condition: s.condition, Limit: t.Limit, After: t.After, Descending: t.Descending, Count: t.Count, Facets: t.Facets}
	err = l.store.WithDay(ctx, s.Stream, t.Day, func(d *store.Day) error {
		found, err := l.scanner.Search(ctx, d, search)
		if err != nil {
			return err
		}
		o = &outcome{Exists: d.Members != nil, Total: found.Total, Facets: found.Facets, More: found.More}
		for _, hit := range found.Hits {
			o.Hits, o.Keys = append(o.Hits, s.condition.Show(hit, t.Day, s.zone, t.Highlight)), append(o.Keys, hit.Key)
		}
		return nil
	})
	return o, err
}
