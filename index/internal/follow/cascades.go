package follow

import (
	"context"
	"slices"
	"time"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cascade"
	"bole/index/internal/changelog"
)

// cascades is what a session keeps to find the records that the log does not name.
type cascades struct {
	graph *cascade.Graph
	// lineage is nil until the session's first load or comparison has made it.
	lineage *cascade.Lineage
	// traced and related are what the running comparison's lineage may have missed.
	traced  []cascade.Link
	related []cascade.ID
	moves   []move
}

// move has ancestor rows that were updated. The event can arrive before its commit is
// visible, and no lock on the records shows that. So the records are traced again
// after growing pauses.
type move struct {
	rows  []cascade.ID
	pause time.Duration
	due   time.Time
}

// Each pause is ten times the one before. The last outlasts a semi-synchronous commit's default wait of 10 s.
const (
	firstMovePause = 100 * time.Millisecond
	lastMovePause  = 10 * time.Second
)

func (s *session) loadGraph(ctx context.Context) (err error) {
	s.cascades.graph = &cascade.Graph{}
	if !s.reader.View() {
		s.cascades.graph, err = s.Source.Cascades(ctx)
	}
	if err == nil {
		s.compare.suspect, s.compare.suspectAt = s.cascades.graph.Advice != "", s.compare.routineAt
	}
	return err
}

// tracing reports whether the session keeps a lineage. Without a log it would have no use for one.
func (s *session) tracing() bool { return s.log != nil && s.cascades.graph.Traces() }

// scanLineage must come before the scan of the records. It may run beside the session's goroutine.
func (s *session) scanLineage(ctx context.Context, throttle func()) (*cascade.Lineage, error) {
	if s.log == nil {
		return nil, nil
	}
	switch now, err := s.Source.Cascades(ctx); {
	case err != nil:
		return nil, err
	case !now.Equal(s.cascades.graph):
		return nil, errModeChanged
	case !s.tracing():
		return nil, nil
	}
	return s.cascades.graph.Scan(ctx, s.Slice, throttle)
}

func (c *cascades) beginScan() { c.traced, c.related = nil, nil }

// replaceLineage takes the lineage of a comparison that has ended.
func (s *session) replaceLineage(scanned *cascade.Lineage) {
	c := &s.cascades
	if scanned == nil {
		return
	}
	scanned.Add(c.traced)
	s.pending.add(table.ByKey, scanned.Keys(c.related), true)
	c.lineage, c.traced, c.related = scanned, nil, nil
}

// queueRelated makes pending the records that descend from a commit's related rows,
// and from the moves that are due.
func (s *session) queueRelated(commit changelog.Commit) {
	c, rows, now := &s.cascades, commit.Related, time.Now()
	for i := range c.moves {
		if m := &c.moves[i]; !m.due.After(now) {
			rows, m.pause = append(rows, m.rows...), 10*m.pause
			m.due = now.Add(m.pause)
		}
	}
	c.moves = slices.DeleteFunc(c.moves, func(m move) bool { return m.pause > lastMovePause })
	if len(commit.Moved) > 0 {
		c.moves = append(c.moves, move{commit.Moved, firstMovePause, now.Add(firstMovePause)})
	}
	if len(rows) == 0 {
		return
	}
	if c.lineage != nil {
		s.pending.add(table.ByKey, c.lineage.Keys(rows), true)
	} else if s.compare.pending() == "" {
		s.compare.need("a row has changed before the records that depend on it were traced")
	}
	if s.compare.running != nil {
		c.related = append(c.related, rows...)
	}
}

// wait returns the time until the next move is due, or at most a minute.
func (c *cascades) wait() time.Duration {
	wait := time.Minute
	for _, m := range c.moves {
		wait = min(wait, time.Until(m.due))
	}
	return wait
}

// trace notes the ancestors of records, and returns the records as they are after that.
func (s *session) trace(ctx context.Context, records []schema.Record) ([]schema.Record, error) {
	c, keys := &s.cascades, make([]uint64, len(records))
	for i := range records {
		keys[i] = records[i].Key
	}
	links, err := c.graph.Trace(ctx, keys)
	if err != nil {
		return nil, err
	}
	if c.lineage != nil {
		c.lineage.Add(links)
	}
	if s.compare.running != nil {
		c.traced = append(c.traced, links...)
	}
	return s.reader.Lookup(ctx, table.ByKey, keys)
}
