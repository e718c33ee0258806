package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/status"
	"bole/common/table"
	"bole/index/internal/changelog"
)

const (
	// minRoundInterval is the least time from one round of changes to the next. Each round
	// costs a query and a small segment whatever its size, so a busy table is
	// taken in batches.
	minRoundInterval = 100 * time.Millisecond
	// visibilityDelay lets commits that are already in the log become visible before
	// a scan. One that takes longer is found by the next comparison.
	visibilityDelay = 100 * time.Millisecond
	// idleSave is how often the passing of time alone makes a new checkpoint.
	idleSave = time.Minute
)

// session follows the table from one connection to the next failure. All that
// outlives it is in the follower's checkpoint.
type session struct {
	*Follower
	reader Reader
	// log is nil if the database gives none.
	log      changelog.Log
	position changelog.Position
	// currentAt is when the log reader reached the commits made since the session began, or zero.
	currentAt time.Time
	flaws
	pending pendingRows
	related related
	// untraced says that the reader knows of changes which only a comparison finds.
	untraced bool
	compare  comparer
	// marks are the log ends that position has not reached yet.
	marks []mark
	// workers are the goroutines that read the log and compare.
	workers sync.WaitGroup
}

// errModeChanged ends a session whose table has gained a log, has lost it by becoming a view, or has other relations.
var errModeChanged = errors.New("the table must now be followed in another way")

