package segment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// Tags is the inverted index of a tags field.
type Tags struct {
	Postings postings.Inverted
	// byTerm maps a folded tag to its *List. It is filled from the file as tags are used.
	byTerm sync.Map
	rare   atomic.Int64
}

// List is the postings of a term, deleted records included.
type List struct {
	postings.Set
	// text is set in place of Set for a term of a text field.
	text *textindex.List
	// EnumCounts has the list's facet counts of packed enums, by field, once a search has stored them.
	EnumCounts atomic.Pointer[[][]int32]
}

// Term is a test of one field.
type Term struct {
	Op    query.Op
	Field int
	Text  string
}

const (
	// The budget is mostly for entries, since their lists lie in the annex. Usual profiles
	// have about as many distinct words and terms in budgetRecords as in any more.
	budgetPerRecord, budgetRecords = 48, 400_000
	// Text adds a share of its own lists' size to the budget, for the lists of prefixes.
	textShare = 64
	minBudget = 4 << 20
	// The sync.Map takes only maxRare tags of fewer records than rareBelow. There can be
	// millions, and an entry is several times the size of such a list.
	rareBelow, maxRare = 8, 1 << 14
)

func (s *Segment) cacheBudget() int {
	budget := minBudget + budgetPerRecord*min(s.Size(), budgetRecords)
	for _, field := range s.Texts {
		budget += s.Fields[field].Text.Bytes() / textShare
	}
	return budget
}

// SetCacheBudget bounds the posting cache otherwise than by the segment's size. It must come before the first search.
func (s *Segment) SetCacheBudget(bytes int) { s.cache.budget = bytes }

// Tag returns the list of a whole folded tag, or nil.
func (s *Segment) Tag(field int, folded string) *List {
	tags := s.Fields[field].Tags
	if tags == nil {
		return nil
	}
	if list, found := tags.byTerm.Load(folded); found {
		return list.(*List)
	}
	id, found := s.Fields[field].Dict.Find(folded)
	if !found {
		return nil
	}
	list := &List{Set: tags.Postings.Set(id)}
	if list.Len() < rareBelow && tags.rare.Add(1) > maxRare {
		return list
	}
	entered, _ := tags.byTerm.LoadOrStore(strings.Clone(folded), list)
	return entered.(*List)
}

// Postings returns the list of a term, which may be nil if it is empty. A word's list is
// the union of its tags', and is then cached.
func (s *Segment) Postings(ctx context.Context, t Term) (*List, error) {
	field := &s.Fields[t.Field]
	switch {
	case field.Enum != nil && field.Dict != nil && t.Op.LooksForWords():
		return s.enumPostings(t), ctx.Err()
	case t.Op == query.OpEqual:
		return s.Tag(t.Field, t.Text), nil
	// Most two words are never written as one, and to cache that would only crowd out lists.
	case field.Tags != nil && (t.Op == query.OpWord || t.Op == query.OpPhone) && len(field.Dict.Containing(t.Op, t.Text)) == 0:
		return nil, nil
	}
	if cached := s.Cached(t); cached != nil {
		return cached, nil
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

// fewValues is the most in an enum whose dictionary is asked sooner than the cache.
const fewValues = 1024

// enumPostings returns the records whose value holds some words, or nil. Most terms stand in no value, which is not cached.
func (s *Segment) enumPostings(t Term) *List {
	field := &s.Fields[t.Field]
	if _, size := utf8.DecodeRuneInString(t.Text); size == len(t.Text) && t.Op == query.OpContains {
		t.Op = query.OpEqual
	}
	if field.Dict.Len() > fewValues {
		if cached := s.Cached(t); cached != nil {
			return cached
		}
	}
	terms := field.Dict.Containing(t.Op, t.Text)
	if len(terms) == 0 {
		return nil
	}
	if cached := s.Cached(t); cached != nil {
		return cached
	}
	var codes []int32
	for _, id := range terms {
		codes = append(codes, field.Dict.Spellings(id)...)
	}
	return s.Cache(t, field.Enum.Postings.Union(codes))
}

// Cached returns nil for a term that is not in the posting cache.
func (s *Segment) Cached(t Term) *List { return s.cache.get(t) }

// Cache enters a term's records in the posting cache.
func (s *Segment) Cache(t Term, union postings.Union) *List {
	union = union.Annexed(s.File)
	return s.cache.put(t, &entry{List: List{Set: union.Set}}, union.Added, union.Read)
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
			return tags.Postings.Union(slices.Collect(field.Dict.Filter(timeslice.Paced(ctx, field.Dict.All()), pattern.MatchString))), nil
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
	case field.Tags != nil && t.Op.LooksForWords():
		return field.Tags.Postings.Union(field.Dict.Containing(t.Op, t.Text)), nil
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
	from, to := f.Column.Codes().Span(docID)
	return from == to
}
