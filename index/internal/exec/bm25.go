package exec

import (
	"context"

	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// BM25's usual constants: how soon repeats stop counting, and how much length counts.
const (
	k1 = 1.2
	b  = 0.75
)

// Stats returns what BM25 needs to know of the live records of some segments.
func Stats(ctx context.Context, work *Workspace, segments []*segment.LiveSegment, q *query.Query, stats *shardapi.Stats) error {
	for _, s := range segments {
		stats.Records += s.Len()
		for i, length := range s.TextLengths() {
			stats.Filled[i] += length.Records
			stats.Tokens[i] += length.Tokens
		}
		sets := make([]postings.Set, len(s.Texts))
		for number, phrase := range q.Phrases {
			if err := timeslice.Yield(ctx); err != nil {
				return err
			}
			for i, field := range s.Texts {
				list, err := s.Phrase(ctx, field, phrase)
				if err != nil {
					return err
				}
				sets[i] = list.Set
			}
			work.scratch.Reset(s.Space)
			stats.DocFreq[number] += work.scratch.And(work.scratch.Or(sets), s.Live).Len()
		}
	}
	return nil
}

// bm25 returns the score of each docID. Every record's sum is made in the same
// order from the same numbers, so it does not depend on the segment that it is in.
func (m *Matches) bm25(ctx context.Context, q *query.Query, stats *shardapi.Stats) ([]float32, error) {
	m.work.relevance = append(m.work.relevance[:0], make([]float32, m.segment.Size())...)
	sums := m.work.relevance
	for number, phrase := range q.Phrases {
		if err := timeslice.Yield(ctx); err != nil {
			return nil, err
		}
		for i, field := range m.segment.Texts {
			list, err := m.segment.Phrase(ctx, field, phrase)
			if err != nil {
				return nil, err
			}
			most := float32(float64(phrase.Weight) * m.segment.Collection.Fields[field].Weight * stats.IDF(number) * (k1 + 1))
			perToken, lengths := float32(k1*b/stats.MeanLength(i)), m.segment.Fields[field].Text.Lengths
			for _, hit := range list.Hits {
				freq := float32(hit.Count)
				// The conversion forbids a fused multiply and add, which only some processors have.
				sums[hit.Place] += most * freq / (freq + k1*(1-b) + float32(perToken*float32(lengths[hit.Place])))
			}
		}
	}
	return sums, nil
}
