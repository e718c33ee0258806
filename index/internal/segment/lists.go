package segment

import (
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	"bole/common/fold"
	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/prose"
)

// lists is the inverted index. It always has each whole tag's postings. The
// postings of a word are the union of its tags', or are decoded from a text's
// positions. They are made when first asked for, and kept within a budget.
type lists struct {
	// byTag has, for each tags field, its folded tags: string → *list.
	byTag []sync.Map
	kept
}

// list is the records of a term.
type list struct {
	postings.Set
	// tag is a whole tag's number in the vocabulary.
	tag int32
	// hits has how often a phrase stands in each record's text.
	hits []prose.Hit
	// tally has the list's counts of enums, by field, once it was counted alone.
	tally atomic.Pointer[[][]int32]
	// bytes is what a kept list costs, and used when it was last asked for.
	bytes int
	used  atomic.Int64
}

// term is what a list is the postings of.
type term struct {
	op    query.Op
	field int
	text  string
}

const (
	// budgetPerRecord holds the unions of the words that usual profiles mostly have.
	budgetPerRecord = 48
	// Text adds a share of its own lists' size to the budget.
	textShare = 4
	minBudget = 8 << 20
	// A segment of fewer records than this is soon merged into another. To enter its
	// tags in byTag would be a third of the work of following a busy table.
	passingSize = 1 << 15
)

func (l *lists) init(s *Segment) {
	l.budget = minBudget + budgetPerRecord*int64(s.Size())
	for _, field := range s.texts {
		l.budget += int64(len(s.columns[field].Text.Lists()) / textShare)
	}
	l.byTag = make([]sync.Map, len(s.tags))
	for field, v := range s.tags {
		if v != nil && s.Size() >= passingSize {
			for id, folded := range v.folded {
				l.byTag[field].Store(folded, &v.holders[id])
			}
			v.ids = nil
		}
	}
}

// tag returns the list of a whole folded tag, or nil.
func (s *Segment) tag(field int, folded string) *list {
	if v := s.tags[field]; v != nil && v.ids != nil {
		if id, found := v.ids[folded]; found {
			return &v.holders[id]
		}
	} else if entry, found := s.lists.byTag[field].Load(folded); found {
		return entry.(*list)
	}
	return nil
}

// list returns the records of a term, dead ones too. It may be nil if there are none.
func (s *Segment) list(t term) (*list, error) {
	if t.op == query.OpEqual {
		return s.tag(t.field, t.text), nil
	}
	if kept := s.lists.find(t); kept != nil {
		return kept, nil
	}
	if s.columns[t.field].Text != nil && (t.op == query.OpContains || t.op == query.OpPrefix) {
		return s.phrase(t.field, query.Phrase{Text: t.text, Prefix: t.op == query.OpPrefix}), nil
	}
	sets, err := s.members(t)
	if err != nil {
		return nil, err
	}
	union, bytes := &list{Set: s.space.Union(sets)}, 0
	if len(sets) > 1 || t.op == query.OpNull {
		bytes = union.Bytes()
	}
	// The text may be a piece of a large request.
	s.lists.keep(term{t.op, t.field, strings.Clone(t.text)}, union, len(t.text)+bytes)
	return union, nil
}

// members returns the sets whose union is the records of a term.
func (s *Segment) members(t term) ([]postings.Set, error) {
	vocabulary, column := s.tags[t.field], &s.columns[t.field]
	var sets []postings.Set
	var candidates iter.Seq[int32]
	var test func(tag string) bool
	switch {
	case t.op == query.OpLike && column.Text == nil:
		pattern, err := query.Like(t.text)
		if err != nil {
			return nil, err
		}
		if vocabulary != nil {
			candidates, test = vocabulary.all(), pattern.MatchString
			break
		}
		for code, value := range column.Values {
			if value != "" && pattern.MatchString(fold.String(value)) {
				sets = append(sets, s.enums[t.field].holders[code])
			}
		}
		return sets, nil
	case t.op == query.OpNull:
		var bare []uint64
		for place, posting := range s.space.Postings {
			if column.empty(place) {
				bare = append(bare, posting)
			}
		}
		return []postings.Set{s.space.NewSet(bare)}, nil
	case vocabulary != nil && (t.op == query.OpContains || t.op == query.OpPrefix):
		prefix := t.op == query.OpPrefix
		// The candidates for a single character or word are just the tags that hold it.
		_, sure := vocabulary.pieces()[t.text]
		candidates = vocabulary.candidates(t.text, prefix)
		test = func(tag string) bool { return sure && !prefix || query.Find(tag, t.text, prefix, 0) >= 0 }
	default:
		return nil, s.misfit(t.op, t.field)
	}
	for id := range candidates {
		if test(vocabulary.folded[id]) {
			sets = append(sets, vocabulary.holders[id].Set)
		}
	}
	return sets, nil
}
