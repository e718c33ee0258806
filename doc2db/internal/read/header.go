package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

const (
	// maxHeaderRows bounds the rows of one header, and maxCaptions those between a caption and the header.
	maxHeaderRows = 5
	maxCaptions   = 10
)

// outline is where a table starts and what its columns are called, as told by its cells alone.
type outline struct {
	// titles stand above the table and body is its first records.
	titles, body []row
	// rows hold the headings, from the groups down. There are none if the table starts with a record.
	rows []row
	// units stand between the headings and the records.
	units []row
	// names has a different name for each column, or none for one to ignore.
	// paths has the names of the columns that are in a group, with the group's before them.
	names, paths []string
	// sure is set if some cell of the header cannot be a value.
	sure bool
}

// start is the table's first line.
func (h *outline) start() int { return slices.Concat(h.rows, h.body)[0].line }

// width counts the columns that have a name.
func (h *outline) width() int { return countOf(h.names, filled) }

// isPart reports whether a row is one of the header's, which may come again where files or pages were joined.
func (h *outline) isPart(r row) bool {
	return slices.ContainsFunc(h.rows, func(own row) bool {
		return r.line == own.line || len(h.names) > 1 && slices.Equal(r.cells, own.cells)
	})
}

// repeatsAreEmpty reports whether nothing stands under a heading that was used further left.
func (h *outline) repeatsAreEmpty() bool {
	for column, name := range h.names {
		if len(h.rows) != 1 || name != schema.Trim(h.rows[0].cell(column)) && columnOf(h.body, column) != nil {
			return false
		}
	}
	return len(h.body) > 0
}

// findHeader looks at the first rows of a file or sheet, none of which is blank. It returns nil if all are damaged.
func findHeader(head []row, ragged bool) *outline {
	head = slices.DeleteFunc(slices.Clone(head), func(r row) bool { return r.err != nil })
	if len(head) == 0 {
		return nil
	}
	width := tableWidth(head)
	top, end := 0, 1
	for at := range head {
		if width > 1 && head[at].count() < 2 || isAboveHeader(head[at:]) {
			continue
		}
		next := at + 1
		for next < len(head) && next-at < maxHeaderRows && continuesHeader(head[at:next], head[next], head[next+1:]) {
			next++
		}
		named := countOf(headingsOf(head[at:next]), func(path []string) bool { return path != nil })
		if 2*named > width || headsRecords(head[at:]) {
			top, end = at, next
			break
		}
	}
	h := &outline{titles: head[:top], rows: head[top:end], body: head[end:]}
	v := vote(head[end-1], h.body)
	h.sure = v.names > v.values || len(h.rows) > 1
	if !h.sure && v.values > v.names {
		h.rows, h.body = nil, head[top:]
	}
	for h.rows != nil && len(h.body) > 1 && h.describesColumns(h.body[0], h.body[1:]) {
		h.units, h.body = append(h.units, h.body[0]), h.body[1:]
	}
	h.nameColumns(ragged)
	return h
}

func (r row) count() int { return countOf(r.cells, filled) }

// tableWidth is how many cells a well-filled row has. A few rows that are wider do not change it.
func tableWidth(head []row) int {
	var counts []int
	for _, r := range head {
		if count := r.count(); count > 1 {
			counts = append(counts, count)
		}
	}
	if len(counts) == 0 || 5*len(counts) < len(head) && head[0].count() == 1 && head[len(head)-1].count() == 1 && len(counts) < 3 {
		return 1
	}
	slices.Sort(counts)
	return counts[(len(counts)-1)*3/4]
}

// isAboveHeader reports whether the first row is a caption, such as the date of an export, with a header below it.
func isAboveHeader(rows []row) bool {
	first, caption := rows[0], rows[0].isCaption()
	for at := 1; at < min(len(rows)-1, maxCaptions); at++ {
		next := rows[at]
		apart := next.line > rows[at-1].line+rows[at-1].lines
		if next.count() < first.count() || next.isCaption() {
			continue
		}
		if !caption && !apart {
			return false
		}
		v, own := vote(next, rows[at+1:]), vote(first, rows[at+1:])
		wider := next.count() > first.count()
		return v.values == 0 && (wider && caption && own.names == 0 || v.names > own.names && (wider || v.names > 1))
	}
	return false
}

// headsRecords reports whether the first row is plainly a header and the next a record, whatever their widths.
func headsRecords(rows []row) bool {
	if len(rows) < 3 || rows[0].isCaption() {
		return false
	}
	first, second := vote(rows[0], rows[1:]), vote(rows[1], rows[2:])
	return first.names > 1 && first.values == 0 && second.values > second.names
}

