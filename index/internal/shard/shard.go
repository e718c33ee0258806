// Package shard holds one slice of a collection: it searches an immutable
// snapshot, while one writer prepares and installs the next.
package shard

import (
	"errors"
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
	dir        string
	identity   Identity
	store      *forward.Store
	workspaces sync.Pool

	current atomic.Pointer[snapshot]
	// whole says that a load has ended, so that current may be searched.
	whole atomic.Bool
	// damaged says that a read found a record in Badger that is not what was put there.
	damaged atomic.Bool

	// saved is the version in the manifest. files and note belong to Save.
	saved atomic.Uint64
	files map[*segment.Segment]string
	note  []byte

	mu sync.Mutex
	// replaced has the earlier snapshots that are still held, oldest first.
	replaced []*snapshot
}

// Open returns the shard that was saved in dir, which it owns. If there is none
// that fits identity and is sound, the shard is empty and not Whole.
func Open(dir string, collection *schema.Collection, number int, identity Identity) (*Shard, error) {
	s := &Shard{collection: collection, number: number, dir: dir, identity: identity}
	s.workspaces.New = func() any { return new(segment.Workspace) }
	if err := s.restore(); err != nil {
		return nil, err
	}
	return s, nil
}

func nextVersion(last uint64) uint64 { return max(last+1, uint64(time.Now().UnixMicro())) }

// Damaged reports whether records must be written again, by an Update that is Thorough.
func (s *Shard) Damaged() bool { return s.damaged.Load() }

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

// install replaces the current snapshot, unless next is nil, and lets go of those
// that nothing holds any more.
func (s *Shard) install(next *snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next != nil {
		last := s.current.Swap(next)
		last.hold(briefHold)
		s.replaced = append(s.replaced, last)
	}
	now := time.Now().UnixNano()
	s.replaced = slices.DeleteFunc(s.replaced, func(r *snapshot) bool { return r.heldUntil.Load() < now })
	// After a crash, Badger must still have what the saved snapshot reads.
	oldest := s.saved.Load()
	if len(s.replaced) > 0 {
		oldest = min(oldest, s.replaced[0].version)
	}
	if s.Whole() {
		s.store.Forget(oldest)
	}
}
