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
	s, visible := &scoped{scope: scope, searcher: searcher}, *whole
	visible.Fields = nil
	for i, field := range whole.Fields {
		if !slices.Contains(scope.Hidden, i) {
			visible.Fields = append(visible.Fields, field)
		} else if field.Type == schema.Text {
			s.hiddenTexts++
		}
	}
	return &visible, s
}

// scoped does not embed its Searcher, so that a method added to the interface cannot pass unchecked.
type scoped struct {
	scope       *Scope
	searcher    Searcher
	hiddenTexts int
}

func (s *scoped) Search(ctx context.Context, request *Request) (*Result, error) {
	asked := *request
	asked.Scope, asked.Stats, asked.Projection = s.scope, request.Stats.resized(s.hiddenTexts), s.hiding(request.Projection)
	result, err := s.searcher.Search(ctx, &asked)
	if err != nil {
		return nil, withoutCauses(err)
	}
	result.Stats = result.Stats.resized(-s.hiddenTexts)
	return result, nil
}

// Fetch relies on its contract: the keys are those that Search found.
func (s *scoped) Fetch(ctx context.Context, request *FetchRequest) ([]Stored, error) {
	asked := *request
	asked.Projection = s.hiding(request.Projection)
	records, err := s.searcher.Fetch(ctx, &asked)
	return records, withoutCauses(err)
}

func (s *scoped) Tags(ctx context.Context, request *TagRequest) (*TagResult, error) {
	asked := *request
	asked.Scope = s.scope
	result, err := s.searcher.Tags(ctx, &asked)
	return result, withoutCauses(err)
}

// hiding returns a projection that also leaves out the hidden fields.
func (s *scoped) hiding(asked *Projection) *Projection {
	if len(s.scope.Hidden) == 0 {
		return asked
	}
	var projection Projection
	if asked != nil {
		projection = *asked
	}
	projection.Hidden = s.scope.Hidden
	return &projection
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
