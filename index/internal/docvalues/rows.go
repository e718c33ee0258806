package docvalues

import (
	"math"
	"slices"
)

// RowIDs has the id of each record's SQL row, in half the memory if all are small enough.
type RowIDs struct {
	wide   []int64
	narrow []uint32
}

// NewRowIDs takes over the ids, by docID.
func NewRowIDs(ids []int64) RowIDs {
	if slices.ContainsFunc(ids, func(id int64) bool { return id < 0 || id > math.MaxUint32 }) {
		return RowIDs{wide: ids}
	}
	return RowIDs{narrow: convert[uint32](ids)}
}

// At returns the id of one record's row.
func (r *RowIDs) At(docID int) int64 {
	if r.wide != nil {
		return r.wide[docID]
	}
	return int64(r.narrow[docID])
}

// All returns the ids, by docID. The caller must not change them.
func (r *RowIDs) All() []int64 {
	if r.wide != nil {
		return r.wide
	}
	return convert[int64](r.narrow)
}
