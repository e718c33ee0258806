package search

import (
	"context"
	"errors"
	"slices"

	"bole/common/query"
	"bole/common/schema"
)

// Scope makes a shard answer as if it held only some records and fields. Unlike
// a filter in the query, it also bounds Stats and the counts of tags.
type Scope struct {
	// Filter may test hidden fields.
	Filter query.Node `json:"filter"`
	// Hidden has indexes of the collection's Fields. Stats then count the other
	// texts, in order, and end in a zero for each hidden one.
	Hidden []int `json:"hidden,omitempty"`
}

// Within returns the collection and the Searcher that are left of whole inside a
// scope. Nothing that they give out depends on what lies outside it.
func Within(scope *Scope, whole *schema.Collection, searcher Searcher) (*schema.Collection, Searcher) {
	s, visible := &scoped{scope: scope, whole: whole, searcher: searcher, shown: []int{}}, *whole
	visible.Fields = nil
	for i, field := range whole.Fields {
		if !slices.Contains(scope.Hidden, i) {
			visible.Fields, s.shown = append(visible.Fields, field), append(s.shown, i)
		} else if field.Type == schema.Text {
			s.hiddenTexts++
		}
	}
	return &visible, s
}

// scoped does not embed its Searcher, so that a method added to the interface cannot pass unchecked.
type scoped struct {
	scope       *Scope
	whole       *schema.Collection
	searcher    Searcher
	shown       []int
	hiddenTexts int
}

func (s *scoped) Search(ctx context.Context, request *Request) (*Result, error) {
	asked := *request
	asked.Scope, asked.Stats = s.scope, request.Stats.resized(s.hiddenTexts)
	result, err := s.searcher.Search(ctx, &asked)
	if err != nil {
		return nil, withoutCauses(err)
	}
	result.Stats = result.Stats.resized(-s.hiddenTexts)
	for i := range result.Hits {
		if hit := &result.Hits[i]; hit.Record != nil {
			record, err := s.project(*hit.Record)
			if err != nil {
				return nil, err
			}
			hit.Record = &record
		}
	}
	return result, nil
}

// Fetch relies on its contract: the keys are those that Search found.
func (s *scoped) Fetch(ctx context.Context, request *FetchRequest) ([]Stored, error) {
	records, err := s.searcher.Fetch(ctx, request)
	if err != nil {
		return nil, withoutCauses(err)
	}
	for i := range records {
		if records[i], err = s.project(records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (s *scoped) Tags(ctx context.Context, request *TagRequest) (*TagResult, error) {
	asked := *request
	asked.Scope = s.scope
	result, err := s.searcher.Tags(ctx, &asked)
	return result, withoutCauses(err)
}

// project drops the hidden fields, and with them the row's id, which is in no list of fields.
func (s *scoped) project(stored Stored) (Stored, error) {
	if s.scope.Hidden == nil {
		return stored, nil
	}
	record, err := s.whole.DecodeJSON(stored.JSON)
	if err != nil {
		return Stored{}, withheld{err}
	}
	return Stored{JSON: s.whole.AppendJSON(nil, record, s.shown)}, nil
}

// resized returns the Stats with more or fewer texts at the end.
func (s *Stats) resized(by int) *Stats {
	if s == nil || by == 0 {
		return s
	}
	sized := *s
	sized.Filled, sized.Tokens = nil, nil
	if texts := len(s.Filled) + by; texts > 0 {
		sized.Filled, sized.Tokens = make([]int, texts), make([]int, texts)
		copy(sized.Filled, s.Filled)
		copy(sized.Tokens, s.Tokens)
	}
	return &sized
}

// withheld is an error whose text may name a node, the database or a hidden field.
type withheld struct{ cause error }

func (withheld) Error() string   { return "the cause is shown only to a key" }
func (w withheld) Unwrap() error { return w.cause }

func withoutCauses(err error) error {
	missing, is := errors.AsType[*MissingError](err)
	if !is {
		return err
	}
	bare := &MissingError{Shards: missing.Shards}
	for _, cause := range missing.Causes {
		bare.Causes = append(bare.Causes, withheld{cause})
	}
	return bare
}
