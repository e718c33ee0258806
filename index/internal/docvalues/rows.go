package docvalues

import (
	"math"
	"slices"

	"bole/index/internal/segfile"
)

// RowIDs has the id of each record's SQL row, in half the space if all are small enough.
type RowIDs struct {
	// One of these is empty.
	wide   segfile.Lazy[int64]
	narrow segfile.Lazy[uint32]
}

const wideRowsSection, narrowRowsSection = "rows/wide", "rows/narrow"

// WriteRowIDs takes the ids by docID.
func WriteRowIDs(w *segfile.Writer, ids []int64) {
	var narrow []uint32
	if !slices.ContainsFunc(ids, func(id int64) bool { return id < 0 || id > math.MaxUint32 }) {
		narrow, ids = convert[uint32](ids), nil
	}
	segfile.Put(w, wideRowsSection, ids)
	segfile.Put(w, narrowRowsSection, narrow)
}

// OpenRowIDs returns what WriteRowIDs wrote.
func OpenRowIDs(f *segfile.File) RowIDs {
	return RowIDs{segfile.LazyArray[int64](f, wideRowsSection), segfile.LazyArray[uint32](f, narrowRowsSection)}
}

// At returns the id of one record's row.
func (r *RowIDs) At(docID int) int64 {
	if r.wide.Len() > 0 {
		return r.wide.At(docID)
	}
	return int64(r.narrow.At(docID))
}
