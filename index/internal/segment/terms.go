package segment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// List is the postings of a term, deleted records included.
type List struct {
	postings.Set
	// Hits has how often a phrase stands in each record's text.
	Hits []textindex.Hit
	// EnumCounts has the list's facet counts of packed enums, by field, once a search has stored them.
	EnumCounts atomic.Pointer[[][]int32]
}

// Term is a test of one field.
type Term struct {
	Op    query.Op
	Field int
	Text  string
}

// owned returns a copy for the cache. The term's strings may be slices of a large request.
func (t Term) owned() Term {
	return Term{query.Op(strings.Clone(string(t.Op))), t.Field, strings.Clone(t.Text)}
}

const (
	// budgetPerRecord holds the words and terms that are most asked of usual profiles. Half
	// as much again makes typed queries a tenth quicker, but ten million pass 2.5 GB.
	budgetPerRecord = 32
	// Text adds a share of its own lists' size to the budget.
	textShare = 4
	minBudget = 4 << 20
	// A segment of fewer records than this is soon merged into another. To enter its
	// tags in the sync.Map would be a third of the work of following a busy table.
	shortLivedSize = 1 << 15
	// A tag of fewer records than this is found through the term dictionary, for its entry
	// in the sync.Map would be several times the size of its list.
	rareBelow = 8
)

func (s *Segment) cacheBudget() int {
	budget := minBudget + budgetPerRecord*s.Size()
	for _, field := range s.Texts {
		budget += len(s.Fields[field].Text.Lists()) / textShare
	}
	return budget
}

// SetCacheBudget bounds the posting cache otherwise than by the segment's size. It must come before the first search.
func (s *Segment) SetCacheBudget(bytes int) { s.cache.budget = bytes }

func (t *Tags) warm() {
	for id := range t.Dict.All() {
		if t.Postings.Count(id) < rareBelow {
			break
		}
		t.byTerm.Store(t.Dict.Term(id), &List{Set: t.Postings.Set(id)})
	}
	t.Dict.Warm()
}

// Tag returns the list of a whole folded tag, or nil.
func (s *Segment) Tag(field int, folded string) *List {
	tags := s.Fields[field].Tags
	if tags == nil {
		return nil
	}
	if list, found := tags.byTerm.Load(folded); found {
		return list.(*List)
	}
	if id, found := tags.Dict.Find(folded); found {
		return &List{Set: tags.Postings.Set(id)}
	}
	return nil
}

// Postings returns the list of a term, which may be nil if it is empty. A word's list is
// the union of its tags' or is decoded from a text's positions, and is then cached.
func (s *Segment) Postings(ctx context.Context, t Term) (*List, error) {
	if t.Op == query.OpEqual {
		return s.Tag(t.Field, t.Text), nil
	}
	if cached := s.Cached(t); cached != nil {
		return cached, nil
	}
	if s.Fields[t.Field].Text != nil && (t.Op == query.OpContains || t.Op == query.OpPrefix) {
		return s.Phrase(ctx, t.Field, query.Phrase{Text: t.Text, Prefix: t.Op == query.OpPrefix})
	}
	if err := timeslice.Yield(ctx); err != nil {
		return nil, err
	}
	union, err := s.union(ctx, t)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return s.Cache(t, union), nil
}

// Cached returns nil for a term that is not in the posting cache.
func (s *Segment) Cached(t Term) *List { return s.cache.get(t) }

// Cache enters a term's records in the posting cache.
func (s *Segment) Cache(t Term, union postings.Union) *List {
	return s.cache.put(t.owned(), union.Set, nil, len(t.Text)+union.Added, union.Read)
}

// union returns the records of a term, or only some if ctx ends.
func (s *Segment) union(ctx context.Context, t Term) (none postings.Union, _ error) {
	field := &s.Fields[t.Field]
	switch {
	case t.Op == query.OpLike && field.Text == nil:
		pattern, err := query.Like(t.Text)
		if err != nil {
			return none, err
		}
		if tags := field.Tags; tags != nil {
			return tags.Postings.Union(slices.Collect(tags.Dict.Filter(timeslice.Paced(ctx, tags.Dict.All()), pattern.MatchString))), nil
		}
		var codes []int32
		for code := range timeslice.Paced(ctx, slices.Values(numbers[int32](field.Column.Distinct()))) {
			if value := field.Column.Value(int(code)); value != "" && pattern.MatchString(fold.String(value)) {
				codes = append(codes, code)
			}
		}
		return field.Enum.Postings.Union(codes), nil
	case t.Op == query.OpNull:
		var empty []uint64
		for docID, posting := range s.Space.Postings {
			if field.empty(docID) {
				empty = append(empty, posting)
			}
		}
		set := s.Space.NewSet(empty)
		return postings.Union{Set: set, Added: set.Bytes(), Read: s.Space.All().Bytes()}, nil
	case field.Tags != nil && (t.Op == query.OpContains || t.Op == query.OpPrefix):
		return field.Tags.Postings.Union(field.Tags.Dict.Containing(t.Text, t.Op == query.OpPrefix)), nil
	}
	return none, s.Inapplicable(t.Op, t.Field)
}

// Inapplicable returns the error for an op that does not suit a field's type.
func (s *Segment) Inapplicable(op query.Op, field int) error {
	return fmt.Errorf("%q does not apply to the field %s", op, s.Collection.Fields[field].Name)
}

// empty reports whether a record has no text or no tags.
func (f *Field) empty(docID int) bool {
	if f.Text != nil {
		return f.Text.Lengths[docID] == 0
	}
	from, to := f.Column.Span(docID)
	return from == to
}

// nearTerm is the cache key of a phrase that stands near another.
type nearTerm struct {
	field      int
	text, near string
}

// Phrase returns the list of a phrase in a text field.
func (s *Segment) Phrase(ctx context.Context, field int, p query.Phrase) (*List, error) {
	// The text may be a slice of a large request.
	p.Text, p.Near = strings.Clone(p.Text), strings.Clone(p.Near)
	var key any = Term{query.OpContains, field, p.Text}
	if p.Near != "" {
		key = nearTerm{field, p.Text, p.Near}
	} else if p.Prefix {
		key = Term{query.OpPrefix, field, p.Text}
	}
	if cached := s.cache.get(key); cached != nil {
		return cached, nil
	}
	var hits []textindex.Hit
	if index := s.Fields[field].Text; p.Near != "" {
		hits = index.Near(ctx, p.Text, p.Near)
	} else {
		hits = index.Find(ctx, p.Text, p.Prefix)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	list := make([]uint64, len(hits))
	for i, hit := range hits {
		list[i] = s.Space.Postings[hit.Place]
	}
	set := s.Space.NewSet(list)
	bytes := len(p.Text) + len(p.Near) + set.Bytes() + 8*cap(hits)
	return s.cache.put(key, set, hits, bytes, bytes), nil
}
