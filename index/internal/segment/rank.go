package segment

import (
	"context"
	"math"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/postings"
)

// bonus is the matches that get some points which the others do not.
type bonus struct {
	set    postings.Set
	points int32
}

// scoring is what the matches' scores are made of.
type scoring struct {
	// base is the points that every match has.
	base    int32
	bonuses []bonus
	// relevance has each place's BM25, or is nil.
	relevance []float32
}

func (s *scoring) total(place int, bonus int32) float32 {
	if s.relevance != nil {
		return float32(s.base+bonus) + s.relevance[place]
	}
	return float32(s.base + bonus)
}

// Top returns the request's hits. It needs the request's Stats if there are Phrases.
func (m Matches) Top(ctx context.Context, request *search.Request, order search.Order) ([]search.Hit, error) {
	after, limit := request.After, min(request.Limit, m.Len())
	if limit == 0 {
		return nil, nil
	}
	s, err := m.scoring(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case len(order) > 0:
		return m.hits(m.sorted(order, after, limit), &s, order), nil
	case s.relevance != nil:
		return m.byScore(&s, after, limit), nil
	}
	// Matches with every bonus tie for the best score, so they stand in key
	// order. Often they fill the page, and no other match needs a score.
	perfect, best := m.set, s.base
	for _, b := range s.bonuses {
		perfect, best = m.work.scratch.And(perfect, b.set), best+b.points
	}
	if after == nil || after.Score == float32(best) {
		hits := make([]search.Hit, 0, limit)
		for place := range m.part.space.Places(perfect, m.placeAfter(after)) {
			if hits = append(hits, m.hit(place, float32(best))); len(hits) == limit {
				break
			}
		}
		if len(hits) == limit || len(s.bonuses) == 0 {
			return hits, nil
		}
	}
	return m.byScore(&s, after, limit), nil
}

func (m *Matches) scoring(ctx context.Context, request *search.Request) (s scoring, err error) {
	q := &request.Query
	if s.base = int32(q.Base); len(q.Bonuses) > 0 {
		m.set = m.work.scratch.Compact(m.set)
	}
	for i := range q.Bonuses {
		plan, err := m.part.plan(ctx, &q.Bonuses[i].When, tagsOnly)
		if err != nil {
			return s, err
		}
		switch b := (bonus{narrow(&m.work.scratch, m.set, &plan), int32(q.Bonuses[i].Points)}); b.set.Len() {
		case 0:
		case m.Len():
			s.base += b.points
		default:
			s.bonuses = append(s.bonuses, b)
		}
	}
	if len(q.Phrases) > 0 {
		s.relevance, err = m.relevance(ctx, q, request.Stats)
	}
	return s, err
}

// placeAfter returns the first place whose key is greater than the hit's.
func (m Matches) placeAfter(hit *search.Hit) int {
	if hit == nil {
		return 0
	}
	place, found := m.part.space.Seek(hit.Key)
	if found {
		place++
	}
	return place
}

// byScore scores every match, and returns the best.
func (m Matches) byScore(s *scoring, after *search.Hit, limit int) []search.Hit {
	space := m.part.space
	if len(m.work.scores) < space.Len() {
		m.work.scores = make([]int32, space.Len()+space.Len()/8)
	}
	scores := m.work.scores
	for _, b := range s.bonuses {
		for place := range space.Places(b.set, 0) {
			scores[place] += b.points
		}
	}
	// A higher score and a lower place make a smaller rank.
	best, next := newLeast(limit), m.placeAfter(after)
	for place := range space.Places(m.set, 0) {
		score := s.total(place, scores[place])
		scores[place] = 0
		if after == nil || score < after.Score || score == after.Score && place >= next {
			best.offer(uint64(^math.Float32bits(score))<<32 | uint64(place))
		}
	}
	ranks := best.sorted()
	hits := make([]search.Hit, len(ranks))
	for i, rank := range ranks {
		hits[i] = m.hit(int(uint32(rank)), math.Float32frombits(^uint32(rank>>32)))
	}
	return hits
}

func (m Matches) hit(place int, score float32) search.Hit {
	return search.Hit{Key: m.part.space.Key(place), Score: score, Digest: m.part.hashes[place]}
}

// hits describes the matches at places.
func (m Matches) hits(places []int, s *scoring, order search.Order) []search.Hit {
	hits := make([]search.Hit, len(places))
	for i, place := range places {
		var points int32
		for _, b := range s.bonuses {
			if m.part.space.Has(b.set, place) {
				points += b.points
			}
		}
		hits[i] = m.hit(place, s.total(place, points))
		hits[i].Sort = make([]string, len(order))
		for j, step := range order {
			if step.Index != schema.KeyIndex {
				column := &m.part.columns[step.Index]
				hits[i].Sort[j] = column.Values[column.code(place)]
			}
		}
	}
	return hits
}
