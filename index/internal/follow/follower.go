// Package follow keeps a shard equal to its slice of the SQL table.
//
// Whatever says that a row may have changed, be it the log, a comparison or a
// write over HTTP, only names the row. One goroutine then reads it and puts what
// it finds in the shard. So a change can be told twice or out of order, and an
// older read never overwrites a newer one.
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
	DB         *table.DB
	Collection *schema.Collection
	Slice      table.Slice
	Shard      *shard.Shard
	// CompareInterval is the least pause between two routine comparisons.
	CompareInterval time.Duration
	// Node tells this follower from those of the shard's other copies.
	Node int
	// Timed keeps Age, which costs five small queries a second.
	Timed bool
}

// checkpoint is saved with a snapshot: the snapshot, what is owed here and the log
// from Position on together make up the table.
type checkpoint struct {
	Position changelog.Position `json:"position"`
	Keys     []uint64           `json:"keys,omitempty"`
	Rows     []uint64           `json:"rows,omitempty"`
	Compare  string             `json:"compare,omitempty"`
	Skipped  int                `json:"skipped,omitempty"`
	// Since is a time at which the snapshot was not behind. After a restart the lag counts from it.
	Since time.Time `json:"since,omitzero"`
}

// Follower is the one writer of a shard.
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
	if o.Shard.Whole() && json.Unmarshal(o.Shard.Note(), &f.checkpoint) != nil {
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
	saver.Go(func() { f.keepSaving(ctx) })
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
		f.inbox.refuse(err)
		sleep(ctx, pause)
	}
	f.inbox.refuse(errors.New("the node is stopping"))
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
	note, err := json.Marshal(saving)
	if err == nil {
		err = f.Shard.Save(note)
	}
	return saving.Position, err
}

func (f *Follower) keepSaving(ctx context.Context) {
	var last string
	for pause := firstRetry; ctx.Err() == nil; sleep(ctx, pause) {
		// Until the first load ends it looks often, so that the load is saved at once.
		if !f.Shard.Whole() {
			continue
		}
		pause = saveInterval
		position, err := f.save()
		f.mu.Lock()
		log := f.log
		f.mu.Unlock()
		if err == nil && log != nil {
			err = log.Passed(ctx, position)
		}
		if message := fmt.Sprint(err); message != last && ctx.Err() == nil {
			if last = message; err != nil {
				glog.Errorf("%v: cannot save the index or its position: %v", f, err)
			}
		}
	}
}

// Refresh returns once searches see the rows with those keys as they are now.
func (f *Follower) Refresh(ctx context.Context, keys []uint64) (err error) {
	defer func() {
		// A caller that has left relies on nothing, and the rows are read all the same.
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			f.clock.missed.Store(new(time.Now()))
		}
	}()
	if !f.Shard.Whole() {
		return shard.ErrLoading
	}
	select {
	case err := <-f.inbox.ask(keys):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
