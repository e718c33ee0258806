package search

import (
	"bole/common/query"
	"bole/common/schema"
)

// Scope makes a Backend answer as if it held only some records and fields. Unlike a
// filter in the query, it also bounds the statistics behind scores and the counts of
// tags: nothing that is given out may depend on what lies outside it.
//
// A nil Scope is the whole collection.
type Scope struct {
	// Filter may test hidden fields.
	Filter query.Node `json:"filter"`
	// Hidden has indexes of the collection's Fields.
	Hidden []int `json:"hidden,omitempty"`
}

// Visible returns the collection without the hidden fields.
func (s *Scope) Visible(whole *schema.Collection) *schema.Collection {
	if s == nil {
		return whole
	}
	return whole.Without(s.Hidden)
}

// Restrict returns a projection that also leaves out the hidden fields.
func (s *Scope) Restrict(asked *Projection) *Projection {
	if s == nil || len(s.Hidden) == 0 {
		return asked
	}
	var projection Projection
	if asked != nil {
		projection = *asked
	}
	projection.Hidden = s.Hidden
	return &projection
}
