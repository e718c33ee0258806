package exec

import (
	"context"
	"slices"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
)

// part is the matches that have one tier and one product of boosts.
type part struct {
	set    postings.Set
	tier   int32
	factor float64
}

// parts divides the matches, with the highest tier first.
func (m *Matches) parts(ctx context.Context, q *query.Query) ([]part, error) {
	parts := []part{{m.set, 0, 1}}
	divide := func(when *query.Node, by int32, factor float64) error {
		met, err := m.meeting(ctx, m.set, when)
		if err != nil || met.Len() == 0 {
			return err
		}
		scratch := &m.work.scratch
		var next []part
		keep := func(p part) {
			switch same := slices.IndexFunc(next, func(o part) bool { return o.tier == p.tier && o.factor == p.factor }); {
			case p.set.Len() == 0:
			case same >= 0:
				next[same].set = scratch.Or([]postings.Set{next[same].set, p.set})
			default:
				next = append(next, p)
			}
		}
		for _, p := range parts {
			if err := before(ctx, p.set.Len(), perPosting); err != nil {
				return err
			}
			raised := part{p.set, p.tier + by, p.factor * factor}
			if met.Len() < m.Len() {
				raised.set = scratch.And(p.set, met)
				keep(part{scratch.AndNot(p.set, raised.set), p.tier, p.factor})
			}
			keep(raised)
		}
		parts = next
		return nil
	}
	for i := range q.Tiers {
		if err := divide(&q.Tiers[i].When, int32(q.Tiers[i].By), 1); err != nil {
			return nil, err
		}
	}
	for i := range q.Boosts {
		if err := divide(&q.Boosts[i].When, 0, float64(q.Boosts[i].Factor)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return int(b.tier - a.tier) })
	return parts, nil
}

// best returns the first matches by tier and score. It ranks one part after another, until higher tiers fill the page.
func (m *Matches) best(ctx context.Context, request *shardapi.Selection, limit int) ([]shardapi.Hit, error) {
	parts, err := m.parts(ctx, &request.Query)
	if err != nil {
		return nil, err
	}
	var lists [][]shardapi.Hit
	found, higher := 0, 0
	for i, p := range parts {
		if i > 0 && p.tier < parts[i-1].tier {
			higher = found
		}
		after := request.After
		switch {
		case higher >= limit, after != nil && p.tier > after.Tier:
			continue
		case after != nil && p.tier < after.Tier:
			after = nil
		}
		some, mark := *m, m.work.scratch.Mark()
		some.set = p.set
		hits, err := some.top(ctx, request, p.factor, after, min(limit-higher, p.set.Len()))
		if err != nil {
			return nil, err
		}
		m.work.scratch.Rewind(mark)
		for j := range hits {
			hits[j].Tier = p.tier
		}
		lists, found = append(lists, hits), found+len(hits)
	}
	return shardapi.Order(nil).Merge(m.work.Arena, lists, limit), nil
}

// standing is a match's tier and score.
type standing struct {
	tier  int32
	score float32
}

// standings returns those of some matches, whose docIDs ascend.
func (m *Matches) standings(ctx context.Context, request *shardapi.Selection, docIDs []int) ([]standing, error) {
	q, scratch := &request.Query, &m.work.scratch
	if err := before(ctx, len(docIDs)*(1+len(q.Bonuses)), perRecord); err != nil {
		return nil, err
	}
	defer scratch.Rewind(scratch.Mark())
	some := *m
	if len(docIDs) < m.Len() {
		list := make([]uint64, len(docIDs))
		for i, docID := range docIDs {
			list[i] = m.segment.Space.Postings[docID]
		}
		some.set = postings.ListSet(list)
	}
	s, points := some.newScoring(q, request.Stats, 1), make([]uint32, len(docIDs))
	if err := some.findEarners(ctx, q, s); err != nil {
		return nil, err
	}
	if len(q.Phrases) > 0 {
		r, err := some.relevance(ctx, q, request.Stats, s)
		if err == nil {
			err = some.addRelevance(ctx, r, docIDs, points)
		}
		if err != nil {
			return nil, err
		}
	} else {
		for _, b := range s.bonuses {
			some.eachAmong(b.set, docIDs, func(i int) { points[i] += b.points })
		}
	}
	parts, err := some.parts(ctx, q)
	standings := make([]standing, len(docIDs))
	for _, p := range parts {
		s.factor = p.factor
		some.eachAmong(p.set, docIDs, func(i int) { standings[i] = standing{p.tier, s.score(points[i])} })
	}
	return standings, err
}

// eachAmong calls use with the index of each of a set's records in some ascending docIDs, which has them all.
func (m *Matches) eachAmong(set postings.Set, docIDs []int, use func(i int)) {
	i := 0
	for docID := range m.segment.Space.Docs(set, 0) {
		for docIDs[i] < docID {
			i++
		}
		use(i)
	}
}
