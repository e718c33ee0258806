package read

import (
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// headRows is how many rows that are not blank are searched for the table's start.
const headRows = 100

// fit is how well the first rows pass for a table of the collection.
type fit int

const (
	fitNone fit = iota
	fitBadRows
	fitBadHeader
	fitRows
	fitHeader
)

// grid makes records from the rows of a CSV file or a sheet.
type grid struct {
	source
	fit fit
	// evidence ranks delimiters whose grids have the same fit; the highest wins.
	evidence int
	// err is why there is no table to read.
	err    error
	layout *layout
	// start is the line of the header, or of the first row if there is none.
	start int
	// ragged says that a row's trailing empty cells are left off, as in a sheet.
	ragged bool
	// maxCells allows the trailing delimiters that are usual in this file. One
	// more is a sign of a delimiter within a value, which shifts the others.
	maxCells int
	// names is the header's cells, or nil.
	names []string
	// unnamed has the columns without a heading that the user has been told of.
	unnamed map[int]bool
	// header is detected from the cells alone, without the config. It is nil if no row is whole.
	header *outline
	// byCells says that the layout is that of header's names, and not that of one row.
	byCells bool
	margins margins
}

// newGrid finds the table's start among the first rows, none of which is blank.
func (s source) newGrid(head []row, ragged bool) *grid {
	g := &grid{source: s, ragged: ragged}
	g.header = findHeader(head, ragged)
	switch {
	case s.visit != nil:
		g.explore()
	case s.mayLackKey():
		g.findKnownRow(head)
		g.adoptHeader()
	default:
		g.findKeyedTable(head)
		g.adoptHeader()
	}
	if g.fit == fitNone && len(head) > 0 && head[0].err != nil {
		g.err = s.errorf(head[0].line, "%w", head[0].err)
	}
	g.maxCells = usualWidth(slices.DeleteFunc(slices.Clone(head), func(r row) bool {
		return r.line < g.start || r.line == g.start && g.fit == fitHeader
	}))
	return g
}

// findKnownRow looks for the header of a collection with content keys, whose files must have one.
// One known heading is enough where no row has more, if it stands alone or there is no other field.
func (g *grid) findKnownRow(head []row) {
	g.layout = g.match(nil)
	for _, r := range head {
		l := g.match(r.cells)
		if l.known > 1 || l.known == 1 && g.fit == fitNone && l.key == absent && (len(l.ignored) == 0 || len(l.fields) == 1) {
			g.fit, g.layout, g.start, g.evidence = fitHeader, l, r.line, 2*l.known+min(len(r.cells)-1, 1)
		}
		if l.known > 1 {
			break
		}
	}
	if g.layout.err != nil {
		g.err = g.errorf(g.start, "%w", g.layout.err)
	} else if g.fit == fitNone && len(head) > 0 {
		g.err = g.errorf(head[0].line, "found no header with two of %s; a collection with key_from: content needs one", strings.Join(g.coll.Names(), ", "))
	}
}

// findKeyedTable looks for a header, or for a row that starts with a key.
func (g *grid) findKeyedTable(head []row) {
	s := g.source
	g.layout = s.positional(0)
	width := g.layout.width
	for _, r := range head {
		from, to, count := r.span()
		if count >= min(3, width) && g.isKey(r.cells[from]) && to <= from+width && len(r.cells) >= from+width {
			if g.fit < fitBadHeader {
				g.fit, g.layout, g.start = fitRows, s.positional(from), r.line
			}
			break
		}
		if l := s.match(r.cells); l.key != absent && l.known > 1 {
			g.fit, g.layout, g.start, g.evidence, g.err = fitHeader, l, r.line, l.known, nil
			if l.err != nil {
				g.err = s.errorf(r.line, "%w", l.err)
			}
			break
		} else if g.fit < fitBadHeader && (l.known > 1 || l.key != absent && count > 1) {
			g.fit, g.err = fitBadHeader, s.errorf(r.line, "the header %.40q needs a column for %s and one for another field; the fields are %s",
				r.cells[from:min(to, from+20)], s.coll.Key.Name, strings.Join(s.coll.Names(), ", "))
		} else if g.fit == fitNone && len(r.cells) == width && (count > 2 || g.isKey(r.cells[0])) {
			g.fit, g.start = fitBadRows, r.line
		}
	}
	if g.fit == fitNone && len(head) > 0 {
		hint := ", with commas, tabs or semicolons between them"
		if g.ragged {
			hint = "; add a header, or remove the sheet"
		}
		g.err = s.errorf(head[0].line, "found neither a header nor a row of %s%s", strings.Join(s.coll.Names(), ", "), hint)
	}
}

// adoptHeader takes the header that the cells show, which is the one that bole init saw,
// unless the config's names fit one row better.
func (g *grid) adoptHeader() {
	h := g.header
	if h == nil || g.fit == fitRows && g.coll.BuiltIn {
		return
	}
	names, byPath := slices.Clone(h.names), false
	for column, path := range h.paths {
		if g.knows(path) {
			names[column], byPath = path, true
		} else if names[column] == "" && g.knows(numbered(column)) {
			names[column] = numbered(column)
		}
	}
	l := g.match(names)
	if len(h.rows) > 1 && g.fit == fitHeader && g.start == h.start() {
		// The lower rows may head further columns.
		g.layout.width = max(g.layout.width, l.width)
	}
	switch {
	case l.key == absent && !g.mayLackKey(), l.known == 0, l.known == 1 && len(l.fields) > 1, h.rows == nil && l.keep != nil:
		return
	case g.fit != fitHeader, byPath && l.known >= g.layout.known:
	case g.layout.err != nil && l.known == g.layout.known && h.repeatsAreEmpty():
	case l.known <= g.layout.known, g.mayLackKey() && g.namesOneRow(l):
		return
	}
	g.fit, g.layout, g.start, g.names, g.unnamed, g.byCells, g.err = fitHeader, l, h.start(), names, map[int]bool{}, true, nil
	g.evidence = l.known
	if g.mayLackKey() {
		g.evidence = 2*l.known + min(len(names)-1, 1)
	}
	if l.err != nil {
		g.err = g.errorf(g.start, "%w", l.err)
	}
}

func (g *grid) knows(name string) bool {
	_, known := g.headings.exact[ExactHeading(name)]
	return known
}

// namesOneRow reports whether the config was written for a single row of a header of several.
// Stored keys were made from that row's columns, so reading more of them would double the records.
func (g *grid) namesOneRow(whole *layout) bool {
	rows := g.header.rows
	return len(rows) > 1 && g.layout.err == nil && slices.ContainsFunc(rows, func(r row) bool {
		isGroup := func(cell string) bool { return g.knows(cell) && !slices.Contains(g.header.names, schema.Trim(cell)) }
		return g.match(r.cells).fieldCount() >= whole.fieldCount() || slices.ContainsFunc(r.cells, isGroup)
	})
}

// usualWidth is the number of cells that more than half of the rows have, or 0.
func usualWidth(rows []row) int {
	counts := map[int]int{}
	for _, r := range rows {
		counts[len(r.cells)]++
		if 2*counts[len(r.cells)] > len(rows) {
			return len(r.cells)
		}
	}
	return 0
}

// isTitle reports whether a row above the table may be skipped. Without a header, one that could
// be a damaged record is not a title.
func (g *grid) isTitle(r row) bool {
	from, _, count := r.span()
	if r.err != nil {
		return g.fit == fitHeader
	}
	startsWithDigit := strings.IndexAny(schema.Trim(r.cells[from]), "-0123456789") == 0
	if count == 1 {
		cell := r.cells[from]
		return g.fit == fitHeader || !g.isKey(cell) && (!startsWithDigit || !strings.ContainsAny(cell, ",;\t，"))
	}
	if g.fit == fitHeader {
		return count == 2 || !g.isKey(r.cells[from])
	}
	return count == 2 && from == 0 && !startsWithDigit && len(r.cells) < g.layout.width
}

// take handles the next row, from the first of the file on.
func (g *grid) take(r row) error {
	switch {
	case r.blank():
		return nil
	case g.byCells && r.line == g.start && g.visit == nil:
		if err := g.explain(r.line, g.layout); err != nil || g.header.rows != nil {
			return err
		}
	case g.byCells && g.header.isPart(r):
		return nil
	case r.line > g.start && r.err == nil && !g.hasKey(r):
		if what := g.margin(r); what != "" {
			return g.note(r.line, "skipped as %s", what)
		}
	}
	if r.line > g.start || g.byCells && g.header.rows == nil || g.fit == fitRows {
		g.margins.add(r)
	}
	switch {
	case g.visit != nil:
		return g.show(r)
	case r.line < g.start && g.isTitle(r):
		return g.note(r.line, "skipped as a title")
	case r.err != nil:
		return g.reject(r.line, r.err)
	case r.line < g.start && g.fit == fitHeader:
		return g.reject(r.line, fmt.Errorf("%.60q stands above the header", strings.Join(r.cells, ",")))
	}
	if l := g.asHeader(r); l != nil {
		if l.err != nil {
			return g.errorf(r.line, "%w", l.err)
		}
		g.layout, g.names, g.unnamed, g.maxCells = l, r.cells, map[int]bool{}, max(g.maxCells, len(r.cells))
		return g.explain(r.line, l)
	}
	if err := g.checkWidth(r); err != nil {
		return g.reject(r.line, err)
	}
	for column, cell := range r.cells {
		if g.names != nil && (column >= len(g.names) || !filled(g.names[column])) && filled(cell) && !g.unnamed[column] {
			g.unnamed[column] = true
			if err := g.note(r.line, "ignoring column %d, which has no heading", column+1); err != nil {
				return err
			}
		}
	}
	return g.emitRow(r)
}

func (g *grid) hasKey(r row) bool { return g.layout.key != absent && g.isKey(r.cell(g.layout.key)) }

// asHeader returns nil unless the row is a header, which may come again where files were joined.
func (g *grid) asHeader(r row) *layout {
	if r.line == g.start && g.fit == fitHeader && !g.byCells {
		return g.layout
	}
	if g.hasKey(r) {
		return nil
	}
	strange := func(name string) bool { return !slices.Contains(g.names, name) }
	if g.layout.key == absent {
		// Fast path: the first cell alone shows that most rows are no header.
		from, _, _ := r.span()
		if _, known := g.headings.find(r.cells[from]); !known && strange(r.cells[from]) {
			return nil
		}
	}
	l := g.match(r.cells)
	if l.known < 2 || slices.ContainsFunc(r.cells, g.isKey) && !slices.Equal(r.cells, g.names) ||
		l.key == absent && (!g.mayLackKey() || slices.ContainsFunc(l.ignored, strange)) {
		return nil
	}
	return l
}

func (g *grid) checkWidth(r row) error {
	from, to, _ := r.span()
	count, hint := len(r.cells), ""
	switch {
	case g.names == nil && from < g.layout.key:
		return fmt.Errorf("%.40q is left of the table, which starts in column %d", r.cells[from], g.layout.key+1)
	case g.ragged && (to <= g.layout.width || g.names != nil):
		return nil
	case g.ragged:
		hint = "; a header lets other columns be ignored"
	case to > g.layout.width, count > max(g.layout.width, g.maxCells):
		hint = "; put quotes around a value that holds the delimiter"
	case count >= g.layout.width:
		return nil
	}
	return fmt.Errorf("expected %d columns but found %d in %.60q%s", g.layout.width, count, strings.Join(r.cells, ","), hint)
}
