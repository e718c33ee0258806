package exec

import (
	"context"
	"sort"

	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
)

// Up to fewCodes, each code's postings are intersected with the matches. Past that most
// would be in vain, so the matches' own codes are read first.
const fewCodes = 64

// leading returns the first limit codes, from the rank first on, that set holds.
func (m *Matches) leading(set postings.Set, field int, r *docvalues.SortOrder, first, limit int) []uint32 {
	codes, best := m.segment.Fields[field].Column.Codes(), newTopK(limit)
	for docID := range m.segment.Space.Docs(set, 0) {
		if rank := r.Rank(codes.At(docID)); int(rank) >= first {
			best.offer(uint64(rank))
		}
	}
	var leading []uint32
	for _, rank := range best.sorted() {
		leading = append(leading, r.Code(uint32(rank)))
	}
	return leading
}

func (m *Matches) sortOrder(step shardapi.Step) *docvalues.SortOrder {
	if step.Descending {
		return m.segment.Fields[step.Index].SortOrders[1]()
	}
	return m.segment.Fields[step.Index].SortOrders[0]()
}

// seekRank returns the first rank of a step's field whose value does not come before another, and whether it is that.
func (m *Matches) seekRank(step shardapi.Step, value string) (rank int, found bool) {
	r, column := m.sortOrder(step), &m.segment.Fields[step.Index].Column
	return sort.Find(r.Len(), func(rank int) int { return step.Compare(value, column.Value(int(r.Code(uint32(rank))))) })
}

// sorted returns the docIDs of the first limit matches in an order of fields.
// It takes the records of one value after another, so it stops early. It also stops if ctx ends.
func (m *Matches) sorted(ctx context.Context, order shardapi.Order, after *shardapi.Hit, limit int) []int {
	docIDs := make([]int, 0, limit)
	// walk adds the records of set, which tie on the steps before depth. after is
	// nil once they all come after the cursor.
	var walk func(set postings.Set, depth int, after *shardapi.Hit)
	walk = func(set postings.Set, depth int, after *shardapi.Hit) {
		if depth == len(order) || order[depth].Index == schema.KeyIndex {
			docIDs = m.byKey(docIDs, set, depth < len(order) && order[depth].Descending, after)
			return
		}
		step := order[depth]
		r, column, first := m.sortOrder(step), &m.segment.Fields[step.Index].Column, 0
		set = m.work.scratch.Compact(set)
		if after != nil {
			first, _ = m.seekRank(step, after.Sort[depth])
		}
		var codes []uint32
		if r.Len()-first <= fewCodes {
			for rank := first; rank < r.Len(); rank++ {
				codes = append(codes, r.Code(uint32(rank)))
			}
		} else {
			if before(ctx, set.Len(), perRecord) != nil {
				return
			}
			// The cursor's own code may have no record left.
			codes = m.leading(set, step.Index, r, first, limit-len(docIDs)+1)
		}
		for left := set.Len(); len(codes) > 0 && left > 0 && len(docIDs) < limit; codes = codes[1:] {
			if before(ctx, set.Len(), perPosting) != nil {
				return
			}
			if after != nil && column.Value(int(codes[0])) != after.Sort[depth] {
				after = nil
			}
			if tied := m.work.scratch.And(set, m.segment.Fields[step.Index].Postings(codes[0])); tied.Len() > 0 {
				left -= tied.Len()
				walk(tied, depth+1, after)
			}
		}
	}
	walk(m.set, 0, after)
	return docIDs
}

// byKey fills docIDs, up to its capacity, with the records of set in key order.
func (m *Matches) byKey(docIDs []int, set postings.Set, descending bool, after *shardapi.Hit) []int {
	space := m.segment.Space
	each := space.Docs(set, m.docAfter(after))
	if descending {
		end := space.Len()
		if after != nil {
			end, _ = m.segment.Seek(after.Key)
		}
		each = space.DocsBefore(set, end)
	}
	for docID := range each {
		docIDs = append(docIDs, docID)
		if len(docIDs) == cap(docIDs) {
			break
		}
	}
	return docIDs
}
