package shardapi

import (
	"math"

	"bole/common/query"
	"bole/common/schema"
)

// Stats is what BM25 needs to know of a whole collection. It counts live records
// only, so it is the same however they are spread over shards and segments.
type Stats struct {
	Records int `json:"n"`
	// Filled counts the records that have some text, and Tokens their tokens, for
	// each text field in order. Inside a scope they count the visible texts, and end in
	// a zero for each hidden one.
	Filled []int `json:"f"`
	Tokens []int `json:"t"`
	// DocFreq counts the records that hold each of the query's Phrases.
	DocFreq []int `json:"h"`
}

// NewStats returns the Stats of no records.
func NewStats(collection *schema.Collection, q *query.Query) *Stats {
	s := &Stats{DocFreq: make([]int, len(q.Phrases))}
	for i := range collection.Fields {
		if collection.Fields[i].Type == schema.Text {
			s.Filled, s.Tokens = append(s.Filled, 0), append(s.Tokens, 0)
		}
	}
	return s
}

// Fits reports whether s could be the Stats of that query.
func (s *Stats) Fits(collection *schema.Collection, q *query.Query) bool {
	empty := NewStats(collection, q)
	return len(s.DocFreq) == len(empty.DocFreq) && len(s.Filled) == len(empty.Filled) && len(s.Tokens) == len(empty.Tokens)
}

// Add adds the Stats of other records.
func (s *Stats) Add(other *Stats) {
	s.Records += other.Records
	for i := range s.Filled {
		s.Filled[i], s.Tokens[i] = s.Filled[i]+other.Filled[i], s.Tokens[i]+other.Tokens[i]
	}
	for i := range s.DocFreq {
		s.DocFreq[i] += other.DocFreq[i]
	}
}

// IDF is the inverse document frequency of a phrase. It is above zero.
func (s *Stats) IDF(phrase int) float64 {
	docFreq := float64(max(s.DocFreq[phrase], 0))
	return math.Log1p((max(float64(s.Records)-docFreq, 0) + 0.5) / (docFreq + 0.5))
}

// MeanLength is that of a text field, in the records that have it.
func (s *Stats) MeanLength(text int) float64 {
	return max(float64(s.Tokens[text]), 1) / max(float64(s.Filled[text]), 1)
}

// Resized returns the Stats with zeros for more texts at the end, or with the last ones cut off.
func (s *Stats) Resized(by int) *Stats {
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
