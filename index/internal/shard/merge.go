package shard

import (
	"slices"

	"bole/index/internal/segment"
)

const (
	// Each segment is at least mergeRatio times the size of all that follow it. A
	// search then visits few segments, and a record is copied few times.
	mergeRatio = 8
	// A segment below smallSegment records is merged at once; that takes under a millisecond.
	smallSegment = 32
	// A merge of more than quickMerge, by MergeCost, would hold up the next changes.
	quickMerge = 2000
)

// merging is a merge that runs beside the updates.
type merging struct {
	// sources stand side by side in the current snapshot, unless they have died out.
	sources []*segment.LiveSegment
	// gone has the keys that were replaced or deleted since it began.
	gone []uint64
}

func (m *merging) reads(live *segment.LiveSegment) bool {
	return slices.ContainsFunc(m.sources, func(source *segment.LiveSegment) bool { return source.Segment == live.Segment })
}

// merge joins the newest segments, as far back as the first that is too small or
// mostly dead. It leaves a long merge to another goroutine, unless one is at work:
// then changes come faster than they can be merged, and had better wait.
// The caller holds writing.
func (s *Shard) merge(segments []*segment.LiveSegment) []*segment.LiveSegment {
	first, later := len(segments), 0
	for i := len(segments) - 1; i >= 0 && (s.merging == nil || !s.merging.reads(segments[i])); i-- {
		live := segments[i]
		if live.Len() < live.Size()/2 || later > 0 && (live.Len() < smallSegment || live.Len() < mergeRatio*later) {
			first = i
		}
		later += live.Len()
	}
	weight := 0
	for _, live := range segments[first:] {
		weight += live.MergeCost()
	}
	switch {
	case first == len(segments):
		return segments
	case weight > quickMerge && s.merging == nil:
		s.merging = &merging{sources: slices.Clone(segments[first:])}
		go s.finishMerge(s.merging)
		return segments
	}
	// A new slice, whose spare room keeps none of the merged segments alive.
	return append(segments[:first:first], s.join(segments[first:]))
}

func (s *Shard) join(segments []*segment.LiveSegment) *segment.LiveSegment {
	builder := segment.NewBuilder(s.collection)
	for _, live := range segments {
		builder.AddSegment(live)
	}
	return builder.Build().AllLive()
}

// finishMerge touches only memory, so Close need not wait for it.
func (s *Shard) finishMerge(m *merging) {
	merged := s.join(m.sources)
	s.writing.Lock()
	defer s.writing.Unlock()
	s.merging = nil
	current := s.current.Load()
	at := slices.IndexFunc(current.segments, m.reads)
	if at >= 0 {
		segments := slices.Insert(slices.DeleteFunc(slices.Clone(current.segments), m.reads), at, merged.Without(m.gone))
		s.install(&snapshot{version: nextVersion(current.version), segments: s.merge(segments)}, nil)
	}
}
