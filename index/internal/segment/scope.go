package segment

import (
	"context"
	"slices"

	"bole/common/search"
	"bole/index/internal/postings"
)

// Within returns the part as it would be with only a scope's records and fields.
// It shares the segment's lists, and is only for searching.
func (p *Part) Within(ctx context.Context, scope *search.Scope) (*Part, error) {
	plan, err := p.plan(ctx, &scope.Filter, tagsAndText)
	if err != nil {
		return nil, err
	}
	// A Scratch that was never Reset has no memory of its own, so its sets last.
	scratch := postings.Scratch{Space: p.space}
	return &Part{Segment: p.hiding(scope.Hidden), live: scratch.And(narrow(ctx, &scratch, p.space.All(), &plan), p.live)}, ctx.Err()
}

// hiding returns the segment with some fields neither searched nor found by name.
// The others keep their indexes.
func (s *Segment) hiding(hidden []int) *Segment {
	if len(hidden) == 0 {
		return s
	}
	view, collection := *s, *s.collection
	view.collection, collection.Fields = &collection, slices.Clone(collection.Fields)
	view.tags, view.columns = slices.Clone(s.tags), slices.Clone(s.columns)
	view.texts = slices.DeleteFunc(slices.Clone(s.texts), func(field int) bool { return slices.Contains(hidden, field) })
	for _, field := range hidden {
		collection.Fields[field].Name, view.tags[field], view.columns[field] = "", nil, column{}
	}
	return &view
}
