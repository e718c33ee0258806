package follow

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/status"
	"bole/common/table"
	"bole/index/internal/changelog"
	"bole/index/internal/shard"
)

const (
	// maxLag is the lag at which a shard that follows a log is reported as behind.
	maxLag = 2 * time.Second
	// A log that sends no heartbeat for maxSilence may have changes that have not arrived.
	maxSilence = changelog.Heartbeat + maxLag
)

// health is the state from which Status, Ready and Behind answer.
type health struct {
	following, advice string
	// fault is the error that ended the last session, and comparing why a comparison is needed.
	fault, comparing string
	// reshaped says that the fault is a table.ErrReshaped.
	reshaped bool
	// catchingUp holds from a session's start until it has all that was committed before.
	catchingUp bool
	// ready stays true once the shard has caught up or the database has failed.
	ready bool
	// since is when the shard was last up to date, or zero if it is now.
	since time.Time
	// overdueAt is when the next routine comparison should have ended.
	overdueAt time.Time
}

func (h *health) behindSince(t time.Time) {
	if h.since.IsZero() || !t.IsZero() && t.Before(h.since) {
		h.since = t
	}
}

// endRound takes the session's currentAt, the cause of any needed comparison, and when
// the last whole scan and the backlog began. Under a stream of logged statements a comparison is
// always needed, so each one that ends counts as progress.
func (h *health) endRound(currentAt time.Time, comparing string, scannedAt, backlogAt time.Time) {
	h.fault, h.reshaped, h.comparing = "", false, comparing
	h.catchingUp = h.catchingUp && (currentAt.IsZero() || comparing != "" && scannedAt.Before(currentAt) || !backlogAt.IsZero() && backlogAt.Before(currentAt))
	h.ready = h.ready || !h.catchingUp
	switch {
	case h.catchingUp || comparing != "":
		h.behindSince(time.Now())
		if scannedAt.After(h.since) {
			h.since = scannedAt
		}
	case h.following == status.ByComparison:
		h.since = scannedAt
	default:
		h.since = backlogAt
	}
}

func (f *Follower) setLog(log changelog.Log) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = log
}

// beginRound counts the shard as behind since receivedAt, unless that is zero.
func (f *Follower) beginRound(receivedAt time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.health.behindSince(receivedAt)
}

// connected records how the table is followed. It logs new advice as a warning if an operator can act on it.
func (f *Follower) connected(following, advice string, fixable bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := &f.health
	if fixable && advice != "" && advice != h.advice {
		glog.Warningf("%v: %s", f, advice)
	}
	if h.fault != "" || following != h.following {
		glog.Infof("%v: following %s by %s", f, f.Source, following)
	}
	h.following, h.advice = following, advice
}

func (f *Follower) failed(err error) {
	oldest, lastEventAt := f.inbox.times()
	f.mu.Lock()
	defer f.mu.Unlock()
	h := &f.health
	if !h.catchingUp && h.following != status.ByComparison {
		h.behindSince(lastEventAt)
	}
	h.catchingUp = true
	h.behindSince(cmp.Or(oldest, time.Now()))
	if errors.Is(err, errModeChanged) {
		return
	}
	// A lost log position does not mean that the database is down, so readiness waits for the next session's comparison.
	h.ready = h.ready || f.Sink.Loaded() && !errors.Is(err, changelog.ErrLost)
	if err.Error() != h.fault {
		h.fault, h.reshaped = err.Error(), errors.Is(err, table.ErrReshaped)
		meanwhile := "the shard does not answer"
		if f.Sink.Loaded() {
			meanwhile = "searches use the index as it is"
		}
		glog.Warningf("%v: %s; trying again, and meanwhile %s", f, redact.SQL(err), meanwhile)
	}
}

// Ready says why the shard may lack what the database held when the node started, if it may.
func (f *Follower) Ready() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case !f.Sink.Loaded():
		return fmt.Errorf("%v: %w", f, shard.ErrLoading)
	case !f.health.ready:
		return fmt.Errorf("%v: it is catching up with the database", f)
	}
	return nil
}

// Reshaped reports whether the tables have changed so that the collection must be resolved again.
func (f *Follower) Reshaped() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.health.reshaped
}

// Behind reports whether the shard may lack changes that its way of following should have brought.
func (f *Follower) Behind() bool {
	_, cause := f.examine()
	return cause != ""
}

// examine returns the present health, and why the shard is behind, if it is.
func (f *Follower) examine() (h health, cause string) {
	waiting, lastEventAt := f.inbox.times()
	f.mu.Lock()
	h = f.health
	hasLog := f.log != nil
	f.mu.Unlock()
	now := time.Now()
	h.behindSince(waiting)
	silent := hasLog && !h.catchingUp && now.Sub(lastEventAt) > maxSilence
	if silent {
		h.behindSince(lastEventAt)
	}
	byComparison := h.following == status.ByComparison
	switch {
	case h.fault != "":
		cause = h.fault
	case silent:
		cause = "the database has fallen silent"
	case f.Sink.Stale() != "":
		cause = "rebuilding from SQL, because " + f.Sink.Stale()
	case h.comparing != "":
		cause = "comparing with the whole table, because " + h.comparing
	case h.catchingUp, !byComparison && !h.since.IsZero() && now.Sub(h.since) > maxLag:
		cause = "catching up with the database"
	case byComparison && now.After(h.overdueAt):
		cause = "the comparison with the table is overdue"
	}
	return h, cause
}

// Status describes the shard. It leaves Node to the caller.
func (f *Follower) Status() status.Shard {
	h, cause := f.examine()
	f.mu.Lock()
	skipped := f.checkpoint.Skipped
	f.mu.Unlock()
	s := status.Shard{
		Collection: f.Collection.Name, Shard: f.Slice.Shard, Of: f.Slice.Of, State: status.Behind, Detail: cause,
		Records: f.Sink.Len(), Skipped: skipped, Following: h.following,
	}
	if !h.since.IsZero() {
		s.LagMS = time.Since(h.since).Milliseconds()
	}
	switch {
	case !f.Sink.Loaded():
		s.State, s.Detail = status.Loading, h.fault
	case cause == "":
		s.State, s.Detail = status.Ready, h.advice
	}
	return s
}
