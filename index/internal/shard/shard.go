// Package shard holds one slice of a collection: it searches an immutable
// snapshot, while one writer prepares and installs the next.
package shard

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/forward"
	"bole/index/internal/segment"
)

// ErrLoading means that the shard has no whole snapshot yet.
var ErrLoading = errors.New("it is still loading")

// How long a snapshot outlives its replacement.
const (
	// briefHold covers a search's two steps, with the wait for a frozen peer between.
	briefHold = 8 * time.Second
	// longHold covers a client that is slow to take one page of a stream.
	longHold = 2 * time.Minute
)

// snapshot is the shard at one moment. No key is live in two of its parts.
type snapshot struct {
	// version is the time of making, in microseconds, so no restart repeats one.
	version uint64
	// parts go from the oldest and largest to the newest.
	parts []*segment.Part
	// heldUntil is in Unix nanoseconds.
	heldUntil atomic.Int64
}

func (s *snapshot) hold(d time.Duration) {
	if until := time.Now().Add(d).UnixNano(); until > s.heldUntil.Load() {
		s.heldUntil.Store(until)
	}
}

func (s *snapshot) hash(key uint64) (uint64, bool) {
	for _, part := range s.parts {
		if hash, live := part.Hash(key); live {
			return hash, true
		}
	}
	return 0, false
}

// Shard is a search.Searcher. Only one goroutine may use its Updates.
type Shard struct {
	collection *schema.Collection
	number     int
	store      *forward.Store
	workspaces sync.Pool

	current atomic.Pointer[snapshot]
	// whole says that a load has ended, so that current may be searched.
	whole atomic.Bool

	mu sync.Mutex
	// replaced has the earlier snapshots that are still held, oldest first.
	replaced []*snapshot
}

// Open makes an empty shard in dir, which it owns.
func Open(dir string, collection *schema.Collection, number int) (*Shard, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	store, err := forward.Open(filepath.Join(dir, "records"))
	if err != nil {
		return nil, err
	}
	s := &Shard{collection: collection, number: number, store: store}
	s.workspaces.New = func() any { return new(segment.Workspace) }
	s.current.Store(new(snapshot))
	return s, nil
}

// Close must come after the last search and update.
func (s *Shard) Close() error { return s.store.Close() }

// MarkWhole lets searches begin, after the first load.
func (s *Shard) MarkWhole() error {
	if s.Whole() {
		return nil
	}
	if err := s.store.Settle(); err != nil {
		return err
	}
	// The load's garbage is larger than the index.
	debug.FreeOSMemory()
	s.whole.Store(true)
	return nil
}

// Whole reports whether the shard can be searched.
func (s *Shard) Whole() bool { return s.whole.Load() }

// Len returns the number of records.
func (s *Shard) Len() int {
	n := 0
	for _, part := range s.current.Load().parts {
		n += part.Len()
	}
	return n
}

// snapshot returns the one that versions names, or else the current one.
func (s *Shard) snapshot(versions search.Versions) (*snapshot, error) {
	if !s.Whole() {
		return nil, ErrLoading
	}
	version, current := versions.Of(s.number), s.current.Load()
	if version == 0 || version == current.version {
		return current, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, replaced := range slices.Backward(s.replaced) {
		if replaced.version == version {
			replaced.hold(briefHold)
			return replaced, nil
		}
	}
	return nil, search.ErrExpired
}

func (s *Shard) install(next *snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.current.Swap(next)
	last.hold(briefHold)
	now := time.Now().UnixNano()
	s.replaced = slices.DeleteFunc(append(s.replaced, last), func(r *snapshot) bool { return r.heldUntil.Load() < now })
	s.store.Forget(s.replaced[0].version)
}
