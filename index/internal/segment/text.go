package segment

import (
	"context"
	"strings"

	"bole/common/query"
	"bole/common/search"
	"bole/common/timeslice"
	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// BM25's usual constants: how soon repeats stop counting, and how much length counts.
const (
	saturation  = 1.2
	lengthShare = 0.75
)

// nearTerm names the list of a phrase that stands near another.
type nearTerm struct {
	field      int
	text, near string
}

// phrase returns the list of a phrase in a text field.
func (s *Segment) phrase(ctx context.Context, field int, p query.Phrase) (*list, error) {
	// The text may be a piece of a large request.
	p.Text, p.Near = strings.Clone(p.Text), strings.Clone(p.Near)
	var name any = term{query.OpContains, field, p.Text}
	if p.Near != "" {
		name = nearTerm{field, p.Text, p.Near}
	} else if p.Prefix {
		name = term{query.OpPrefix, field, p.Text}
	}
	if kept := s.lists.find(name); kept != nil {
		return kept, nil
	}
	var hits []textindex.Hit
	if index := s.columns[field].Text; p.Near != "" {
		hits = index.Near(ctx, p.Text, p.Near)
	} else {
		hits = index.Find(ctx, p.Text, p.Prefix)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	holders := make([]uint64, len(hits))
	for i, hit := range hits {
		holders[i] = s.space.Postings[hit.Place]
	}
	set := s.space.NewSet(holders)
	bytes := len(p.Text) + len(p.Near) + set.Bytes() + 8*cap(hits)
	return s.lists.keep(name, set, hits, bytes, bytes), nil
}

// Survey adds the part's live records to the Stats of a query.
func (p *Part) Survey(ctx context.Context, work *Workspace, q *query.Query, stats *search.Stats) error {
	p.lengthsOnce.Do(func() {
		p.lengths = search.NewStats(p.collection, new(query.Query))
		for i, field := range p.texts {
			lengths := p.columns[field].Text.Lengths
			for place := range p.space.Places(p.live, 0) {
				p.lengths.Filled[i] += int(min(lengths[place], 1))
				p.lengths.Tokens[i] += int(lengths[place])
			}
		}
	})
	own := search.Stats{Records: p.Len(), Filled: p.lengths.Filled, Tokens: p.lengths.Tokens}
	sets := make([]postings.Set, len(p.texts))
	for _, phrase := range q.Phrases {
		if err := timeslice.Yield(ctx); err != nil {
			return err
		}
		for i, field := range p.texts {
			found, err := p.phrase(ctx, field, phrase)
			if err != nil {
				return err
			}
			sets[i] = found.Set
		}
		work.scratch.Reset(p.space)
		own.Holders = append(own.Holders, work.scratch.And(work.scratch.Or(sets), p.live).Len())
	}
	stats.Add(&own)
	return nil
}

// relevance returns the BM25 of each place. Every record's sum is made in the same
// order from the same numbers, so it does not depend on the segment that it is in.
func (m Matches) relevance(ctx context.Context, q *query.Query, stats *search.Stats) ([]float32, error) {
	m.work.relevance = append(m.work.relevance[:0], make([]float32, m.part.Size())...)
	sums := m.work.relevance
	for number, phrase := range q.Phrases {
		if err := timeslice.Yield(ctx); err != nil {
			return nil, err
		}
		for i, field := range m.part.texts {
			found, err := m.part.phrase(ctx, field, phrase)
			if err != nil {
				return nil, err
			}
			most := float32(float64(phrase.Weight) * m.part.collection.Fields[field].Weight * stats.Rarity(number) * (saturation + 1))
			perToken, lengths := float32(saturation*lengthShare/stats.MeanLength(i)), m.part.columns[field].Text.Lengths
			for _, hit := range found.hits {
				count := float32(hit.Count)
				// The conversion forbids a fused multiply and add, which only some processors have.
				sums[hit.Place] += most * count / (count + saturation*(1-lengthShare) + float32(perToken*float32(lengths[hit.Place])))
			}
		}
	}
	return sums, nil
}
