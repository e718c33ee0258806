package follow

import (
	"cmp"
	"context"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/table"
)

// The pause after a comparison, as a multiple of its work, bounds the share of
// time that comparing takes on a large table.
const (
	pauseAfterNeeded = 1
	pauseWithoutLog  = 4
	pauseBesideLog   = 100
	// Beside a log, a routine comparison pauses after every throttleEvery records, for
	// throttleFactor times as long as it worked on them.
	throttleFactor = 3
	throttleEvery  = 5000
)

// comparer decides when the shard is compared with the whole table. A comparison
// is needed when the index may be wrong, and routine when nothing says so.
type comparer struct {
	// cause says why a comparison is needed that has not begun.
	cause string
	// A needed comparison may begin at neededAt, and a routine one at routineAt.
	neededAt, routineAt time.Time
	// suspect says that the log may have left something out, which brings the routine
	// comparison forward to suspectAt, when it would be due if there were no log.
	suspect   bool
	suspectAt time.Time
	running   *comparison
	// scannedAt is when the last whole scan began, and work how long it took without its pauses.
	scannedAt time.Time
	work      time.Duration
	// loggedCause and loggedAt limit the log lines for one cause to one a minute.
	loggedCause string
	loggedAt    time.Time
}

// comparison is one scan. Its goroutine owns the fields after cancel until it puts
// the comparison in the inbox.
type comparison struct {
	cause  string
	cancel context.CancelFunc

	began  time.Time
	work   time.Duration
	reader Reader
	keys   []schema.Key
	flaws  table.Flaws
	err    error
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
	case c.suspect && c.suspectAt.Before(c.routineAt):
		return c.suspectAt
	}
	return c.routineAt
}

// overdueAt returns when the next routine comparison should have ended, allowing it three times the work of the last.
func (c *comparer) overdueAt() time.Time { return c.routineAt.Add(3*c.work + maxLag) }

func (s *session) startComparison(ctx context.Context) {
	c := &s.compare
	if time.Now().Before(c.due()) {
		return
	}
	if c.cause != "" && (c.cause != c.loggedCause || time.Since(c.loggedAt) > time.Minute) {
		c.loggedCause, c.loggedAt = c.cause, time.Now()
		glog.Infof("%v: comparing with the whole table, because %s", s, c.cause)
	}
	ctx, cancel := context.WithCancel(ctx)
	run, difference := &comparison{cause: c.cause, cancel: cancel}, s.Sink.Difference()
	slow := run.cause == "" && s.log != nil && !c.suspect
	c.running, c.cause, c.suspect = run, "", s.untraced
	last := s.reader
	s.workers.Go(func() {
		defer cancel()
		if run.cause != "" {
			sleep(ctx, visibilityDelay)
		}
		run.began = time.Now()
		seen, resumed := 0, run.began
		throttle := func() {
			if slow {
				worked := time.Since(resumed)
				sleep(ctx, throttleFactor*worked)
				run.work, resumed = run.work+worked, time.Now()
			}
		}
		// The table may have another shape by now.
		run.reader, run.err = s.Source.Open(ctx)
		if run.err == nil && !followedAlike(run.reader, last) {
			run.err = errModeChanged
		}
		if run.err == nil {
			run.flaws, run.err = run.reader.Scan(ctx, s.Slice, func(record schema.Record) error {
				difference.See(record)
				seen++
				if seen%throttleEvery == 0 {
					throttle()
				}
				return nil
			})
		}
		if run.err == nil {
			run.keys, run.err = difference.Keys(ctx)
		}
		run.work += time.Since(resumed)
		// A cancelled comparison must not overwrite its successor in the inbox.
		s.inbox.put(func(m *messages) {
			if ctx.Err() == nil {
				m.compared = run
			}
		})
	})
}

func followedAlike(a, b Reader) bool {
	first, _ := a.Advice()
	second, _ := b.Advice()
	return a.View() == b.View() && a.Fingerprint() == b.Fingerprint() && first == second
}

// routineInterval is the least pause before a routine comparison.
func (s *session) routineInterval() time.Duration {
	if s.log != nil && s.Collection.Joins != nil {
		return max(s.JoinedInterval, s.CompareInterval)
	}
	return s.CompareInterval
}

// takeComparison makes the rows that differed pending. They are read again, since
// they may have changed during the scan.
func (s *session) takeComparison(run *comparison) error {
	c := &s.compare
	if run == nil || run != c.running {
		return nil
	}
	if run.err != nil {
		return run.err
	}
	s.reader, c.running, c.scannedAt, c.work = run.reader, nil, run.began, run.work
	s.pending.add(table.ByKey, run.keys, false)
	s.noteFlaws(run.flaws)
	c.suspectAt = time.Now().Add(max(pauseWithoutLog*run.work, s.CompareInterval))
	var pause time.Duration
	if s.log == nil {
		pause = pauseWithoutLog * run.work
	} else if run.cause == "" {
		pause = pauseBesideLog * run.work
	}
	c.routineAt = time.Now().Add(max(pause, s.routineInterval()))
	if run.cause != "" {
		c.neededAt = time.Now().Add(pauseAfterNeeded * run.work)
	}
	return nil
}
