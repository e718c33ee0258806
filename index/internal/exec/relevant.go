package exec

import (
	"context"
	"slices"

	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
)

// A rank has the complement of some points, and then a docID. So the smallest is the best.
func rankOf(points, doc uint32) uint64 { return uint64(^points)<<32 | uint64(doc) }
func pointsOf(rank uint64) uint32      { return ^uint32(rank >> 32) }

// page gathers the best matches after a cursor from a ranker's windows.
type page struct {
	*Matches
	r     *relevance
	best  topK
	after *shardapi.Hit
	// next is the first docID whose key is greater than after's.
	next uint32
}

// byRelevance returns the best matches. It gives just what scoring every match would.
func (m *Matches) byRelevance(ctx context.Context, r *relevance, after *shardapi.Hit, limit int) ([]shardapi.Hit, error) {
	p, wanted := page{m, r, newTopK(limit), after, uint32(m.docAfter(after))}, limit
	if after != nil {
		// Until a record has all its points, it may turn out to stand before the cursor.
		wanted = 0
	}
	m.work.ranker.eachWindow(ctx, m.work, r, m.set, wanted, func(docs []uint32) { p.takeWindow(ctx, docs) })
	ranks := p.best.sorted()
	hits := m.work.Arena.Hits(len(ranks))
	for i, rank := range ranks {
		hits[i] = m.hit(int(uint32(rank)), r.score(pointsOf(rank)))
	}
	return hits, ctx.Err()
}

func (p *page) offer(doc uint32) {
	points := lowerBound(*p.work.ranker.sum(doc))
	if score := p.r.score(points); p.after == nil || score < p.after.Score || score == p.after.Score && doc >= p.next {
		p.best.offer(rankOf(points, doc))
	}
}

// takeWindow offers the records that have a chance. It reads their positions, best record first.
func (p *page) takeWindow(ctx context.Context, docs []uint32) {
	k, r := &p.work.ranker, p.r
	// pending ranks records by their upper bounds.
	pending := k.spare[:0]
	for _, doc := range docs {
		switch sum := *k.sum(doc); {
		case upperBound(sum) < k.threshold, p.after != nil && r.score(lowerBound(sum)) > p.after.Score:
		case len(r.positional) == 0:
			p.offer(doc)
		case rankOf(upperBound(sum), doc) < p.best.bound:
			pending = append(pending, rankOf(upperBound(sum), doc))
		}
	}
	k.spare = pending
	for size := p.best.limit + p.best.limit/2; len(pending) > 0 && ctx.Err() == nil; size *= 4 {
		rest := max(len(pending)-size, 0)
		if rest > 0 {
			nthLargest(pending, rest)
		}
		k.batch = k.batch[:0]
		for _, bound := range pending[rest:] {
			k.batch = append(k.batch, uint32(bound))
		}
		k.addPositional(ctx, p.work, r, k.batch)
		for _, doc := range k.batch {
			p.offer(doc)
		}
		p.best.sorted()
		pending = slices.DeleteFunc(pending[:rest], func(bound uint64) bool { return bound >= p.best.bound })
	}
	if p.after == nil {
		k.leaders, k.banked = k.leaders[:0], k.banked[:0]
		for _, rank := range p.best.sorted() {
			k.banked = append(k.banked, pointsOf(rank))
		}
		k.raiseThreshold()
	}
}

// addRelevance adds what the clauses give to some matches, whose docIDs ascend.
func (m *Matches) addRelevance(ctx context.Context, r *relevance, docIDs []int, points []uint32) error {
	k, bitmap := &m.work.ranker, m.work.scratch.NewBitmap(postings.Set{})
	for _, doc := range docIDs {
		bitmap[doc>>6] |= 1 << (doc & 63)
	}
	next := 0
	k.eachWindow(ctx, m.work, r, postings.BitmapSet(bitmap, len(docIDs)), 0, func(docs []uint32) {
		k.addPositional(ctx, m.work, r, docs)
		for ; next < len(docIDs) && docIDs[next] < int(k.candidates.To); next++ {
			points[next] += lowerBound(*k.sum(uint32(docIDs[next])))
		}
	})
	return ctx.Err()
}
