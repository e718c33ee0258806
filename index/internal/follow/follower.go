// Package follow keeps a Sink, such as a shard, equal to its slice of a Source,
// such as an SQL table.
//
// A log event, a comparison or a write over HTTP gives only the key of a row that
// may have changed. One goroutine then reads the row and puts what it finds in the
// sink. So a change may be reported twice or out of order, and an older read never
// overwrites a newer one.
package follow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/changelog"
	"bole/index/internal/shard"
)

const (
	// After a failure the next session starts within firstRetry to lastRetry.
	firstRetry = 50 * time.Millisecond
	lastRetry  = time.Second
	// saveInterval bounds what a restart must replay, and what Badger must keep for it.
	saveInterval = 2 * time.Second
)

// Options says what to follow.
type Options struct {
	Source     Source
	Collection *schema.Collection
	Slice      table.Slice
	Sink       Sink
	// CompareInterval is the least pause between two routine comparisons.
	CompareInterval time.Duration
	// JoinedInterval takes its place for a collection with joins while that has a log, if it is longer.
	JoinedInterval time.Duration
	// RoundInterval is the least time between two rounds of changes, if the Sink needs more than minRoundInterval.
	RoundInterval time.Duration
	// Node and Generation tell this follower from the others of the same shard.
	Node       int
	Generation string
	// Timed makes Age work, which costs five small queries a second.
	Timed bool
}

// checkpoint is saved with a snapshot. The table equals that snapshot, plus the
// pending rows, plus the log from Position on.
type checkpoint struct {
	Position changelog.Position `json:"position"`
	Keys     []schema.Key       `json:"keys,omitempty"`
	Rows     []schema.Key       `json:"rows,omitempty"`
	// Related and Admitted, like the snapshot's links, mean something only to a reader with the Fingerprint.
	Related     []table.Row `json:"related,omitempty"`
	Admitted    []table.Row `json:"admitted,omitempty"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	Compare     string      `json:"compare,omitempty"`
	Skipped     int         `json:"skipped,omitempty"`
	// Since is a time at which the snapshot was not behind. After a restart the lag counts from it.
	Since time.Time `json:"since,omitzero"`
}

// Follower is the only writer of its Sink.
type Follower struct {
	Options
	inbox inbox
	clock clock

	mu sync.Mutex
	// checkpoint is never ahead of the shard's current snapshot.
	checkpoint checkpoint
	// log is the running session's, or nil.
	log    changelog.Log
	health health
}

// New returns a follower that goes on from the shard's last save.
func New(o Options) *Follower {
	f := &Follower{Options: o, inbox: inbox{wake: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}}
	if o.Sink.Loaded() && json.Unmarshal(o.Sink.Checkpoint(), &f.checkpoint) != nil {
		f.checkpoint = checkpoint{}
	}
	f.health = health{since: cmp.Or(f.checkpoint.Since, time.Now()), catchingUp: true}
	return f
}

func (f *Follower) String() string {
	return fmt.Sprintf("%s, shard %d", f.Collection.Name, f.Slice.Shard)
}

// Run follows until ctx ends, through any fault of the database, and saves the
// shard before it returns.
func (f *Follower) Run(ctx context.Context) {
	var saver sync.WaitGroup
	saver.Go(func() { f.saveLoop(ctx) })
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, lastRetry) {
		began := time.Now()
		err := f.follow(ctx)
		if ctx.Err() != nil {
			break
		}
		if time.Since(began) > lastRetry {
			pause = firstRetry
		}
		f.failed(err)
		f.inbox.fail(err)
		sleep(ctx, pause)
	}
	f.inbox.fail(errors.New("the node is stopping"))
	saver.Wait()
	if _, err := f.save(); err != nil {
		glog.Errorf("%v: cannot save the index: %v", f, err)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// save returns the position that is now on disk.
func (f *Follower) save() (changelog.Position, error) {
	f.mu.Lock()
	saving := f.checkpoint
	f.mu.Unlock()
	checkpoint, err := json.Marshal(saving)
	if err == nil {
		err = f.Sink.Save(checkpoint)
	}
	return saving.Position, err
}

func (f *Follower) saveLoop(ctx context.Context) {
	var last string
	for pause := firstRetry; ctx.Err() == nil; sleep(ctx, pause) {
		// Polling is quick until the first load ends, so that the load is saved at once.
		if !f.Sink.Loaded() {
			continue
		}
		pause = saveInterval
		if f.Sink.Stale() != "" {
			// A search may have found damage while the table is idle.
			signal(f.inbox.wake)
		}
		position, err := f.save()
		f.mu.Lock()
		log := f.log
		f.mu.Unlock()
		if err == nil && log != nil {
			err = log.Passed(ctx, position)
		}
		if message := fmt.Sprint(err); message != last && ctx.Err() == nil {
			last = message
			if err != nil {
				glog.Errorf("%v: cannot save the index or its position: %v", f, err)
			}
		}
	}
}

// Refresh returns once searches see the rows with those keys as they are now.
func (f *Follower) Refresh(ctx context.Context, keys []schema.Key) (err error) {
	defer func() {
		// A caller that cancelled expects nothing, and the rows are read anyway.
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			f.clock.missed.Store(new(time.Now()))
		}
	}()
	if !f.Sink.Loaded() {
		return shard.ErrLoading
	}
	select {
	case err := <-f.inbox.refresh(keys):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
