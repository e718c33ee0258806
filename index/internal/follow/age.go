package follow

import (
	"context"
	"sync/atomic"
	"time"

	"bole/index/internal/changelog"
)

const (
	// markPause is how often a Timed follower asks where the log ends.
	markPause = 200 * time.Millisecond
	// missedAge is added while a shard is known to lack a write.
	missedAge = 24 * time.Hour
	// unknownAge is that of a saved shard until it has caught up, and is past any other.
	unknownAge = 10_000 * missedAge
)

// mark is where the log ended just after a time.
type mark struct {
	at  time.Time
	end changelog.Position
}

// clock knows how far a shard is behind, by this process's own time. So a node
// that wakes from a freeze knows at once that it cannot be trusted.
type clock struct {
	// asOf is a time before which every commit is searchable. missed is when a Refresh last failed.
	asOf, missed atomic.Pointer[time.Time]
	// logless says that only comparisons move asOf, so no copy is ever recent.
	logless atomic.Bool
}

// Age bounds how long ago a change was committed that searches do not see. It is 0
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

// pollLogEnd queues a mark every markPause until ctx ends. A failed poll only makes Age grow.
func (s *session) pollLogEnd(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, markPause) {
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
	for len(s.marks) > 0 && !s.position.Before(s.marks[0].end) {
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
