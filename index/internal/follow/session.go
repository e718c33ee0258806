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

	"bole/common/status"
	"bole/common/table"
	"bole/index/internal/changelog"
)

const (
	// roundGap is the least time from one round of changes to the next. Each round
	// costs a query and a small segment whatever its size, so a busy table is
	// taken in batches.
	roundGap = 100 * time.Millisecond
	// settle lets the commits that the log has already told become visible before a
	// scan. One that takes longer is found by the comparison that soon follows.
	settle = 100 * time.Millisecond
	// idleSave is how often the passing of time alone makes a new checkpoint.
	idleSave = time.Minute
)

// session follows the table from one connection to the next failure. All that
// outlives it is in the follower's checkpoint.
type session struct {
	*Follower
	table *table.Table
	// log is nil if the database gives none.
	log      changelog.Log
	position changelog.Position
	// currentAt is when the log had told all that was committed before the session, or zero.
	currentAt time.Time
	flaws
	owed     owed
	cascades cascades
	compare  comparer
	// marks are those that the position has not passed.
	marks []mark
	// workers are the goroutines that read the log and compare.
	workers sync.WaitGroup
}

// errOtherWay ends a session whose table has gained a log, has lost it by becoming a view, or has other cascades.
var errOtherWay = errors.New("the table must now be followed in another way")