// follow runs one session, and returns why it ended.
func (f *Follower) follow(ctx context.Context) error {
	if err := f.Sink.CheckDiskSpace(); err != nil {
		return err
	}
	f.mu.Lock()
	from := f.checkpoint
	f.mu.Unlock()
	s := &session{Follower: f, position: from.Position, flaws: flaws{skipped: from.Skipped}, pending: newPendingRows(), related: newRelated()}
	s.pending.add(table.ByKey, from.Keys, true)
	s.pending.add(table.ByRow, from.Rows, true)
	// Changes that bypass the log, such as a restore, happen mostly while the node is down.
	s.compare = comparer{cause: from.Compare, routineAt: time.Now().Add(f.CompareInterval)}

	var err error
	s.reader, err = f.Source.Open(ctx)
	if err != nil {
		return err
	}
	_, s.untraced = s.reader.Advice()
	s.compare.suspect, s.compare.suspectAt = s.untraced, s.compare.routineAt
	if from.Fingerprint == s.reader.Fingerprint() {
		s.related.add(from.Related, from.Admitted, time.Now())
	} else {
		s.compare.need("other tables or columns now bear on its records")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer func() {
		fail(nil)
		s.workers.Wait()
		f.setLog(nil)
		if s.log != nil {
			s.log.Close()
		}
	}()
	if err := s.openLog(ctx, fail); err != nil {
		return err
	}
	err = s.run(ctx)
	err = cmp.Or(context.Cause(ctx), err)
	if errors.Is(err, changelog.ErrLost) {
		f.mu.Lock()
		f.checkpoint.Position = changelog.Position{}
		f.mu.Unlock()
	}
	return err
}

func (s *session) open(ctx context.Context, reader Reader, from changelog.Position) (changelog.Log, error) {
	return reader.OpenLog(ctx, fmt.Sprintf("%d/%d on %d of %s", s.Slice.Shard, s.Slice.Of, s.Node, s.Generation), from)
}

func (s *session) openLog(ctx context.Context, fail context.CancelCauseFunc) error {
	if s.reader.View() {
		s.withoutLog(map[bool]string{true: "it is a view", false: "one of its tables is a view"}[s.Collection.Joins == nil])
		return nil
	}
	log, err := s.open(ctx, s.reader, s.position)
	if unavailable, ok := errors.AsType[*changelog.UnavailableError](err); ok {
		s.withoutLog(unavailable.Fix)
		// Each comparison replaces s.reader.
		reader := s.reader
		s.workers.Go(func() { fail(s.awaitLog(ctx, reader)) })
		return nil
	} else if err != nil {
		return err
	}
	// The first commit has the position at which a load may begin.
	first, err := log.Next(ctx)
	s.log = log
	if err != nil {
		return err
	}
	s.setLog(log)
	advice, _ := s.reader.Advice()
	s.connected(log.Kind(), cmp.Or(advice, log.Advice()), true)
	s.receive(first)
	if s.Timed {
		s.workers.Go(func() { s.pollLogEnd(ctx) })
	}
	s.workers.Go(func() {
		for {
			commit, err := log.Next(ctx)
			if err != nil {
				fail(fmt.Errorf("database %s: reading its log: %w", s.Source, err))
				return
			}
			s.receive(commit)
		}
	})
	return nil
}

func (s *session) withoutLog(cause string) {
	s.position, s.currentAt, s.compare.cause = changelog.Position{}, time.Now(), "there is no log to follow"
	s.connected(status.ByComparison, fmt.Sprintf("comparing with the whole table every %v or so, because %s", s.CompareInterval, cause), !s.reader.View())
}

func (s *session) receive(commit changelog.Commit) {
	commit.Keys = slices.DeleteFunc(commit.Keys, func(key schema.Key) bool { return !s.Slice.Contains(s.Collection, key) })
	s.inbox.log(commit)
}

// awaitLog returns when the missing setting or grant has been given, or the database fails.
func (s *session) awaitLog(ctx context.Context, reader Reader) error {
	for {
		sleep(ctx, s.CompareInterval)
		log, err := s.open(ctx, reader, changelog.Position{})
		if err == nil {
			log.Close()
			return errModeChanged
		}
		if _, still := errors.AsType[*changelog.UnavailableError](err); !still {
			return err
		}
	}
}

func (s *session) run(ctx context.Context) error {
	for ctx.Err() == nil {
		began := time.Now()
		if err := s.round(ctx); err != nil {
			return err
		}
		if len(s.related.backlog) > 0 {
			s.related.pace(time.Since(began))
			continue
		}
		select {
		case <-ctx.Done():
		case <-s.inbox.urgent:
			continue
		case <-time.After(max(s.RoundInterval, minRoundInterval) - time.Since(began)):
		}
		select {
		case <-ctx.Done():
		case <-s.inbox.wake:
		case <-time.After(min(time.Until(s.compare.due()), s.pending.wait(), s.related.wait())):
		}
	}
	return ctx.Err()
}

// round applies all queued messages, reads the pending rows that are due, and
// starts a comparison if one is due.
func (s *session) round(ctx context.Context) (err error) {
	work := s.inbox.take()
	defer func() { work.answer(err) }()
	s.beginRound(work.receivedAt)
	if logged := work.logged; logged.Position != (changelog.Position{}) {
		s.position = logged.Position
		if logged.Current && s.currentAt.IsZero() {
			s.currentAt = time.Now()
		}
		s.pending.add(table.ByKey, logged.Keys, true)
		s.pending.add(table.ByRow, logged.Rows, true)
		s.related.add(logged.Related, logged.Admitted, work.receivedAt)
		s.compare.need(logged.Compare)
		s.compare.suspect = s.compare.suspect || logged.Opaque
	}
	s.pending.add(table.ByKey, work.refreshKeys, false)
	s.marks = append(s.marks, work.marks...)
	if err := s.takeComparison(work.compared); err != nil {
		return err
	}
	if err := s.Sink.DropDamaged(); err != nil {
		return err
	}
	if !s.Sink.Loaded() || s.Sink.Stale() != "" {
		if err := s.load(ctx); err != nil {
			return err
		}
	}
	if err := s.findUsers(ctx); err != nil {
		return err
	}
	s.pending.add(table.ByKey, s.related.take(), false)
	if s.related.overgrown(s.Sink.Len()) {
		clear(s.related.backlog)
		s.compare.need("too many shared rows have changed to follow them one by one")
	}
	if err := s.readPending(ctx); err != nil {
		return err
	}
	s.startComparison(ctx)
	s.publish()
	s.passMarks()
	if !s.Sink.Loaded() {
		return s.Sink.MarkLoaded()
	}
	return nil
}

// load puts the whole slice in the shard.
func (s *session) load(ctx context.Context) error {
	sleep(ctx, visibilityDelay)
	began, wasEmpty, update := time.Now(), s.Sink.Len() == 0, s.Sink.Update()
	if cause := s.Sink.Stale(); cause != "" {
		glog.Warningf("%v: rebuilding from SQL, because %s", s, cause)
		s.beginRound(began)
		update.RewriteAll()
	}
	found, err := s.reader.Scan(ctx, s.Slice, update.Put)
	if err != nil {
		update.Incomplete()
	}
	if err := errors.Join(err, update.Commit()); err != nil {
		return err
	}
	s.noteFlaws(found)
	glog.Infof("%v: loaded %d records in %v", s, s.Sink.Len(), time.Since(began).Round(time.Millisecond))
	s.compare.routineAt, s.compare.scannedAt, s.compare.work = time.Now().Add(s.routineInterval()), began, time.Since(began)
	s.compare.suspectAt = time.Now().Add(s.CompareInterval)
	s.compare.cause = ""
	if !wasEmpty {
		s.compare.need("rows may have been deleted during the rebuild")
	}
	return nil
}

// publish updates the checkpoint and the health. It must come after the round's commit.
func (s *session) publish() {
	next := checkpoint{
		Position: s.position, Keys: s.pending.keys(table.ByKey), Rows: s.pending.keys(table.ByRow),
		Compare: s.compare.pending(), Skipped: s.skipped, Fingerprint: s.reader.Fingerprint(),
	}
	next.Related, next.Admitted = s.related.rows()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.health.endRound(s.currentAt, next.Compare, s.compare.scannedAt, s.related.behindSince())
	s.health.overdueAt = s.compare.overdueAt()
	next.Since = cmp.Or(s.health.since, time.Now())
	if last := s.checkpoint; next.Position == last.Position && next.Since.Sub(last.Since) < idleSave {
		next.Since = last.Since
	}
	s.checkpoint = next
}
