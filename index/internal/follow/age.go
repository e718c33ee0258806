package follow

import (
	"context"
	"sync/atomic"
	"time"

	"bole/index/internal/changelog"
)

const (
	// markInterval is how often a Timed follower asks where the log ends.
	markInterval = 200 * time.Millisecond
	// missedAge is added while a shard is known to lack a write.
	missedAge = 24 * time.Hour
	// unknownAge is the age of a saved shard until it has caught up. It exceeds any real age.
	unknownAge = 10_000 * missedAge
)

// mark pairs a time with the end of the log, read just after that time.
type mark struct {
	at  time.Time
	end changelog.Position
}

// clock measures a shard's lag by this process's own time, so a node that wakes
// from a freeze sees at once that its replica is stale.
type clock struct {
	// asOf is a time before which every commit is searchable. missed is when a Refresh last failed.
	asOf, missed atomic.Pointer[time.Time]
	// logless says that only comparisons move asOf, so no replica is ever recent.
	logless atomic.Bool
}

// Age bounds the age of the oldest commit that searches do not see yet. It is 0
// unless Timed. Without a log it is 0 too, unless the shard is known to lack a write.
func (f *Follower) Age() time.Duration {
	asOf, missed := f.clock.asOf.Load(), f.clock.missed.Load()
	switch {
	case !f.Timed:
		return 0
	case asOf == nil:
		return unknownAge
	case missed != nil && missed.After(*asOf):
		return missedAge + time.Since(*asOf)
	case f.clock.logless.Load():
		return 0
	}
	return time.Since(*asOf)
}

// pollLogEnd queues a mark every markInterval until ctx ends. A failed poll only makes Age grow.
func (s *session) pollLogEnd(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, markInterval) {
		at := time.Now()
		if end, err := s.log.End(ctx); err == nil {
			s.inbox.put(func(m *messages) { m.marks = append(m.marks, mark{at, end}) })
		}
	}
}

// passMarks advances the clock to the last mark that the position has reached. It
// must come after a round has read its pending rows.
func (s *session) passMarks() {
	var asOf time.Time
	// A change in the backlog arrived at most a moment after a mark that it came before.
	backlogAt := s.related.behindSince()
	for len(s.marks) > 0 && !s.position.Before(s.marks[0].end) && (backlogAt.IsZero() || s.marks[0].at.Before(backlogAt.Add(-markInterval))) {
		asOf, s.marks = s.marks[0].at, s.marks[1:]
	}
	// While a comparison is needed, there may be changes that the log lacks.
	if s.log == nil || s.compare.pending() != "" {
		asOf = s.compare.scannedAt
	}
	s.clock.logless.Store(s.log == nil)
	if last := s.clock.asOf.Load(); !asOf.IsZero() && (last == nil || asOf.After(*last)) {
		s.clock.asOf.Store(&asOf)
	}
}
