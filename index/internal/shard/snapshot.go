package shard

import (
	"errors"
	"maps"
	"slices"
	"time"

	"bole/common/schema"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

const (
	// briefHold is how long the records of a replaced snapshot can be fetched. It
	// covers a search's two steps, with the wait for a frozen peer between.
	briefHold = 8 * time.Second
	// longHold covers a client that is slow to take one page of a stream.
	longHold = 2 * time.Minute
)

// snapshot is the shard at one moment. No key is live in two of its segments.
type snapshot struct {
	// version is the time of making, in microseconds, so no restart repeats one.
	version uint64
	// segments go from the oldest and largest to the newest.
	segments []*segment.LiveSegment
	files    []*segfile.File
}

func newSnapshot(version uint64, segments []*segment.LiveSegment) *snapshot {
	return &snapshot{version, segments, files(segments)}
}

// find returns the index of the segment in which a key is live, or -1, and its docID there.
func (s *snapshot) find(key schema.Key) (at, docID int) {
	for i, seg := range s.segments {
		if docID, live := seg.Find(key); live {
			return i, docID
		}
	}
	return -1, 0
}

func (s *snapshot) hash(key schema.Key) (_ uint64, live bool) {
	if at, docID := s.find(key); at >= 0 {
		return s.segments[at].Digests.At(docID), true
	}
	return 0, false
}

// replaced is enough of a snapshot to fetch from it. It keeps no segment, for a
// busy table makes the same records into new ones many times a second.
type replaced struct {
	version uint64
	until   time.Time
	// gone has the digests of the records that the next snapshot changed or deleted.
	gone map[schema.Key]uint64
}

// pin keeps a whole snapshot for a stream, which searches it again for each page.
type pin struct {
	*snapshot
	until time.Time
}

// snapshot returns the one with that version, or the current one for 0. With
// hold it can be asked for again after it is replaced.
func (s *Shard) snapshot(version uint64, hold bool) (*snapshot, error) {
	found := s.current.Load()
	isCurrent := version == 0 || version == found.version
	if isCurrent && !hold {
		return found, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isCurrent {
		found = s.pinned[version].snapshot
		if found == nil {
			return nil, shardapi.ErrExpired
		}
	}
	s.pinned[found.version] = pin{found, time.Now().Add(longHold)}
	return found, nil
}

// Pinned reports whether a stream may come back for another page.
func (s *Shard) Pinned() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pinned) > 0
}

// hashes returns the digests that the records with those keys had at a version.
func (s *Shard) hashes(version uint64, keys []schema.Key) ([]uint64, error) {
	base := s.current.Load()
	var since []replaced
	if version != base.version {
		s.mu.Lock()
		defer s.mu.Unlock()
		if pinned := s.pinned[version].snapshot; pinned != nil {
			base = pinned
		} else if at := slices.IndexFunc(s.past, func(r replaced) bool { return r.version == version }); at >= 0 {
			base, since = s.current.Load(), s.past[at:]
		} else {
			return nil, shardapi.ErrExpired
		}
	}
	hashes := make([]uint64, len(keys))
	return hashes, s.guard(base, func() error {
		for i, key := range keys {
			var live bool
			for j := 0; j < len(since) && !live; j++ {
				hashes[i], live = since[j].gone[key]
			}
			if !live {
				hashes[i], live = base.hash(key)
			}
			if !live {
				return errors.New("the snapshot lacks a record that was asked for")
			}
		}
		return nil
	})
}

// install replaces the current snapshot.
func (s *Shard) install(next *snapshot, gone map[schema.Key]uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.past = append(s.past, replaced{s.current.Swap(next).version, time.Now().Add(briefHold), gone})
}

// release lets go of the snapshots that nothing holds any more.
func (s *Shard) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.past = slices.DeleteFunc(s.past, func(r replaced) bool { return r.until.Before(now) })
	maps.DeleteFunc(s.pinned, func(_ uint64, p pin) bool { return p.until.Before(now) })
	// After a crash, Badger must still have what the saved snapshot reads.
	oldest := s.saved.Load()
	if len(s.past) > 0 {
		oldest = min(oldest, s.past[0].version)
	}
	for version := range s.pinned {
		oldest = min(oldest, version)
	}
	if s.Loaded() {
		s.store.Forget(oldest)
	}
}