// follow runs one session, and returns why it ended.
func (f *Follower) follow(ctx context.Context) error {
	if err := f.Shard.Room(); err != nil {
		return err
	}
	f.mu.Lock()
	from := f.checkpoint
	f.mu.Unlock()
	s := &session{Follower: f, position: from.Position, flaws: flaws{skipped: from.Skipped}, owed: newOwed()}
	s.owed.add(table.ByKey, from.Keys, true)
	s.owed.add(table.ByRow, from.Rows, true)
	// What the log cannot tell, such as a restore, happens mostly while no one listens.
	s.compare = comparer{cause: from.Compare, routineAt: time.Now().Add(f.CompareInterval)}

	var err error
	if s.table, err = f.DB.Table(ctx, f.Collection); err != nil {
		return err
	}
	if err := s.loadGraph(ctx); err != nil {
		return err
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
	if err = cmp.Or(context.Cause(ctx), err); errors.Is(err, changelog.ErrLost) {
		f.mu.Lock()
		f.checkpoint.Position = changelog.Position{}
		f.mu.Unlock()
	}
	return err
}

func (s *session) open(ctx context.Context, from changelog.Position) (changelog.Log, error) {
	return changelog.Open(ctx, s.DB, s.Collection, s.cascades.graph, fmt.Sprintf("%d/%d on %d", s.Slice.Shard, s.Slice.Of, s.Node), from)
}

func (s *session) openLog(ctx context.Context, fail context.CancelCauseFunc) error {
	if s.table.View() {
		s.withoutLog("it is a view")
		return nil
	}
	log, err := s.open(ctx, s.position)
	if unavailable, ok := errors.AsType[*changelog.UnavailableError](err); ok {
		s.withoutLog(unavailable.Mend)
		s.workers.Go(func() { fail(s.awaitLog(ctx)) })
		return nil
	} else if err != nil {
		return err
	}
	// The first commit has the position at which a load may begin.
	first, err := log.Next(ctx)
	if s.log = log; err != nil {
		return err
	}
	s.setLog(log)
	s.connected(log.Kind(), cmp.Or(s.cascades.graph.Advice, log.Advice()), true)
	s.hear(first)
	if s.tracing() {
		// The lineage is not saved. The first load or comparison makes it.
		s.compare.routineAt = time.Now()
	}
	if s.Timed {
		s.workers.Go(func() { s.keepMarking(ctx) })
	}
	s.workers.Go(func() {
		for {
			commit, err := log.Next(ctx)
			if err != nil {
				fail(fmt.Errorf("database %s: reading its log: %w", s.DB, err))
				return
			}
			s.hear(commit)
		}
	})
	return nil
}

func (s *session) withoutLog(cause string) {
	s.position, s.currentAt, s.compare.cause = changelog.Position{}, time.Now(), "there is no log to follow"
	s.connected(status.ByComparison, fmt.Sprintf("comparing with the whole table every %v or so, because %s", s.CompareInterval, cause), !s.table.View())
}

func (s *session) hear(commit changelog.Commit) {
	commit.Keys = slices.DeleteFunc(commit.Keys, func(key uint64) bool { return !s.holds(key) })
	s.inbox.log(commit)
}

func (s *session) holds(key uint64) bool { return key%uint64(s.Slice.Of) == uint64(s.Slice.Shard) }

// awaitLog returns when the missing setting or grant has been given, or the database fails.
func (s *session) awaitLog(ctx context.Context) error {
	for {
		sleep(ctx, s.CompareInterval)
		log, err := s.open(ctx, changelog.Position{})
		if err == nil {
			log.Close()
			return errOtherWay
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
		select {
		case <-ctx.Done():
		case <-s.inbox.urgent:
			continue
		case <-time.After(roundGap - time.Since(began)):
		}
		select {
		case <-ctx.Done():
		case <-s.inbox.wake:
		case <-time.After(min(time.Until(s.compare.due()), s.owed.wait(), s.cascades.wait())):
		}
	}
	return ctx.Err()
}

// round takes the mail, and does all that is due.
func (s *session) round(ctx context.Context) (err error) {
	mail := s.inbox.take()
	defer func() { mail.answer(err) }()
	s.working(mail.heard)
	if logged := mail.logged; logged.Position != (changelog.Position{}) {
		if s.position = logged.Position; logged.Current && s.currentAt.IsZero() {
			s.currentAt = time.Now()
		}
		s.owed.add(table.ByKey, logged.Keys, true)
		s.owed.add(table.ByRow, logged.Rows, true)
		s.compare.need(logged.Compare)
		s.compare.doubted = s.compare.doubted || logged.Opaque
	}
	s.oweRelated(mail.logged)
	s.owed.add(table.ByKey, mail.asked, false)
	s.marks = append(s.marks, mail.marks...)
	if err := s.takeComparison(mail.compared); err != nil {
		return err
	}
	if !s.Shard.Whole() || s.Shard.Stale() != "" {
		if err := s.load(ctx); err != nil {
			return err
		}
	}
	if err := s.readOwed(ctx); err != nil {
		return err
	}
	s.startComparison(ctx)
	s.publish()
	s.passMarks()
	if !s.Shard.Whole() {
		return s.Shard.MarkWhole()
	}
	return nil
}

// load puts the whole slice in the shard.
func (s *session) load(ctx context.Context) error {
	sleep(ctx, settle)
	began, wasEmpty, update := time.Now(), s.Shard.Len() == 0, s.Shard.Update()
	if cause := s.Shard.Stale(); cause != "" {
		glog.Warningf("%v: rebuilding from SQL, because %s", s, cause)
		s.working(began)
		update.Thorough()
	}
	var found table.Flaws
	lineage, err := s.scanLineage(ctx, func() {})
	if err == nil {
		s.cascades.lineage = lineage
		found, err = s.table.Survey(ctx, s.Slice, update.Put)
	}
	if err != nil {
		update.Incomplete()
	}
	if err := errors.Join(err, update.Commit()); err != nil {
		return err
	}
	s.noteFlaws(found)
	glog.Infof("%v: loaded %d records in %v", s, s.Shard.Len(), time.Since(began).Round(time.Millisecond))
	s.compare.routineAt, s.compare.exactAt, s.compare.work = time.Now().Add(s.CompareInterval), began, time.Since(began)
	s.compare.doubtAt = s.compare.routineAt
	if s.compare.cause = ""; !wasEmpty {
		s.compare.need("rows may have been deleted during the rebuild")
	}
	return nil
}

// publish follows a round's commit to the shard.
func (s *session) publish() {
	next := checkpoint{
		Position: s.position, Keys: s.owed.numbers(table.ByKey), Rows: s.owed.numbers(table.ByRow),
		Compare: s.compare.pending(), Skipped: s.skipped,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.health.rested(s.currentAt, next.Compare, s.compare.exactAt)
	s.health.overdueAt = s.compare.overdueAt()
	next.Since = cmp.Or(s.health.since, time.Now())
	if last := s.checkpoint; next.Position == last.Position && next.Since.Sub(last.Since) < idleSave {
		next.Since = last.Since
	}
	s.checkpoint = next
}
