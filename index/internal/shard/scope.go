package shard

import (
	"context"

	"bole/common/search"
	"bole/index/internal/exec"
	"bole/index/internal/segment"
)

// withSnapshot admits one call, and runs its work on what a scope leaves of the snapshot that
// Shard.snapshot picks. What work keeps must not lie in a segment's file.
func (s *Shard) withSnapshot(ctx context.Context, version uint64, hold bool, scope *search.Scope, work func(*snapshot) error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	whole, err := s.snapshot(version, hold)
	if err != nil {
		return err
	}
	return s.guard(whole, func() error {
		narrowed, err := whole.within(ctx, scope)
		if err != nil {
			return err
		}
		return work(narrowed)
	})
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
