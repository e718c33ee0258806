package shard

import (
	"slices"

	"bole/index/internal/segment"
)

const (
	// Each part is at least mergeRatio times the size of all that follow it. A
	// search then visits few parts, and a record is copied few times.
	mergeRatio = 8
	// A part below smallPart records is merged at once; that takes under a millisecond.
	smallPart = 32
	// A merge of more than quickMerge, by Part.Weight, would hold up the next changes.
	quickMerge = 2000
)

// merging is a merge that runs beside the updates.
type merging struct {
	// sources stand side by side in the current snapshot, unless they have died out.
	sources []*segment.Part
	// gone has the keys that were replaced or deleted since it began.
	gone []uint64
}

func (m *merging) reads(part *segment.Part) bool {
	return slices.ContainsFunc(m.sources, func(source *segment.Part) bool { return source.Segment == part.Segment })
}

// merge joins the newest parts, as far back as the first that is too small or
// mostly dead. It leaves a long merge to another goroutine, unless one is at work:
// then changes come faster than they can be merged, and had better wait.
// The caller holds writing.
func (s *Shard) merge(parts []*segment.Part) []*segment.Part {
	first, later := len(parts), 0
	for i := len(parts) - 1; i >= 0 && (s.merging == nil || !s.merging.reads(parts[i])); i-- {
		part := parts[i]
		if part.Len() < part.Size()/2 || later > 0 && (part.Len() < smallPart || part.Len() < mergeRatio*later) {
			first = i
		}
		later += part.Len()
	}
	weight := 0
	for _, part := range parts[first:] {
		weight += part.Weight()
	}
	switch {
	case first == len(parts):
		return parts
	case weight > quickMerge && s.merging == nil:
		s.merging = &merging{sources: slices.Clone(parts[first:])}
		go s.finishMerge(s.merging)
		return parts
	}
	// A new slice, whose spare room keeps none of the merged parts alive.
	return append(parts[:first:first], s.join(parts[first:]))
}

func (s *Shard) join(parts []*segment.Part) *segment.Part {
	builder := segment.NewBuilder(s.collection)
	for _, part := range parts {
		builder.AddPart(part)
	}
	return builder.Build().Whole()
}

// finishMerge touches only memory, so Close need not wait for it.
func (s *Shard) finishMerge(m *merging) {
	merged := s.join(m.sources)
	s.writing.Lock()
	defer s.writing.Unlock()
	s.merging = nil
	current := s.current.Load()
	at := slices.IndexFunc(current.parts, m.reads)
	if at >= 0 {
		parts := slices.Insert(slices.DeleteFunc(slices.Clone(current.parts), m.reads), at, merged.Without(m.gone))
		s.install(&snapshot{version: nextVersion(current.version), parts: s.merge(parts)}, nil)
	}
}
