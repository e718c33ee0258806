package follow

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/status"
	"bole/index/internal/changelog"
	"bole/index/internal/shard"
)

const (
	// lagBehind is the lag from which a shard that follows a log calls itself behind.
	lagBehind = 2 * time.Second
	// A log that is silent for quietBehind may be keeping changes back.
	quietBehind = changelog.Heartbeat + lagBehind
)

// health is what the follower says of itself.
type health struct {
	following, advice string
	// fault is why there is no session, and comparing why a comparison is needed.
	fault, comparing string
	// catchingUp holds from a session's start until it has all that was committed before.
	catchingUp bool
	// ready stays true once the shard has caught up or the database has failed.
	ready bool
	// since is when the shard last held all that it knows of, or zero if it does now.
	since time.Time
	// overdueAt is when the next routine comparison should have ended.
	overdueAt time.Time
}

func (h *health) behindSince(t time.Time) {
	if h.since.IsZero() || !t.IsZero() && t.Before(h.since) {
		h.since = t
	}
}

// rested follows a round. currentAt is when the log had told all that came before
// the session, or zero, and exactAt is when the last whole scan began. A stream of
// statements always needs one more comparison, so each that ends counts as progress.
func (h *health) rested(currentAt time.Time, comparing string, exactAt time.Time) {
	h.fault, h.comparing = "", comparing
	h.catchingUp = h.catchingUp && (currentAt.IsZero() || comparing != "" && exactAt.Before(currentAt))
	h.ready = h.ready || !h.catchingUp
	switch {
	case h.catchingUp || comparing != "":
		if h.behindSince(time.Now()); exactAt.After(h.since) {
			h.since = exactAt
		}
	case h.following == status.ByComparison:
		h.since = exactAt
	default:
		h.since = time.Time{}
	}
}

func (f *Follower) setLog(log changelog.Log) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = log
}

// working starts a round on changes that were first heard of at a time, if on any.
func (f *Follower) working(heard time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.health.behindSince(heard)
}

// connected notes the way of following. The advice is a warning if it has something to mend.
func (f *Follower) connected(following, advice string, mendable bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := &f.health
	if mendable && advice != "" && advice != h.advice {
		glog.Warningf("%v: %s", f, advice)
	}
	if h.fault != "" || following != h.following {
		glog.Infof("%v: following %s by %s", f, f.DB, following)
	}
	h.following, h.advice = following, advice
}

func (f *Follower) failed(err error) {
	oldest, told := f.inbox.times()
	f.mu.Lock()
	defer f.mu.Unlock()
	h := &f.health
	if !h.catchingUp && h.following != status.ByComparison {
		h.behindSince(told)
	}
	h.catchingUp = true
	h.behindSince(cmp.Or(oldest, time.Now()))
	if errors.Is(err, errOtherWay) {
		return
	}
	// A lost position is no fault of the database, which the next session compares with.
	h.ready = h.ready || f.Shard.Whole() && !errors.Is(err, changelog.ErrLost)
	if err.Error() != h.fault {
		h.fault = err.Error()
		meanwhile := "the shard does not answer"
		if f.Shard.Whole() {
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
	case !f.Shard.Whole():
		return fmt.Errorf("%v: %w", f, shard.ErrLoading)
	case !f.health.ready:
		return fmt.Errorf("%v: it is catching up with the database", f)
	}
	return nil
}

// Behind reports whether the shard may lack changes that its way of following should have brought.
func (f *Follower) Behind() bool {
	_, cause := f.examine()
	return cause != ""
}

// examine returns the present health, and why the shard is behind, if it is.
func (f *Follower) examine() (h health, cause string) {
	waiting, told := f.inbox.times()
	f.mu.Lock()
	h = f.health
	hasLog := f.log != nil
	f.mu.Unlock()
	now := time.Now()
	h.behindSince(waiting)
	silent := hasLog && !h.catchingUp && now.Sub(told) > quietBehind
	if silent {
		h.behindSince(told)
	}
	byComparison := h.following == status.ByComparison
	switch {
	case h.fault != "":
		cause = h.fault
	case silent:
		cause = "the database has fallen silent"
	case f.Shard.Stale() != "":
		cause = "rebuilding from SQL, because " + f.Shard.Stale()
	case h.comparing != "":
		cause = "comparing with the whole table, because " + h.comparing
	case h.catchingUp, !byComparison && !h.since.IsZero() && now.Sub(h.since) > lagBehind:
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
		Records: f.Shard.Len(), Skipped: skipped, Following: h.following,
	}
	if !h.since.IsZero() {
		s.LagMS = time.Since(h.since).Milliseconds()
	}
	switch {
	case !f.Shard.Whole():
		s.State, s.Detail = status.Loading, h.fault
	case cause == "":
		s.State, s.Detail = status.Ready, h.advice
	}
	return s
}
