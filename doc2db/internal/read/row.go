package read

import (
	"slices"

	"bole/common/schema"
)

// row is the cells that begin at a line and cover some lines, or why they cannot be told.
type row struct {
	line, lines int
	cells       []string
	err         error
	// merged has, for each cell of a sheet's row, the column where its merged range starts,
	// which for a cell outside any range is its own. It is nil if the row has no merged cell.
	merged []int
	// stored has, by column, the number behind a sheet's cell whose text differs from it, as
	// 000123 does, or whose point could be misread, as that of 1.234 or 1995.1.
	stored map[int]string
}

func filled(cell string) bool { return schema.Trim(cell) != "" }

func (r row) blank() bool { return r.err == nil && !slices.ContainsFunc(r.cells, filled) }

func (r row) cell(column int) string {
	if column == absent || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// span returns the first filled cell's column, the column after the last, and how many there are.
func (r row) span() (from, to, count int) {
	for column, cell := range r.cells {
		if filled(cell) {
			count++
			if count == 1 {
				from = column
			}
			to = column + 1
		}
	}
	return from, to, count
}

func (r *row) setStored(column int, number string) {
	if r.stored == nil {
		r.stored = map[int]string{}
	}
	r.stored[column] = number
}
