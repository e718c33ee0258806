package exec

import (
	"context"

	"bole/common/search"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
)

// Within returns the segment as it would be with only a scope's records and fields.
// It shares the segment's lists, and is only for searching.
func Within(ctx context.Context, s *segment.LiveSegment, scope *search.Scope) (*segment.LiveSegment, error) {
	// A Scratch that was never Reset has no arena, so its sets outlast it.
	work := &Workspace{scratch: postings.Scratch{DocSpace: s.Space}}
	filter, err := planner{s.Segment, &work.text}.plan(ctx, &scope.Filter)
	if err != nil {
		return nil, err
	}
	return &segment.LiveSegment{Segment: s.Hiding(scope.Hidden), Live: work.scratch.And(filter.intersect(ctx, work, s.Space.All()), s.Live)}, ctx.Err()
}
