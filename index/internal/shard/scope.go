package shard

import (
	"context"

	"bole/common/search"
	"bole/index/internal/exec"
	"bole/index/internal/segment"
)

// scoped returns what a scope leaves of the snapshot that Shard.snapshot picks.
func (s *Shard) scoped(ctx context.Context, version uint64, hold bool, scope *search.Scope) (*snapshot, error) {
	whole, err := s.snapshot(version, hold)
	if err != nil {
		return nil, err
	}
	return whole.within(ctx, scope)
}

// within returns what a scope leaves of the snapshot. A nil one leaves all.
func (s *snapshot) within(ctx context.Context, scope *search.Scope) (_ *snapshot, err error) {
	if scope == nil {
		return s, nil
	}
	narrowed := &snapshot{version: s.version, segments: make([]*segment.LiveSegment, len(s.segments))}
	for i, live := range s.segments {
		narrowed.segments[i], err = exec.Within(ctx, live, scope)
		if err != nil {
			return nil, err
		}
	}
	return narrowed, nil
}
