package segment

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// lists is the inverted index. It always has each whole tag's postings. The
// records of a word are the union of its tags', or are decoded from a text's
// positions. They are made when first asked for, and kept within a budget.
type lists struct {
	// byTag has, for each tags field, its folded tags but the rarest: string → *list.
	byTag []sync.Map
	kept
}

// list is the records of a term.
type list struct {
	postings.Set
	// hits has how often a phrase stands in each record's text.
	hits []textindex.Hit
	// tally has the list's counts of enums, by field, once it was counted alone.
	tally atomic.Pointer[[][]int32]
}

// term is what a list is the postings of.
type term struct {
	op    query.Op
	field int
	text  string
}

// owned returns a copy to keep. The term's strings may be pieces of a large request.
func (t term) owned() term {
	return term{query.Op(strings.Clone(string(t.op))), t.field, strings.Clone(t.text)}
}

const (
	// budgetPerRecord holds the words and terms that are most asked of usual profiles. Half
	// as much again makes typed queries a tenth quicker, but ten million pass 2.5 GB.
	budgetPerRecord = 32
	// Text adds a share of its own lists' size to the budget.
	textShare = 4
	minBudget = 4 << 20
	// A segment of fewer records than this is soon merged into another. To enter its
	// tags in byTag would be a third of the work of following a busy table.
	passingSize = 1 << 15
	// A tag of fewer records than this is found through the vocabulary, for its entry
	// in byTag would be several times the size of its list.
	rareBelow = 8
)

func (l *lists) init(s *Segment) {
	l.budget = minBudget + budgetPerRecord*s.Size()
	for _, field := range s.texts {
		l.budget += len(s.columns[field].Text.Lists()) / textShare
	}
	l.byTag = make([]sync.Map, len(s.tags))
	for field, v := range s.tags {
		if v != nil && s.Size() >= passingSize {
			for id := range v.all() {
				if v.holders.Count(id) < rareBelow {
					break
				}
				l.byTag[field].Store(v.text(id), &list{Set: v.holders.Set(id)})
			}
			// Of millions of tags this takes a second, which no search should wait for.
			v.pieces()
		}
	}
}

// tag returns the list of a whole folded tag, or nil.
func (s *Segment) tag(field int, folded string) *list {
	v := s.tags[field]
	if v == nil {
		return nil
	}
	if entry, found := s.lists.byTag[field].Load(folded); found {
		return entry.(*list)
	}
	if id, found := v.folded.find(folded); found {
		return &list{Set: v.holders.Set(id)}
	}
	return nil
}

// list returns the records of a term, dead ones too. It may be nil if there are none.
func (s *Segment) list(ctx context.Context, t term) (*list, error) {
	if t.op == query.OpEqual {
		return s.tag(t.field, t.text), nil
	}
	if kept := s.lists.find(t); kept != nil {
		return kept, nil
	}
	if s.columns[t.field].Text != nil && (t.op == query.OpContains || t.op == query.OpPrefix) {
		return s.phrase(ctx, t.field, query.Phrase{Text: t.text, Prefix: t.op == query.OpPrefix})
	}
	if err := timeslice.Yield(ctx); err != nil {
		return nil, err
	}
	made, err := s.unite(ctx, t)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return s.lists.keep(t.owned(), made.Set, nil, len(t.text)+made.Added, made.Read), nil
}

// unite returns the records of a term, or only some if ctx ends.
func (s *Segment) unite(ctx context.Context, t term) (made postings.Made, _ error) {
	vocabulary, column := s.tags[t.field], &s.columns[t.field]
	switch {
	case t.op == query.OpLike && column.Text == nil:
		pattern, err := query.Like(t.text)
		if err != nil {
			return made, err
		}
		if vocabulary != nil {
			return vocabulary.holders.Union(slices.Collect(vocabulary.passing(paced(ctx, vocabulary.all()), pattern.MatchString))), nil
		}
		var codes []int32
		for code := range paced(ctx, upTo(len(column.Values))) {
			if value := column.Values[code]; value != "" && pattern.MatchString(fold.String(value)) {
				codes = append(codes, code)
			}
		}
		return s.enums[t.field].holders.Union(codes), nil
	case t.op == query.OpNull:
		var bare []uint64
		for place, posting := range s.space.Postings {
			if column.empty(place) {
				bare = append(bare, posting)
			}
		}
		set := s.space.NewSet(bare)
		return postings.Made{Set: set, Added: set.Bytes(), Read: s.space.All().Bytes()}, nil
	case vocabulary != nil && (t.op == query.OpContains || t.op == query.OpPrefix):
		return vocabulary.holders.Union(vocabulary.containing(t.text, t.op == query.OpPrefix)), nil
	}
	return made, s.misfit(t.op, t.field)
}
