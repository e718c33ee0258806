package shardapi

import (
	"math"
	"math/bits"
	"slices"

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
	// DocFreq bounds the records that hold each of the query's Phrases in one field. Reduce sets it.
	DocFreq []int `json:"h,omitempty"`

	// A shard answers with these in place of DocFreq. Terms has the number of index terms in each
	// phrase, and TermDocFreqs the records that hold each of those terms in each text field.
	Terms        []int `json:"p,omitempty"`
	TermDocFreqs []int `json:"d,omitempty"`
	// TagDocFreqs has the records that hold each phrase in tags or enums, if any phrase asks for that.
	TagDocFreqs []int `json:"g,omitempty"`
}

// NewStats returns the Stats of no records.
func NewStats(collection *schema.Collection) *Stats {
	s := new(Stats)
	for i := range collection.Fields {
		if collection.Fields[i].Type == schema.Text {
			s.Filled, s.Tokens = append(s.Filled, 0), append(s.Tokens, 0)
		}
	}
	return s
}

// Fits reports whether s could be the Stats of that query.
func (s *Stats) Fits(collection *schema.Collection, q *query.Query) bool {
	empty := NewStats(collection)
	return len(s.DocFreq) == len(q.Phrases) && len(s.Filled) == len(empty.Filled) && len(s.Tokens) == len(empty.Tokens)
}

// Add adds the Stats of other records.
func (s *Stats) Add(other *Stats) {
	s.Records += other.Records
	for i := range s.Filled {
		s.Filled[i], s.Tokens[i] = s.Filled[i]+other.Filled[i], s.Tokens[i]+other.Tokens[i]
	}
	if s.Terms == nil {
		s.Terms, s.TermDocFreqs, s.TagDocFreqs = other.Terms, make([]int, len(other.TermDocFreqs)), make([]int, len(other.TagDocFreqs))
	}
	for i := range s.TagDocFreqs {
		s.TagDocFreqs[i] += other.TagDocFreqs[i]
	}
	for i := range s.TermDocFreqs {
		s.TermDocFreqs[i] += other.TermDocFreqs[i]
	}
}

// Reduce turns the sum of all shards into what a Selection takes. A term counts by the field in
// which it is commonest, a phrase by its rarest term, and two that stand near by the rarer.
func (s *Stats) Reduce(phrases []query.Phrase) *Stats {
	s.DocFreq = make([]int, len(phrases))
	rest, texts := s.TermDocFreqs, len(s.Filled)
	for i, terms := range s.Terms {
		if texts > 0 {
			s.DocFreq[i] = s.Records
			for range terms {
				s.DocFreq[i], rest = min(s.DocFreq[i], slices.Max(rest[:texts])), rest[texts:]
			}
		}
		if len(s.TagDocFreqs) > 0 {
			s.DocFreq[i] = max(s.DocFreq[i], s.TagDocFreqs[i])
		}
		if near := phrases[i].Near; phrases[i].IsNear() {
			s.DocFreq[i] = min(s.DocFreq[near[0]], s.DocFreq[near[1]])
		}
	}
	s.Records, s.Terms, s.TermDocFreqs, s.TagDocFreqs = rounded(s.Records), nil, nil, nil
	for _, counts := range [][]int{s.Filled, s.Tokens, s.DocFreq} {
		for i, count := range counts {
			counts[i] = rounded(count)
		}
	}
	return s
}

// rounded keeps a count's seven highest bits, which errs by under 2%. Few writes then change any score.
func rounded(count int) int {
	dropped := max(bits.Len(uint(count))-7, 0)
	return count >> dropped << dropped
}

// Equal compares two that were reduced.
func (s *Stats) Equal(other *Stats) bool {
	return s.Records == other.Records && slices.Equal(s.Filled, other.Filled) && slices.Equal(s.Tokens, other.Tokens) && slices.Equal(s.DocFreq, other.DocFreq)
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
