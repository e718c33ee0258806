package segment

import (
	"context"
	"math"
	"slices"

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

// Top returns the first limit matches that come after a hit, if one is given.
func (m Matches) Top(ctx context.Context, q *query.Query, order search.Order, after *search.Hit, limit int) ([]search.Hit, error) {
	if limit = min(limit, m.Len()); limit == 0 {
		return nil, nil
	}
	base, bonuses, err := m.bonuses(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(order) > 0 {
		return m.hits(m.sorted(order, after, limit), base, bonuses, order), nil
	}
	// Matches with every bonus tie for the best score, so they stand in key
	// order. Often they fill the page, and no other match needs a score.
	perfect, best := m.set, base
	for _, b := range bonuses {
		perfect, best = m.work.scratch.And(perfect, b.set), best+b.points
	}
	if after == nil || after.Score == float64(best) {
		hits := make([]search.Hit, 0, limit)
		for place := range m.part.space.Places(perfect, m.placeAfter(after)) {
			if hits = append(hits, search.Hit{Key: m.part.space.Key(place), Score: float64(best)}); len(hits) == limit {
				break
			}
		}
		if len(hits) == limit || len(bonuses) == 0 {
			return hits, nil
		}
	}
	return m.byScore(base, bonuses, after, limit), nil
}

// bonuses returns the points that every match has, and those that only some do.
func (m *Matches) bonuses(ctx context.Context, q *query.Query) (int32, []bonus, error) {
	base := int32(q.Base)
	var bonuses []bonus
	if len(q.Bonuses) > 0 {
		m.set = m.work.scratch.Compact(m.set)
	}
	for i := range q.Bonuses {
		plan, err := m.part.plan(ctx, &q.Bonuses[i].When)
		if err != nil {
			return 0, nil, err
		}
		switch b := (bonus{narrow(&m.work.scratch, m.set, &plan), int32(q.Bonuses[i].Points)}); b.set.Len() {
		case 0:
		case m.Len():
			base += b.points
		default:
			bonuses = append(bonuses, b)
		}
	}
	return base, bonuses, nil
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
func (m Matches) byScore(base int32, bonuses []bonus, after *search.Hit, limit int) []search.Hit {
	space := m.part.space
	if len(m.work.scores) < space.Len() {
		m.work.scores = make([]int32, space.Len()+space.Len()/8)
	}
	scores := m.work.scores
	for _, b := range bonuses {
		for place := range space.Places(b.set, 0) {
			scores[place] += b.points
		}
	}
	// A higher score and a lower place make a smaller rank. Gathering twice the
	// limit and dropping the worse half costs less than a heap, since most matches
	// are turned away by one comparison with last.
	ranks, last, next := make([]uint64, 0, 2*limit), uint64(math.MaxUint64), m.placeAfter(after)
	for place := range space.Places(m.set, 0) {
		score := base + scores[place]
		scores[place] = 0
		rank := uint64(^uint32(score))<<32 | uint64(place)
		if rank > last || after != nil && (float64(score) > after.Score || float64(score) == after.Score && place < next) {
			continue
		}
		if ranks = append(ranks, rank); len(ranks) == cap(ranks) {
			slices.Sort(ranks)
			ranks, last = ranks[:limit], ranks[limit-1]
		}
	}
	slices.Sort(ranks)
	ranks = ranks[:min(len(ranks), limit)]
	hits := make([]search.Hit, len(ranks))
	for i, rank := range ranks {
		hits[i] = search.Hit{Key: space.Key(int(uint32(rank))), Score: float64(^uint32(rank >> 32))}
	}
	return hits
}

// hits describes the matches at places.
func (m Matches) hits(places []int, base int32, bonuses []bonus, order search.Order) []search.Hit {
	hits := make([]search.Hit, len(places))
	for i, place := range places {
		score := base
		for _, b := range bonuses {
			if m.part.space.Has(b.set, place) {
				score += b.points
			}
		}
		hits[i] = search.Hit{Key: m.part.space.Key(place), Score: float64(score), Sort: make([]string, len(order))}
		for j, step := range order {
			if step.Index != schema.KeyIndex {
				column := &m.part.columns[step.Index]
				hits[i].Sort[j] = column.Values[column.Codes[place]]
			}
		}
	}
	return hits
}
