package segment

import (
	"context"
	"math"

	"bole/common/query"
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
	if len(order) == 0 && len(request.Query.Phrases) == 0 {
		if hits, err := m.firstPerfect(ctx, &request.Query, after, limit); hits != nil || err != nil {
			return hits, err
		}
	}
	s, err := m.scoring(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case len(order) > 0:
		places := m.sorted(ctx, order, after, limit)
		if err := before(ctx, len(places)*(len(s.bonuses)+len(order)), perRecord); err != nil {
			return nil, err
		}
		return m.hits(places, &s, order), nil
	case s.relevance != nil:
		return m.byScore(ctx, &s, after, limit)
	}
	// Matches with every bonus tie for the best score, so they stand in key
	// order. Often they fill the page, and no other match needs a score.
	perfect, best := m.set, s.base
	for _, b := range s.bonuses {
		perfect, best = m.work.scratch.And(perfect, b.set), best+b.points
	}
	if after == nil || after.Score == float32(best) {
		if hits := m.firstHits(perfect, after, limit, float32(best)); len(hits) == limit || len(s.bonuses) == 0 {
			return hits, nil
		}
	}
	return m.byScore(ctx, &s, after, limit)
}

// glance is how many matches firstPerfect looks at for each that is wanted.
const glance = 16

// firstPerfect returns a page of matches that have every bonus, if the first few matches
// hold one. Nothing can outrank those, so a common word is ranked without a pass over its records.
func (m Matches) firstPerfect(ctx context.Context, q *query.Query, after *search.Hit, limit int) ([]search.Hit, error) {
	best := q.Base
	for i := range q.Bonuses {
		best += q.Bonuses[i].Points
	}
	if len(q.Bonuses) == 0 || m.Len() < 4*glance*limit || after != nil && after.Score != float32(best) {
		return nil, nil
	}
	perfect := m.work.scratch.First(m.set, m.placeAfter(after), glance*limit)
	// A term's last bonus is its rarest.
	for i := len(q.Bonuses) - 1; i >= 0; i-- {
		var err error
		if perfect, err = m.narrow(ctx, perfect, &q.Bonuses[i].When); err != nil || perfect.Len() < limit {
			return nil, err
		}
	}
	return m.firstHits(perfect, after, limit, float32(best)), nil
}

// firstHits returns records that all have one score, in key order.
func (m Matches) firstHits(set postings.Set, after *search.Hit, limit int, score float32) []search.Hit {
	hits := make([]search.Hit, 0, limit)
	for place := range m.part.space.Places(set, m.placeAfter(after)) {
		if hits = append(hits, m.hit(place, score)); len(hits) == limit {
			break
		}
	}
	return hits
}

func (m *Matches) scoring(ctx context.Context, request *search.Request) (s scoring, err error) {
	q := &request.Query
	if s.base = int32(q.Base); len(q.Bonuses) > 0 {
		m.set = m.work.scratch.Compact(m.set)
	}
	for i := range q.Bonuses {
		earning, err := m.narrow(ctx, m.set, &q.Bonuses[i].When)
		if err != nil {
			return s, err
		}
		switch b := (bonus{earning, int32(q.Bonuses[i].Points)}); b.set.Len() {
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
func (m Matches) byScore(ctx context.Context, s *scoring, after *search.Hit, limit int) ([]search.Hit, error) {
	space := m.part.space
	scores, byPlace := m.points(ctx, s.bonuses)
	if err := before(ctx, m.Len(), perRecord); err != nil {
		return nil, err
	}
	// A higher score and a lower place make a smaller rank.
	best, next, at := newLeast(limit), m.placeAfter(after), -1
	for place := range space.Places(m.set, 0) {
		if at++; byPlace {
			at = place
		}
		score := s.total(place, scores[at])
		scores[at] = 0
		if after == nil || score < after.Score || score == after.Score && place >= next {
			best.offer(uint64(^math.Float32bits(score))<<32 | uint64(place))
		}
	}
	ranks := best.sorted()
	hits := make([]search.Hit, len(ranks))
	for i, rank := range ranks {
		hits[i] = m.hit(int(uint32(rank)), math.Float32frombits(^uint32(rank>>32)))
	}
	return hits, nil
}

// points adds up the bonuses in the workspace's scores. Those of few matches stand
// side by side, in the matches' order, where they stay in the core's cache. It stops if ctx ends.
func (m Matches) points(ctx context.Context, bonuses []bonus) (scores []int32, byPlace bool) {
	space, size := m.part.space, m.Len()
	if byPlace = space.Common(size); byPlace {
		size = space.Len()
	}
	if len(m.work.scores) < size {
		m.work.scores = make([]int32, size+size/8)
	}
	scores = m.work.scores
	for _, b := range bonuses {
		if before(ctx, b.set.Len(), perRecord) != nil {
			break
		}
		if byPlace {
			for place := range space.Places(b.set, 0) {
				scores[place] += b.points
			}
			continue
		}
		matches, at := m.work.scratch.List(m.set), 0
		for _, posting := range m.work.scratch.List(b.set) {
			for matches[at] != posting {
				at++
			}
			scores[at] += b.points
		}
	}
	return scores, byPlace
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
