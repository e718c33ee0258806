package shard

import (
	"context"

	"bole/common/search"
	"bole/index/internal/segment"
)

// within returns what a scope leaves of the snapshot. A nil one leaves all.
func (s *snapshot) within(ctx context.Context, scope *search.Scope) (_ *snapshot, err error) {
	if scope == nil {
		return s, nil
	}
	narrowed := &snapshot{version: s.version, parts: make([]*segment.Part, len(s.parts))}
	for i, part := range s.parts {
		if narrowed.parts[i], err = part.Within(ctx, scope); err != nil {
			return nil, err
		}
	}
	return narrowed, nil
}
