package opensearch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/status"
	"bole/index/internal/follow"
	"bole/index/internal/shard"
)

const (
	// Another node takes over a share whose writer is silent for LeaseTime. A first load would start anew, so it gets loadingLease.
	LeaseTime, loadingLease = 3 * time.Second, 30 * time.Second
	// headStart is how long a share that nobody has had is left to the shard's own node.
	headStart = 2 * time.Second
	// roundInterval is the least time between two rounds of changes, each of which refreshes the index.
	roundInterval = 500 * time.Millisecond
)

// Share is one node's part in keeping a shard of the table in an index. Of the nodes that have the shard, one
// holds a lease and follows the table, and the others stand by.
type Share struct {
	index *Index
	// following lacks the Sink.
	following follow.Options
	holder    string
	// writer is nil while the node stands by.
	writer atomic.Pointer[writer]
	// readyIn is the UUID of the index in which the share has been ready, and readyAt when that was first seen.
	readyIn atomic.Pointer[readiness]
	// These belong to Run. doubtful says that an old write may have landed, which only a comparison finds.
	hadLease, doubtful bool
}

type readiness struct {
	uuid string
	at   time.Time
}

// Share returns the one that follows by some options.
func (x *Index) Share(following follow.Options) *Share {
	following.RoundInterval, following.Timed = roundInterval, false
	return &Share{index: x, following: following, holder: rand.Text()}
}

func (s *Share) number() int { return s.following.Slice.Shard }

func (s *Share) String() string {
	return fmt.Sprintf("%s, shard %d", s.index.Collection.Name, s.number())
}

// Run takes the lease whenever it may, until ctx ends.
func (s *Share) Run(ctx context.Context) {
	for logged := ""; ctx.Err() == nil; pause(ctx, quickPoll/2) {
		seen := s.index.latest.Load()
		if !s.mayTake(seen) {
			continue
		}
		w, err := s.take(ctx, seen)
		if err == nil {
			s.hadLease, s.doubtful, logged = true, false, ""
			s.writer.Store(w)
			err = w.run(ctx)
			s.writer.Store(nil)
			// The next loader's log starts after what this one read, so a last bulk may hold a row that has no tombstone.
			s.doubtful = w.doubtful.Load() || errors.Is(err, errFenced) && !w.Loaded()
		}
		if ctx.Err() == nil && err.Error() != logged && !errors.Is(err, errTaken) && !Unreachable(err) {
			logged = err.Error()
			glog.Warningf("%v: %v", s, err)
		}
		pause(ctx, quickPoll)
		s.index.poll(ctx)
	}
}

// mayTake need not be sure that the writer is gone, since a later lease's writes prevail.
func (s *Share) mayTake(seen *observation) bool {
	state, own := &seen.shares[s.number()], s.following.Node == s.number()
	silence := seen.at.Sub(slices.MaxFunc([]time.Time{seen.since, state.changedAt}, time.Time.Compare))
	switch {
	case seen.err != nil:
		return false
	case !state.found:
		return own || silence > headStart
	case state.Released, state.Holder == s.holder, s.doubtful && state.Loaded:
		return true
	case !s.hadLease && (state.Node == s.following.Node || own && state.Loaded):
		// A node that starts takes back what is its own.
		return true
	case state.Loaded:
		return silence > LeaseTime
	}
	return silence > loadingLease
}

// Loaded reports whether the shard's records can be searched.
func (s *Share) Loaded() bool { return s.index.latest.Load().missing(s.number()) == nil }

// Ready says why the index may lack what the database held of the shard when the node started, if it may.
func (s *Share) Ready() error {
	seen := s.index.latest.Load()
	state, ready := &seen.shares[s.number()], s.readyIn.Load()
	if err := seen.missing(s.number()); err != nil {
		return fmt.Errorf("%v: %w", s, err)
	}
	if (ready == nil || ready.uuid != seen.uuid) && state.Ready && !state.beatAt.IsZero() && (seen.current() || time.Since(seen.since) > 2*beatInterval) {
		ready = &readiness{seen.uuid, time.Now()}
		s.readyIn.Store(ready)
	}
	// The other nodes learn of it with their next reading.
	if ready == nil || ready.uuid != seen.uuid || time.Since(ready.at) < 2*quickPoll {
		return fmt.Errorf("%v: it is catching up with the database", s)
	}
	return nil
}

// Reshaped reports whether the tables have changed so that the collection must be resolved again.
func (s *Share) Reshaped() bool {
	w := s.writer.Load()
	return w != nil && w.follower.Reshaped()
}

// Behind reports whether the shard may lack recent writes.
func (s *Share) Behind() bool { return s.index.latest.Load().behind(s.number(), time.Now()) != "" }

// Status describes the shard as searches take it. It leaves Node to the caller.
func (s *Share) Status() status.Shard {
	seen := s.index.latest.Load()
	state := seen.shares[s.number()]
	described := status.Shard{
		Collection: s.index.Collection.Name, Shard: s.number(), Of: s.index.Shards, State: status.Ready,
		Records: state.Records, Skipped: state.Skipped, Following: state.Following, LagMS: state.LagMS,
	}
	if w := s.writer.Load(); w != nil {
		described = w.status()
	} else if state.found {
		described.Detail = fmt.Sprintf("node %d writes it to OpenSearch, and this one stands by", state.Node)
	}
	switch missing, behind := seen.missing(s.number()), seen.behind(s.number(), time.Now()); {
	case missing != nil:
		described.State = status.Loading
		if !errors.Is(missing, shard.ErrLoading) {
			described.Detail = missing.Error()
		}
	case behind != "" && (described.State == status.Ready || seen.err != nil):
		described.State, described.Detail = status.Behind, behind
		described.LagMS = max(described.LagMS, time.Since(cmp.Or(state.beatAt, seen.since)).Milliseconds())
	}
	return described
}

// ErrStandingBy is how a node that is not the writer answers a Refresh.
var ErrStandingBy = errors.New("this node does not write the shard to OpenSearch now")

// Refresh returns once searches see the rows with those keys as they are now.
func (s *Share) Refresh(ctx context.Context, keys []schema.Key) error {
	w := s.writer.Load()
	if w == nil {
		return ErrStandingBy
	}
	if err := w.follower.Refresh(ctx, keys); err != nil {
		return cmp.Or(w.troubled(), err)
	}
	return w.checkTaken(keys)
}
