package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
	"bole/index/internal/textindex"
)

// clause is one part of a score in one segment: a phrase in one field, or a bonus.
type clause struct {
	phrase  textindex.Phrase
	scorer  textindex.Scorer
	lengths []uint32
	// earners is set for a bonus. Each of them gets limit.
	earners *postings.Set
	// limit is the most that the clause adds to a record's upper bound, and docFreq the most records that it adds to.
	limit   uint32
	docFreq int
}

// relevance is how the matches of one segment are scored by a query with phrases.
type relevance struct {
	*scoring
	// direct is the clauses that read no positions, with those first that can add most for their length.
	direct []clause
	// positional is the others. The Reserve of the direct clause of each one's rarest list covers it.
	positional []clause

	phrases []textindex.Phrase
	byList  map[*byte]int
}

func (r *relevance) release() {
	clear(r.direct)
	clear(r.positional)
	clear(r.phrases)
	clear(r.byList)
	r.direct, r.positional, r.phrases = r.direct[:0], r.positional[:0], r.phrases[:0]
	r.scoring = nil
}

// longest returns the most records that any direct clause has.
func (r *relevance) longest() (docFreq int) {
	for i := range r.direct {
		docFreq = max(docFreq, r.direct[i].docFreq)
	}
	return docFreq
}

// relevance makes the clauses of a query's phrases and of what scoring found of its bonuses.
func (m *Matches) relevance(ctx context.Context, q *query.Query, stats *shardapi.Stats, s *scoring) (*relevance, error) {
	r := &m.work.relevance
	r.release()
	r.scoring = s
	for text, field := range m.segment.Texts {
		if err := m.addClauses(ctx, q.Phrases, field, q.WeightOf(m.segment.Collection.Fields[field].Name), stats.MeanLength(text)); err != nil {
			return nil, err
		}
	}
	r.reserve()
	for i := range s.bonuses {
		b := &s.bonuses[i]
		r.direct = append(r.direct, clause{earners: &b.set, limit: b.points, docFreq: b.set.Len()})
	}
	slices.SortFunc(r.direct, func(a, b clause) int {
		return cmp.Compare(uint64(b.limit)*uint64(a.docFreq), uint64(a.limit)*uint64(b.docFreq))
	})
	return r, nil
}

// phraseWeights returns the score that each phrase nears, as it repeats, in a field of weight 1.
func (w *Workspace) phraseWeights(phrases []query.Phrase, stats *shardapi.Stats) []float64 {
	for i := len(w.weights); i < len(phrases); i++ {
		w.weights = append(w.weights, float64(phrases[i].Weight)*stats.IDF(i)*textindex.Saturation)
	}
	return w.weights
}

var errBadNear = errors.New("a phrase must be near an earlier one that has positions")

// addClauses adds those of one text field.
func (m *Matches) addClauses(ctx context.Context, phrases []query.Phrase, field int, weight, meanLength float64) error {
	r, work, index := &m.work.relevance, &m.work.text, m.segment.Fields[field].Text
	patterns, scale := work.compile(phrases), r.scale*weight
	r.phrases = r.phrases[:0]
	for i := range phrases {
		if only := phrases[i].Field; only != "" && only != m.segment.Collection.Fields[field].Name {
			r.phrases = append(r.phrases, textindex.Phrase{})
			continue
		}
		phrase, err := work.resolver.Phrase(ctx, index, m.segment.Segment, &patterns[i])
		if err != nil {
			return err
		}
		if near := phrases[i].Near; phrases[i].IsNear() {
			if min(near[0], near[1]) < 0 || max(near[0], near[1]) >= i || !patterns[near[0]].Positional() || !patterns[near[1]].Positional() {
				return errBadNear
			}
			phrase = work.resolver.Near(r.phrases[near[0]], r.phrases[near[1]])
		}
		r.phrases = append(r.phrases, phrase)
		c := clause{phrase: phrase, scorer: textindex.NewScorer(float32(r.weights[i]*scale), meanLength), lengths: index.Lengths, docFreq: phrase.MaxDocFreq()}
		if phrase.Single() {
			r.direct = append(r.direct, c)
		} else if c.docFreq > 0 {
			r.positional = append(r.positional, c)
		}
	}
	return nil
}

// reserve has each positional clause covered by a direct one, and sets the limits of those.
// A phrase is no more frequent in a record than its rarest list is.
func (r *relevance) reserve() {
	if r.byList == nil {
		r.byList = map[*byte]int{}
	}
	for i := 0; i < len(r.direct) && len(r.positional) > 0; i++ {
		r.byList[r.direct[i].phrase.List().ID()] = i
	}
	for _, c := range r.positional {
		at, listed := r.byList[c.phrase.List().ID()]
		if !listed {
			cover := c
			cover.phrase, cover.scorer.Weight = c.phrase.Rarest(), 0
			at, r.direct = len(r.direct), append(r.direct, cover)
			r.byList[c.phrase.List().ID()] = at
		}
		r.direct[at].scorer.Reserve += c.scorer.Weight * textindex.Margin
	}
	for i := range r.direct {
		c := &r.direct[i]
		c.limit = c.scorer.MaxPoints(c.phrase.List().Bound())
	}
}
