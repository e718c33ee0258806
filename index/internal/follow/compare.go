package follow

import (
	"cmp"
	"context"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cascade"
)

// The pause after a comparison, as a multiple of its work, bounds the share of
// time that comparing takes on a large table.
const (
	pauseAfterNeeded = 1
	pauseWithoutLog  = 4
	pauseBesideLog   = 100
	// Beside a log, a routine comparison also rests three times as long as it works.
	slowness    = 3
	restedEvery = 5000
)

// comparer decides when the shard is compared with the whole table. A comparison
// is needed when the index may be wrong, and routine when nothing says so.
type comparer struct {
	// cause says why a comparison is needed that has not begun.
	cause string
	// A needed comparison may begin at neededAt, and a routine one at routineAt.
	neededAt, routineAt time.Time
	// doubted says that the log may have left something out, which brings the routine
	// comparison forward to doubtAt, when it would be due if there were no log.
	doubted bool
	doubtAt time.Time
	running *comparison
	// exactAt is when the last whole scan began, and work how long it took without its rests.
	exactAt time.Time
	work    time.Duration
	// logged and loggedAt keep a stream of statements from filling the log.
	logged   string
	loggedAt time.Time
}

// comparison is one scan. Its goroutine fills in the rest, and then mails it.
type comparison struct {
	cause  string
	cancel context.CancelFunc

	began   time.Time
	work    time.Duration
	table   *table.Table
	keys    []uint64
	lineage *cascade.Lineage
	flaws   table.Flaws
	err     error
}

func (c *comparer) need(cause string) {
	c.cause = cmp.Or(c.cause, cause)
	if cause != "" && c.running != nil && c.running.cause == "" {
		c.running.cancel()
		c.running = nil
	}
}

// pending returns the cause of a needed comparison that has not ended.
func (c *comparer) pending() string {
	if c.running != nil {
		return cmp.Or(c.cause, c.running.cause)
	}
	return c.cause
}

func (c *comparer) due() time.Time {
	switch {
	case c.running != nil:
		return time.Now().Add(time.Hour)
	case c.cause != "":
		return c.neededAt
	case c.doubted && c.doubtAt.Before(c.routineAt):
		return c.doubtAt
	}
	return c.routineAt
}

// overdueAt allows the next routine comparison three times the work of the last.
func (c *comparer) overdueAt() time.Time { return c.routineAt.Add(3*c.work + lagBehind) }

func (s *session) startComparison(ctx context.Context) {
	c := &s.compare
	if time.Now().Before(c.due()) {
		return
	}
	if c.cause != "" && (c.cause != c.logged || time.Since(c.loggedAt) > time.Minute) {
		c.logged, c.loggedAt = c.cause, time.Now()
		glog.Infof("%v: comparing with the whole table, because %s", s, c.cause)
	}
	ctx, cancel := context.WithCancel(ctx)
	run, difference := &comparison{cause: c.cause, cancel: cancel}, s.Shard.Difference()
	slow := run.cause == "" && s.log != nil && !c.doubted && (s.cascades.lineage != nil || !s.tracing())
	c.running, c.cause, c.doubted = run, "", s.cascades.graph.Advice != ""
	s.cascades.beginScan()
	isView := s.table.View()
	s.workers.Go(func() {
		defer cancel()
		if run.cause != "" {
			sleep(ctx, settle)
		}
		run.began = time.Now()
		seen, resumed := 0, run.began
		rest := func() {
			if slow {
				worked := time.Since(resumed)
				sleep(ctx, slowness*worked)
				run.work, resumed = run.work+worked, time.Now()
			}
		}
		// The table may have another shape by now.
		run.table, run.err = s.DB.Table(ctx, s.Collection)
		if run.err == nil && run.table.View() != isView {
			run.err = errOtherWay
		}
		if run.err == nil {
			run.lineage, run.err = s.scanLineage(ctx, rest)
		}
		if run.err == nil {
			run.flaws, run.err = run.table.Survey(ctx, s.Slice, func(record schema.Record) error {
				difference.See(record)
				seen++
				if seen%restedEvery == 0 {
					rest()
				}
				return nil
			})
		}
		run.keys, run.work = difference.Keys(), run.work+time.Since(resumed)
		// One that was cancelled must not take the place of its successor in the mail.
		s.inbox.put(func(m *mail) {
			if ctx.Err() == nil {
				m.compared = run
			}
		})
	})
}

// takeComparison makes a comparison's differences owed. They are read again, since
// the table has moved on during the scan.
func (s *session) takeComparison(run *comparison) error {
	c := &s.compare
	if run == nil || run != c.running {
		return nil
	}
	if run.err != nil {
		return run.err
	}
	s.table, c.running, c.exactAt, c.work = run.table, nil, run.began, run.work
	s.owed.add(table.ByKey, run.keys, false)
	s.replaceLineage(run.lineage)
	s.noteFlaws(run.flaws)
	c.doubtAt = time.Now().Add(max(pauseWithoutLog*run.work, s.CompareInterval))
	var pause time.Duration
	if s.log == nil {
		pause = pauseWithoutLog * run.work
	} else if run.cause == "" {
		pause = pauseBesideLog * run.work
	}
	if c.routineAt = time.Now().Add(max(pause, s.CompareInterval)); run.cause != "" {
		c.neededAt = time.Now().Add(pauseAfterNeeded * run.work)
	}
	return nil
}