// continuesHeader reports whether a row names the columns of the groups in the rows above it.
func continuesHeader(above []row, r row, below []row) bool {
	last := above[len(above)-1]
	// Under a header of several rows, pandas gives the name of its index a row of its own.
	if len(above) > 1 && r.count() == 1 && filled(r.cells[0]) && !isFigure(r.cells[0]) && columnOf(above, 0) == nil {
		return len(below) > 0
	}
	if r.count() < 2 || len(below) == 0 || isUnits(last, r) {
		return false
	}
	// A group is a heading with several cells below it. Under any other heading, a header row is empty or repeats it.
	var groups, merged, single, clashes int
	for column := 0; column < max(len(last.cells), len(r.cells)); {
		name, end := schema.Trim(last.cell(column)), column+1
		under := schema.Trim(r.cell(column))
		for under != "" && under != name && end < len(r.cells) && filled(r.cells[end]) && (!filled(last.cell(end)) || schema.Trim(last.cell(end)) == name) {
			end++
		}
		switch {
		case name == "":
		case under == "" || under == name:
			single++
		case end > column+1:
			groups++
			if column+1 < len(last.merged) && last.merged[column+1] == column {
				merged++
			}
		default:
			clashes++
		}
		column = end
	}
	if groups == 0 && (r.merged == nil || single == 0 || clashes == 0) || vote(last, below).values > 0 && len(above) == 1 && merged == 0 {
		return false
	}
	fresh := row{cells: slices.Clone(r.cells)}
	for column, cell := range fresh.cells {
		// A cell merged over several rows repeats in each, so it is no evidence about this row.
		if cell == last.cell(column) || cell == below[0].cell(column) && column < len(below[0].merged) && isUsualHeading(cell) {
			fresh.cells[column] = ""
		}
	}
	// The next row may be of the header too, and repeat the cells that are merged with it.
	v := vote(fresh, below[min(1, len(below)-1):])
	return v.values == 0 && (merged > 0 || groups > 0 && single > 0 && clashes == 0) ||
		v.names > 2*v.values && (merged > 0 || v.names > 1 || clashes == 0 || r.count() > last.count() && vote(last, below).names == 0)
}

// isUnits reports whether a row has only units and dashes, beside the headings that are merged with it.
func isUnits(headings, r row) bool {
	units := 0
	for column, cell := range r.cells {
		switch {
		case !filled(cell), cell == headings.cell(column):
		case isUnit(cell), strings.Trim(cell, "-—–/ ") == "":
			units++
		default:
			return false
		}
	}
	return units > 0
}

// describesColumns reports whether the row under the header gives units, or the headings in another language.
func (h *outline) describesColumns(r row, below []row) bool {
	last := h.rows[len(h.rows)-1]
	if last.count() < 2 {
		return false
	}
	if isUnits(last, r) {
		return true
	}
	v := vote(r, below)
	if v.values > 0 || slices.ContainsFunc(r.cells, isFigure) {
		return false
	}
	// Words that stand only over figures are their units.
	overFigures := 0
	for column, cell := range r.cells {
		if filled(cell) && chars(cell) <= labelChars && most(columnOf(below, column), isAmount) {
			overFigures++
		}
	}
	from, _, _ := last.span()
	translates := v.names > 1 && 2*countOf(r.cells, isUsualHeading) > last.count() &&
		slices.ContainsFunc(r.cells, hasHan) != slices.ContainsFunc(last.cells, hasHan)
	return overFigures == r.count() && !filled(r.cell(from)) || translates
}

// headingsOf returns each column's headings from the top down. A group's heading counts for all its columns.
func headingsOf(rows []row) [][]string {
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	paths := make([][]string, width)
	for level, r := range rows {
		group := ""
		headed := make([]bool, width)
		for column := range paths {
			headed[column] = paths[column] != nil
		}
		for column := range paths {
			name := schema.Trim(r.cell(column))
			switch {
			case name != "":
				group = name
			case column < len(r.merged) && r.merged[column] != column && len(rows) > 1:
				name = schema.Trim(r.cell(r.merged[column]))
			case r.merged == nil && len(columnOf(rows[level+1:], column)) > 0 && (!headed[column] || inOneGroup(rows[:level], column)):
				name = group
			default:
				group = ""
			}
			if name != "" && !slices.Contains(paths[column], name) {
				paths[column] = append(paths[column], name)
			}
		}
	}
	return paths
}

// inOneGroup reports whether the rows start no group at a column.
func inOneGroup(rows []row, column int) bool { return len(columnOf(rows, column)) == 0 }

// numbered is the name of a column that has no heading.
func numbered(column int) string { return fmt.Sprint("column ", column+1) }

// nameColumns calls a column by its lowest heading. If another has the same, it adds the groups, and failing that a number.
func (h *outline) nameColumns(ragged bool) {
	paths := headingsOf(h.rows)
	for len(paths) < usualWidth(h.body) && h.rows == nil {
		paths = append(paths, nil)
	}
	// In CSV, values past the last heading make a bad row. In a sheet they may be a column without a heading.
	for _, r := range h.body {
		for len(paths) < len(r.cells) && (h.rows == nil || ragged) && h.isUsed(len(paths)) {
			paths = append(paths, nil)
		}
	}
	lowest := map[string]int{}
	for _, path := range paths {
		if path != nil {
			lowest[ExactHeading(path[len(path)-1])]++
		}
	}
	h.names, h.paths = make([]string, len(paths)), make([]string, len(paths))
	taken := map[string]int{}
	for column, path := range paths {
		var name string
		if len(path) > 1 {
			h.paths[column] = strings.Join(path, " / ")
		}
		switch {
		case path != nil && lowest[ExactHeading(path[len(path)-1])] > 1:
			name = cmp.Or(h.paths[column], path[0])
		case path != nil:
			name = path[len(path)-1]
		case h.rows == nil, h.isUsed(column) && !h.isIndex(column):
			name = numbered(column)
		default:
			continue
		}
		exact := ExactHeading(name)
		for base := name; taken[ExactHeading(name)] > 0 || name != base && lowest[ExactHeading(name)] > 0; h.paths[column] = "" {
			taken[exact]++
			name = fmt.Sprint(base, " ", taken[exact])
		}
		h.names[column] = name
		taken[ExactHeading(name)]++
	}
}

// isUsed reports whether more than a stray row has a value in the column.
func (h *outline) isUsed(column int) bool {
	count := len(columnOf(h.body, column))
	return 2*count > len(h.body) || count > 1 && 5*count > len(h.body)
}

// isIndex reports whether a column is the row numbers that pandas and R write first.
func (h *outline) isIndex(column int) bool { return column == 0 && most(columnOf(h.body, 0), isFigure) }
