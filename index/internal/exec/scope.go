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
	filter, err := planner{Segment: s.Segment}.plan(ctx, &scope.Filter)
	if err != nil {
		return nil, err
	}
	// A Scratch that was never Reset has no arena, so its sets outlast it.
	scratch := postings.Scratch{DocSpace: s.Space}
	return &segment.LiveSegment{Segment: s.Hiding(scope.Hidden), Live: scratch.And(filter.intersect(ctx, &scratch, s.Space.All()), s.Live)}, ctx.Err()
}
