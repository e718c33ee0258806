package exec

import (
	"cmp"
	"context"
	"math"
	"slices"

	"bole/common/schema"
	"bole/index/internal/shardapi"
)

// sortKey gives each match a number for one step of an order, and the less comes first. A
// match's is odd, which leaves room for a cursor between two.
type sortKey struct {
	of    func(i int) uint64
	after uint64
}

// compareAll returns the first matches of any order by comparing each. It serves where the
// score is one key of several, a list, which sorts by its first member, and Distinct, whose groups have no bound on their size.
func (m *Matches) compareAll(ctx context.Context, request *shardapi.Selection, order shardapi.Order, limit int) ([]shardapi.Hit, error) {
	docIDs := slices.AppendSeq(make([]int, 0, m.Len()), m.segment.Space.Docs(m.set, 0))
	keys, err := m.sortKeys(ctx, request, order, docIDs)
	if err := cmp.Or(err, before(ctx, len(docIDs)*len(keys), perRecord)); err != nil {
		return nil, err
	}
	compare := func(i, j int) int {
		for _, key := range keys {
			if c := cmp.Compare(key.of(i), key.of(j)); c != 0 {
				return c
			}
		}
		return 0
	}
	follows := func(i int) bool {
		for _, key := range keys {
			if own := key.of(i); own != key.after {
				return own > key.after
			}
		}
		return false
	}
	// As in topK, best gathers twice the limit, and bound is the last that was kept.
	best, bound := make([]int, 0, 2*limit), -1
	trim := func() {
		slices.SortFunc(best, compare)
		best = best[:min(limit, len(best))]
	}
	m.eachLeader(request.Distinct, docIDs, compare, func(i int) {
		if bound >= 0 && compare(i, bound) > 0 || request.After != nil && !follows(i) {
			return
		}
		best = append(best, i)
		if len(best) == cap(best) {
			trim()
			bound = best[limit-1]
		}
	})
	trim()
	for n, i := range best {
		best[n] = docIDs[i]
	}
	return m.hitsOf(ctx, request, order, best)
}

// eachLeader calls use with the index of the first match of each value of a field, and with that of every match that has none.
func (m *Matches) eachLeader(distinct string, docIDs []int, compare func(i, j int) int, use func(i int)) {
	if distinct == "" {
		for i := range docIDs {
			use(i)
		}
		return
	}
	_, field, _ := m.segment.Collection.Find(distinct)
	column := &m.segment.Fields[field].Column
	// leaders has an index plus one for each code.
	codes, known, leaders := column.Codes(), column.FirstKnown(), make([]int32, column.Distinct())
	for i, docID := range docIDs {
		code := codes.At(docID)
		if int(code) < known {
			use(i)
		} else if leaders[code] == 0 || compare(i, int(leaders[code]-1)) < 0 {
			leaders[code] = int32(i + 1)
		}
	}
	for _, leader := range leaders {
		if leader > 0 {
			use(int(leader - 1))
		}
	}
}

// sortKeys returns one for each step of an order, and then one for the record's key.
func (m *Matches) sortKeys(ctx context.Context, request *shardapi.Selection, order shardapi.Order, docIDs []int) (keys []sortKey, _ error) {
	if len(order) == 0 {
		order = shardapi.Order{{Index: shardapi.ScoreIndex, Descending: true}}
	}
	after := cmp.Or(request.After, &shardapi.Hit{Sort: make([]string, len(order))})
	place := func(rank int, exact bool) uint64 {
		if exact {
			return 2*uint64(rank) + 1
		}
		return 2 * uint64(rank)
	}
	for depth, step := range append(slices.Clip(order), shardapi.Step{Index: schema.KeyIndex}) {
		var flip uint64
		if step.Descending {
			flip = math.MaxUint64
		}
		switch step.Index {
		case schema.KeyIndex:
			keys = append(keys, sortKey{func(i int) uint64 { return place(docIDs[i], true) ^ flip }, place(m.segment.Seek(after.Key)) ^ flip})
		case shardapi.ScoreIndex:
			standings, err := m.standings(ctx, request, docIDs)
			if err != nil {
				return nil, err
			}
			// No score is negative, so their bits are in their order.
			number := func(s standing) uint64 { return (uint64(s.tier)<<32 | uint64(math.Float32bits(s.score))) ^ flip }
			keys = append(keys, sortKey{func(i int) uint64 { return number(standings[i]) }, number(standing{after.Tier, after.Score})})
		default:
			ranks, codes := m.sortOrder(step), m.segment.Fields[step.Index].Column.Codes()
			keys = append(keys, sortKey{func(i int) uint64 { return place(int(ranks.First(codes, docIDs[i])), true) }, place(m.seekRank(step, after.Sort[depth]))})
		}
	}
	return keys, nil
}

// hitsOf returns some matches as the hits of an order.
func (m *Matches) hitsOf(ctx context.Context, request *shardapi.Selection, order shardapi.Order, docIDs []int) ([]shardapi.Hit, error) {
	if len(docIDs) == 0 {
		return nil, ctx.Err()
	}
	ascending := slices.Sorted(slices.Values(docIDs))
	standings, err := m.standings(ctx, request, ascending)
	if err != nil {
		return nil, err
	}
	value := func(field, docID int) string {
		column := &m.segment.Fields[field].Column
		return column.CopyValue(int(column.Code(docID)))
	}
	hits := make([]shardapi.Hit, len(docIDs))
	for i, docID := range docIDs {
		at, _ := slices.BinarySearch(ascending, docID)
		hits[i] = m.hit(docID, standings[at].score)
		hits[i].Tier = standings[at].tier
		if len(order) > 0 {
			hits[i].Sort = make([]string, len(order))
		}
		for j, step := range order {
			if step.Index >= 0 && step.Field.List() {
				ranks, column := m.sortOrder(step), &m.segment.Fields[step.Index].Column
				hits[i].Sort[j] = column.CopyValue(int(ranks.Code(ranks.First(column.Codes(), docID))))
			} else if step.Index >= 0 {
				hits[i].Sort[j] = value(step.Index, docID)
			}
		}
		if request.Distinct != "" {
			_, field, _ := m.segment.Collection.Find(request.Distinct)
			hits[i].Group = value(field, docID)
		}
	}
	return hits, nil
}
