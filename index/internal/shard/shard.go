// Package shard holds one slice of a collection: it searches an immutable
// snapshot, while one writer prepares and installs the next.
package shard

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"bole/common/schema"
	"bole/index/internal/exec"
	"bole/index/internal/forward"
	"bole/index/internal/segfile"
)

// ErrLoading means that the shard has not finished its first load.
var ErrLoading = errors.New("it is still loading")

// Shard is a shardapi.Shard. Only one goroutine may use its Updates.
type Shard struct {
	collection *schema.Collection
	number     int
	dir        segfile.Dir
	identity   Identity
	store      *forward.Store
	workspaces sync.Pool
	records    recordCache

	// writing is held from an Update to its Commit, and guards merging.
	writing sync.Mutex
	merging *merging

	current atomic.Pointer[snapshot]
	// loaded says that a load has ended, so that current may be searched.
	loaded atomic.Bool
	// stale is set, to the cause, while the records must be written again.
	stale atomic.Pointer[string]

	// damage is set, to the cause, once a file is known to be damaged.
	damage atomic.Pointer[string]
	// calls is read-locked by each call that uses the store, and locked to empty it.
	calls sync.RWMutex
	// scrub ends the scrub that Open began, if there is one.
	scrub  func()
	closed atomic.Bool

	// saved is the version in the manifest. checkpoint belongs to Save.
	saved      atomic.Uint64
	checkpoint []byte

	// mu guards past and pinned, and is held while current is replaced.
	mu sync.Mutex
	// past has the latest replaced snapshots, oldest first and with none left out.
	past   []replaced
	pinned map[uint64]pin
}

// Open returns the shard that was saved in dir, which it owns. If there is none
// that fits identity and is undamaged, the shard is empty and not Loaded.
func Open(dir string, collection *schema.Collection, number int, identity Identity) (*Shard, error) {
	s := &Shard{collection: collection, number: number, identity: identity, pinned: map[uint64]pin{}}
	s.dir = segfile.Dir{Path: dir, Guard: func(w io.Writer) io.Writer { return closable{s.store.GuardWriter(w), &s.closed} }}
	s.dir.Spare = func(bytes int) bool { return s.store.CanSpare(bytes) }
	s.workspaces.New = func() any { return new(exec.Workspace) }
	if err := s.restore(); err != nil {
		return nil, err
	}
	return s, nil
}

// closable stops a merge that outlasts its shard from writing.
type closable struct {
	io.Writer
	closed *atomic.Bool
}

func (c closable) Write(p []byte) (int, error) {
	if c.closed.Load() {
		return 0, os.ErrClosed
	}
	return c.Writer.Write(p)
}

func nextVersion(last uint64) uint64 { return max(last+1, uint64(time.Now().UnixMicro())) }

// Stale says why the records must be written again, with Update.RewriteAll.
// It is usually empty.
func (s *Shard) Stale() string {
	if cause := cmp.Or(s.damage.Load(), s.stale.Load()); cause != nil {
		return *cause
	}
	return ""
}

// KeepFree makes updates fail while the disk has only that many bytes to spare. It
// must come before the first.
func (s *Shard) KeepFree(bytes int64) { s.store.KeepFree(bytes) }

// CheckDiskSpace says why the disk cannot take an update, if it cannot.
func (s *Shard) CheckDiskSpace() error { return s.store.CheckDiskSpace() }

// Close must come after the last search and update. It removes a shard that is
// damaged or was never saved, which the next start could not use.
func (s *Shard) Close() error {
	s.closed.Store(true)
	s.stopScrub()
	if s.damage.Load() != nil {
		s.store.Abandon()
	} else if err := s.store.Close(); err != nil || s.saved.Load() != 0 {
		return err
	}
	return os.RemoveAll(s.dir.Path)
}

// MarkLoaded lets searches begin, after the first load.
func (s *Shard) MarkLoaded() error {
	if s.Loaded() {
		return nil
	}
	if err := s.store.Settle(); err != nil {
		return err
	}
	// The load's garbage is larger than the index.
	debug.FreeOSMemory()
	s.loaded.Store(true)
	return nil
}

// Loaded reports whether the shard can be searched.
func (s *Shard) Loaded() bool { return s.loaded.Load() }

// Len returns the number of records.
func (s *Shard) Len() int {
	n := 0
	for _, seg := range s.current.Load().segments {
		n += seg.Len()
	}
	return n
}
