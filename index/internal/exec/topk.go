package exec

import (
	"context"
	"math"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
)

// TopK is the Collector of a request's best hits.
type TopK struct {
	// Request must have Stats if its query has Phrases.
	Request *shardapi.Selection
	Order   shardapi.Order
	// lists has each segment's hits, in order.
	lists [][]shardapi.Hit
}

// Collect implements Collector.
func (t *TopK) Collect(ctx context.Context, m *Matches) error {
	if err := before(ctx, min(t.Request.Limit, m.Len()), perHit); err != nil {
		return err
	}
	var hits []shardapi.Hit
	var err error
	switch limit := min(t.Request.Limit, m.Len()); {
	case limit == 0:
		return nil
	case t.Request.Distinct != "" || len(t.Order) > 0 && t.Order.ByScore() || t.Order.ByList():
		hits, err = m.compareAll(ctx, t.Request, t.Order, limit)
	case len(t.Order) > 0:
		hits, err = m.hitsOf(ctx, t.Request, t.Order, m.sorted(ctx, t.Order, t.Request.After, limit))
	default:
		hits, err = m.best(ctx, t.Request, limit)
	}
	t.lists = append(t.lists, hits)
	return err
}

// Hits returns the best of all segments. It may be called once.
func (t *TopK) Hits() []shardapi.Hit { return t.Order.Merge(t.Request.Arena, t.lists, t.Request.Limit) }

// top returns the best of matches that all have one tier and one boost.
func (m *Matches) top(ctx context.Context, request *shardapi.Selection, factor float64, after *shardapi.Hit, limit int) ([]shardapi.Hit, error) {
	q := &request.Query
	s := m.newScoring(q, request.Stats, factor)
	if len(q.Phrases) == 0 {
		if hits, err := m.firstPerfect(ctx, q, s, after, limit); hits != nil || err != nil {
			return hits, err
		}
	}
	if err := m.findEarners(ctx, q, s); err != nil {
		return nil, err
	}
	if len(q.Phrases) > 0 {
		r, err := m.relevance(ctx, q, request.Stats, s)
		if err != nil {
			return nil, err
		}
		return m.byRelevance(ctx, r, after, limit)
	}
	// Matches with every bonus tie for the best score, so they stand in key
	// order. Often they fill the page, and no other match needs a score.
	perfect, best := m.set, uint32(0)
	for _, b := range s.bonuses {
		perfect, best = m.work.scratch.And(perfect, b.set), best+b.points
	}
	if after == nil || after.Score == s.score(best) {
		if hits := m.firstHits(perfect, after, limit, s.score(best)); len(hits) == limit || len(s.bonuses) == 0 {
			return hits, nil
		}
	}
	return m.byScore(ctx, s, after, limit)
}

// glance is how many matches firstPerfect tests for each hit that is wanted.
const glance = 16

// firstPerfect ends the search early if the first few matches by key hold a page of records
// with the highest possible score. Otherwise it returns nil.
func (m *Matches) firstPerfect(ctx context.Context, q *query.Query, s *scoring, after *shardapi.Hit, limit int) ([]shardapi.Hit, error) {
	var best uint32
	for i := range q.Bonuses {
		best += s.pointsOf(&q.Bonuses[i])
	}
	if len(q.Bonuses) == 0 || m.Len() < 4*glance*limit || after != nil && after.Score != s.score(best) {
		return nil, nil
	}
	perfect := m.work.scratch.First(m.set, m.docAfter(after), glance*limit)
	// A term's last bonus is its rarest.
	for i := len(q.Bonuses) - 1; i >= 0; i-- {
		var err error
		perfect, err = m.meeting(ctx, perfect, &q.Bonuses[i].When)
		if err != nil || perfect.Len() < limit {
			return nil, err
		}
	}
	return m.firstHits(perfect, after, limit, s.score(best)), nil
}

// firstHits returns records that all have one score, in key order.
func (m *Matches) firstHits(set postings.Set, after *shardapi.Hit, limit int, score float32) []shardapi.Hit {
	hits := m.work.Arena.Hits(limit)[:0]
	for docID := range m.segment.Space.Docs(set, m.docAfter(after)) {
		hits = append(hits, m.hit(docID, score))
		if len(hits) == limit {
			break
		}
	}
	return hits
}

// docAfter returns the first docID whose key is greater than the hit's.
func (m *Matches) docAfter(hit *shardapi.Hit) int {
	if hit == nil {
		return 0
	}
	docID, found := m.segment.Seek(hit.Key)
	if found {
		docID++
	}
	return docID
}

// byScore scores every match of a query without phrases, and returns the best.
func (m *Matches) byScore(ctx context.Context, s *scoring, after *shardapi.Hit, limit int) ([]shardapi.Hit, error) {
	space := m.segment.Space
	scores, byDocID := m.points(ctx, s.bonuses)
	if err := before(ctx, m.Len(), perRecord); err != nil {
		return nil, err
	}
	// A higher score and a lower docID make a smaller rank.
	best, next, at := newTopK(limit), m.docAfter(after), -1
	for docID := range space.Docs(m.set, 0) {
		at++
		if byDocID {
			at = docID
		}
		score := s.score(scores[at])
		scores[at] = 0
		if after == nil || score < after.Score || score == after.Score && docID >= next {
			best.offer(uint64(^math.Float32bits(score))<<32 | uint64(docID))
		}
	}
	ranks := best.sorted()
	hits := m.work.Arena.Hits(len(ranks))
	for i, rank := range ranks {
		hits[i] = m.hit(int(uint32(rank)), math.Float32frombits(^uint32(rank>>32)))
	}
	return hits, nil
}

// points sums the bonuses in the workspace's scores, by docID or, for few matches, by their
// index among the matches, which stays in the processor's cache. It stops if ctx ends.
func (m *Matches) points(ctx context.Context, bonuses []bonus) (scores []uint32, byDocID bool) {
	space, size := m.segment.Space, m.Len()
	byDocID = space.Dense(size)
	if byDocID {
		size = space.Len()
	}
	if len(m.work.scores) < size {
		m.work.scores = make([]uint32, size+size/8)
	}
	scores = m.work.scores
	for _, b := range bonuses {
		if before(ctx, b.set.Len(), perRecord) != nil {
			break
		}
		if byDocID {
			for docID := range space.Docs(b.set, 0) {
				scores[docID] += b.points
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
	return scores, byDocID
}

func (m *Matches) hit(docID int, score float32) shardapi.Hit {
	return shardapi.Hit{Key: m.segment.Key(docID), Score: score, Digest: m.segment.Digests.At(docID)}
}
