package shard

import (
	"runtime/debug"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
)

const (
	// Each segment is at least mergeRatio times the size of all that follow it. A
	// search then visits few segments, and a record is copied few times.
	mergeRatio = 8
	// A segment below smallSegment records is merged at once; that takes under a millisecond.
	smallSegment = 32
	// A merge of more than quickMerge, by MergeCost, would hold up the next changes.
	quickMerge   = 2000
	manySegments = 24
	// After a long merge the next waits restRatio times as long, up to maxRest. So a burst of changes
	// has the processors, and its segments are then merged in one pass.
	restRatio, maxRest = 5, 3 * time.Second
	// mergeRetry is the pause after a long merge has failed, as on a full disk.
	mergeRetry = time.Minute
	largeFile  = 32 << 20
)

// merging is a merge that runs beside the updates.
type merging struct {
	// sources stand side by side in the current snapshot, unless they have died out. The rest after a merge has none.
	sources []*segment.LiveSegment
	// gone has the keys that were replaced or deleted since it began.
	gone []schema.Key
}

func (m *merging) reads(live *segment.LiveSegment) bool {
	return slices.ContainsFunc(m.sources, func(source *segment.LiveSegment) bool { return source.Segment == live.Segment })
}

// merge joins the newest segments, as far back as the first that is too small or mostly dead. It leaves a long
// merge to another goroutine. While that works or rests it makes only quick ones, unless
// manySegments have gathered: then changes come faster than they can be merged, and had better wait.
// The caller holds writing.
func (s *Shard) merge(segments []*segment.LiveSegment) []*segment.LiveSegment {
	first, firstQuick, later, weight, free := len(segments), len(segments), 0, 0, 0
	for i := len(segments) - 1; i >= 0 && (s.merging == nil || !s.merging.reads(segments[i])); i-- {
		live := segments[i]
		weight, free = weight+live.MergeCost(), free+1
		if live.Len() < live.Size()/2 || later > 0 && (live.Len() < smallSegment || live.Len() < mergeRatio*later) {
			first = i
			if weight <= quickMerge {
				firstQuick = i
			}
		}
		later += live.Len()
	}
	switch {
	case first < firstQuick && (s.merging == nil || s.merging.sources == nil && free >= manySegments):
		s.merging = &merging{sources: slices.Clone(segments[first:])}
		go s.finishMerge(s.merging)
		return segments
	case free < manySegments:
		first = firstQuick
	}
	if first == len(segments) {
		return segments
	}
	merged, err := s.join(segments[first:])
	if err != nil {
		return segments
	}
	// A new slice, whose spare room keeps none of the merged segments alive.
	return append(segments[:first:first], merged)
}

// join logs its error, which costs only speed: the segments serve as they are.
func (s *Shard) join(segments []*segment.LiveSegment) (merged *segment.LiveSegment, _ error) {
	err := s.guard(newSnapshot(0, segments), func() error {
		builder := segment.NewBuilder(s.collection, s.dir)
		for _, live := range segments {
			builder.AddSegment(live)
		}
		built, err := builder.Build()
		if err == nil {
			merged = built.AllLive()
		}
		return err
	})
	if err != nil && !s.closed.Load() {
		glog.Warningf("%s, shard %d: cannot merge segments: %v", s.collection.Name, s.number, err)
	}
	return merged, err
}

// finishMerge writes only a temporary file, so Close need not wait for it.
func (s *Shard) finishMerge(m *merging) {
	began := time.Now()
	merged, err := s.join(m.sources)
	if err != nil {
		// Meanwhile newer segments are merged without these.
		time.AfterFunc(mergeRetry, func() { s.resumeMerging(m) })
		return
	}
	s.installMerged(m, merged, min(restRatio*time.Since(began), maxRest))
	if merged.File.Size() >= largeFile {
		// Only a garbage collection closes the files that were merged, and frees their disk space.
		debug.FreeOSMemory()
	}
}

// installMerged ends a merge, and begins the rest after it.
func (s *Shard) installMerged(m *merging, merged *segment.LiveSegment, rest time.Duration) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.merging != m {
		return
	}
	resting := new(merging)
	s.merging = resting
	time.AfterFunc(rest, func() { s.resumeMerging(resting) })
	current := s.current.Load()
	if at := slices.IndexFunc(current.segments, m.reads); at >= 0 && !s.closed.Load() {
		// If the new file is damaged already, the old ones go on serving.
		_ = segfile.Recover([]*segfile.File{merged.File}, func() error {
			s.installMerges(slices.Insert(slices.DeleteFunc(slices.Clone(current.segments), m.reads), at, merged.Without(m.gone)))
			return nil
		})
	}
	m.sources = nil
}

// resumeMerging ends a rest, or the pause after a merge that failed.
func (s *Shard) resumeMerging(m *merging) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.merging != m {
		return
	}
	s.merging, m.sources = nil, nil
	if !s.closed.Load() {
		s.installMerges(s.current.Load().segments)
	}
}

// installMerges makes the merges that some segments need, and installs the result if it is new. They hold the current snapshot's records.
func (s *Shard) installMerges(segments []*segment.LiveSegment) {
	current := s.current.Load()
	if segments = s.merge(segments); !slices.Equal(segments, current.segments) {
		// The very next version sees no record that an update wrote and then failed to install.
		s.install(newSnapshot(current.version+1, segments), nil)
	}
}
