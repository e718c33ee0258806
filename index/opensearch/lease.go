package opensearch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bole/common/schema"
	"bole/common/status"
	"bole/index/internal/follow"
)

// beatInterval is how often a writer shows that it lives. It tells of a change in its health at once.
const beatInterval = 500 * time.Millisecond

var (
	errTaken    = errors.New("another node has just taken the lease")
	errFenced   = errors.New("a later lease writes this shard to OpenSearch now")
	errReplaced = errors.New("its index in OpenSearch was deleted or replaced")
)

// writer follows one share for the length of one lease. It is the follower's Sink.
//
// Each write has an external version: the lease's epoch, and then the number of its update. Every change that the log
// names is written, even if it changes nothing. So neither a retry nor a writer that has lost its lease can put an old row over a new one.
type writer struct {
	*Index
	share    *Share
	follower *follow.Follower
	uuid     string
	alias    string
	epoch    int64
	// lease ends with the cause that end is given.
	lease context.Context
	end   context.CancelCauseFunc

	loaded, doubtful atomic.Bool
	// records is the shard's. It is counted anew at recountAt.
	records atomic.Int64
	// heardAt is when the last beat began that OpenSearch took. trouble is why an update waits, or nil.
	heardAt atomic.Pointer[time.Time]
	trouble atomic.Pointer[error]

	// These belong to the follower's goroutine.
	documents *documentEncoder
	updates   int64
	recountAt time.Time

	mu         sync.Mutex
	checkpoint []byte
	rejected   map[schema.Key]bool

	// beating guards version and told, and is held for a beat.
	beating sync.Mutex
	version docVersion
	told    shareState
}

// take fails with errTaken if the share's state is no longer the one that was seen.
func (s *Share) take(ctx context.Context, seen *observation) (*writer, error) {
	x, id, state := s.index, stateID(seen.uuid, s.number()), &seen.shares[s.number()]
	ctx, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	last, err := x.readState(ctx, id)
	if err != nil {
		return nil, err
	} else if last.Found != state.found || last.Source.Epoch != state.Epoch {
		return nil, errTaken
	}
	w := &writer{Index: x, share: s, uuid: seen.uuid, alias: seen.alias, version: last.docVersion, rejected: map[schema.Key]bool{}}
	// The time keeps epochs growing even if the state has been deleted.
	w.epoch, w.documents = max(last.Source.Epoch+1, time.Now().Unix()), newDocumentEncoder(x.layout, s.number())
	w.loaded.Store(last.Source.Loaded)
	w.records.Store(int64(last.Source.Records))
	if from := last.Source.Saved; from != nil && !s.doubtful {
		w.checkpoint = from.Checkpoint
		for _, key := range from.Rejected {
			w.rejected[key] = true
		}
	}
	following := s.following
	// The nodes go on from each other's positions, so the log knows them as one.
	following.Sink, following.Node = w, s.number()
	w.follower = follow.New(following)
	if err := w.beat(ctx, false); errors.Is(err, errFenced) {
		return nil, errTaken
	} else if err != nil {
		return nil, err
	}
	return w, nil
}

// run follows until the lease ends, and says why it did.
func (w *writer) run(ctx context.Context) error {
	w.lease, w.end = context.WithCancelCause(ctx)
	var beats sync.WaitGroup
	beats.Go(w.keepLease)
	// The last writer may have left records that no search sees yet.
	if w.retry(w.refresh) == nil && w.retry(w.recount) == nil {
		w.follower.Run(w.lease)
	}
	w.end(errReplaced)
	beats.Wait()
	if ctx.Err() != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = w.beat(last, true)
	}
	return context.Cause(w.lease)
}

// keepLease goes on through an outage of OpenSearch, so that a first load need not start anew.
func (w *writer) keepLease() {
	var tried time.Time
	for pause(w.lease, quickPoll/4) {
		if seen := w.latest.Load(); seen.uuid != w.uuid {
			w.end(errReplaced)
			return
		}
		w.beating.Lock()
		told := w.told
		w.beating.Unlock()
		now := w.state()
		if time.Since(tried) < beatInterval && (tried.After(*w.heardAt.Load()) || now.Loaded == told.Loaded && now.Ready == told.Ready && now.Behind == told.Behind) {
			continue
		}
		tried = time.Now()
		ctx, cancel := context.WithTimeout(w.lease, stateTimeout)
		if err := w.beat(ctx, false); errors.Is(err, errFenced) {
			w.end(err)
		}
		cancel()
	}
}

func (w *writer) state() shareState {
	s := w.status()
	state := shareState{
		Holder: w.share.holder, Node: w.share.following.Node, Epoch: w.epoch, Loaded: w.Loaded(), Ready: w.follower.Ready() == nil,
		Following: s.Following, Records: s.Records, Skipped: s.Skipped, LagMS: s.LagMS,
	}
	if s.State == status.Behind {
		state.Behind = s.Detail
	}
	return state
}

func (w *writer) status() status.Shard {
	s := w.follower.Status()
	w.mu.Lock()
	s.Skipped += len(w.rejected)
	w.mu.Unlock()
	if err := w.troubled(); err != nil && s.State != status.Ready {
		s.Detail = err.Error()
	}
	return s
}

func (w *writer) troubled() error {
	if err := w.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// beat writes the share's state, unless another lease has.
func (w *writer) beat(ctx context.Context, released bool) error {
	w.beating.Lock()
	defer w.beating.Unlock()
	id, began, state := stateID(w.uuid, w.share.number()), time.Now(), w.state()
	w.mu.Lock()
	state.Released, state.Saved = released, &saved{w.checkpoint, slices.Collect(maps.Keys(w.rejected))}
	w.mu.Unlock()
	version, err := w.writeState(ctx, id, &state, w.version)
	if hasStatus(err, http.StatusConflict) {
		// An earlier beat may have arrived though its answer did not, or the state may have been deleted.
		var found stateDocument
		if found, err = w.readState(ctx, id); err == nil && found.Found && (found.Source.Holder != state.Holder || found.Source.Epoch != w.epoch) {
			return errFenced
		} else if err == nil {
			version, err = w.writeState(ctx, id, &state, found.docVersion)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write its state: %w", err)
	}
	if state.Loaded != w.told.Loaded || state.Behind != w.told.Behind {
		w.pollSoon()
	}
	w.version, w.told = version, state
	w.heardAt.Store(&began)
	return nil
}

// Save implements follow.Sink. A checkpoint follows its updates' Commit, so it passes only what OpenSearch has acknowledged.
func (w *writer) Save(checkpoint []byte) error {
	w.mu.Lock()
	w.checkpoint = checkpoint
	w.mu.Unlock()
	w.beating.Lock()
	written := bytes.Equal(w.told.Saved.Checkpoint, checkpoint)
	w.beating.Unlock()
	// The last beat of a lease has it.
	if written || w.lease.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(w.lease, stateTimeout)
	defer cancel()
	return w.beat(ctx, false)
}

// Checkpoint implements follow.Sink.
func (w *writer) Checkpoint() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.checkpoint
}
