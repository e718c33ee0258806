package segment

import (
	"math"
	"slices"
)

// rowIDs has the id of each record's SQL row, in half the memory if all are small enough.
type rowIDs struct {
	wide   []int64
	narrow []uint32
}

func newRowIDs(ids []int64) rowIDs {
	if slices.ContainsFunc(ids, func(id int64) bool { return id < 0 || id > math.MaxUint32 }) {
		return rowIDs{wide: ids}
	}
	return rowIDs{narrow: convert[uint32](ids)}
}

func (r *rowIDs) at(place int) int64 {
	if r.wide != nil {
		return r.wide[place]
	}
	return int64(r.narrow[place])
}

func (r *rowIDs) all() []int64 {
	if r.wide != nil {
		return r.wide
	}
	return convert[int64](r.narrow)
}
