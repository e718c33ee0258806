package read

import (
	"strings"

	"github.com/xuri/excelize/v2"
)

// merge is a range of merged cells. Only its first cell stores the value.
// Columns count from 0 and rows from 1, and both ends are in the range.
type merge struct {
	left, right, top, bottom int
	// value and stored are those of the first cell, as in a row.
	value, stored string
}

// parseMerge reads a range such as B2:C5.
func parseMerge(ref string) (merge, bool) {
	from, to, _ := strings.Cut(ref, ":")
	left, top, fromErr := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(to)
	return merge{left: min(left, right) - 1, right: max(left, right) - 1, top: min(top, bottom), bottom: max(top, bottom)}, fromErr == nil && toErr == nil
}

// merges is ordered by top, and loses each merge as the rows pass it.
type merges []merge

// fill gives a row that is not blank the values that it shares with rows above,
// and marks its merged cells. It must see every row.
func (m *merges) fill(r *row) {
	begun := 0
	for begun < len(*m) && (*m)[begun].top <= r.line {
		begun++
	}
	kept, blank := begun, r.blank()
	for i := begun - 1; i >= 0; i-- {
		cells := (*m)[i]
		if !blank {
			cells.apply(r)
		}
		if cells.bottom > r.line {
			kept--
			(*m)[kept] = cells
		}
	}
	*m = (*m)[kept:]
}

// maxMergedColumns bounds the padding of a row under a title that is merged across the whole sheet.
const maxMergedColumns = 1000

// apply pads the row to the end of the range, so that merged covers all of it.
func (m *merge) apply(r *row) {
	end := min(m.right+1, m.left+maxMergedColumns)
	r.cells = append(r.cells, make([]string, max(0, end-len(r.cells)))...)
	for len(r.merged) < len(r.cells) {
		r.merged = append(r.merged, len(r.merged))
	}
	for column := m.left; column < end; column++ {
		r.merged[column] = m.left
	}
	if m.top == r.line {
		m.value, m.stored = r.cells[m.left], r.stored[m.left]
	}
	r.cells[m.left] = m.value
	if m.stored != "" {
		r.setStored(m.left, m.stored)
	}
}
