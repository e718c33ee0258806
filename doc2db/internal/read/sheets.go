package read

import (
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// A sheet is buffered as a possible legend if it has at most legendRows rows, and at most
	// legendColumns columns or only the headings of a legend.
	legendRows    = 5000
	legendColumns = 4
	// minListRows tells a list in one column from a few lines of remarks.
	minListRows = 5
)

var (
	legendName = regexp.MustCompile(`说明|备注|注释|须知|图例|字典|代码|编码|对照|选项|下拉|目录|封面|` +
		`\b(legends?|notes?|read ?me|instructions?|dictionary|codebook|glossary|lookups?|codes|key|about|metadata)\b`)
	legendHeading = regexp.MustCompile(`^(字段(名称?)?|列名|变量名?|含义|释义|取值|图例|符号|缩写|(field|column|variable|attribute)(name)?|meaning|definition|abbreviation|symbol)$`)
)

// sheets decides which sheets of a workbook hold its records. Whether a small sheet
// is a legend depends on the others, so it waits until they have been seen.
type sheets struct {
	waiting []bufferedSheet
	// main is the header of the widest table, and visible says that a sheet which is not hidden has a table.
	main    *outline
	visible bool
}

// bufferedSheet has all the rows of a small sheet.
type bufferedSheet struct {
	*grid
	rows []row
}

func (s source) readSheets(input io.Reader) error {
	s.sheets = &sheets{}
	if err := s.readXLSX(input); err != nil {
		return err
	}
	return s.sheets.finish()
}

// readTable reads the table of one sheet, and reports whether it held one. nextRows returns
// up to headRows further rows that are not blank. Hidden sheets must come last.
func (s source) readTable(nextRows func() ([]row, error), hidden bool) (found bool, err error) {
	some, err := nextRows()
	if err != nil || len(some) == 0 {
		return false, err
	}
	if hidden && s.sheets.visible {
		return false, s.note(0, "skipped: the sheet is hidden; unhide it to import it")
	}
	g := s.newGrid(some, true)
	if g.fit <= fitBadRows && !slices.ContainsFunc(some, g.resemblesRecord) {
		return false, s.note(0, "skipped: the sheet has neither a header nor rows of the collection")
	}
	h := g.header
	marked := g.hasLegendHeadings() || g.hasLegendName() && h.width() <= legendColumns
	if !hidden && len(h.body) > 0 && (h.width() > 1 || len(h.body) >= minListRows) && (!marked || g.fillsAll()) {
		s.sheets.visible = true
	}
	// Rows with keys are read in order, since the last for a key wins.
	if !g.fillsAll() && (marked || h.width() <= legendColumns && (g.layout.key == absent || g.err != nil)) {
		for len(some) <= legendRows {
			more, err := nextRows()
			if err != nil {
				return true, err
			}
			if len(more) == 0 {
				s.sheets.waiting = append(s.sheets.waiting, bufferedSheet{g, some})
				return true, nil
			}
			some = append(some, more...)
		}
	}
	if s.sheets.main == nil || h.width() > s.sheets.main.width() {
		s.sheets.main = h
	}
	return true, g.takeAll(some, nextRows)
}

func (g *grid) takeAll(some []row, nextRows func() ([]row, error)) (err error) {
	if g.err != nil {
		return g.err
	}
	for err = g.announceHeader(); err == nil && len(some) > 0; some, err = nextRows() {
		for _, next := range some {
			if err := g.take(next); err != nil {
				return err
			}
		}
	}
	return err
}

// finish reads the sheets that have waited, except the legends.
func (b *sheets) finish() error {
	for _, wanted := range []func(bufferedSheet) bool{
		func(s bufferedSheet) bool { return !s.hasLegendHeadings() && !s.hasLegendName() },
		func(s bufferedSheet) bool {
			return b.main == nil || !s.hasLegendHeadings() && len(s.rows) > minListRows && b.main.width() == 1
		},
	} {
		for _, s := range b.waiting {
			if s.err == nil && wanted(s) && (b.main == nil || s.header.width() > b.main.width()) {
				b.main = s.header
			}
		}
	}
	for _, s := range b.waiting {
		var err error
		if b.main != nil && s.header != b.main && s.isLegendOf(b.main) {
			err = s.note(0, "skipped: the sheet holds a legend or remarks, not records")
		} else {
			err = s.takeAll(s.rows, func() ([]row, error) { return nil, nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isLegendOf reports whether a small sheet explains a table, and does not continue it.
func (g *grid) isLegendOf(main *outline) bool {
	h, known := g.header, map[string]bool{}
	for _, name := range main.names {
		known[plainHeading(name)] = filled(name)
	}
	isKnown := func(cell string) bool { return known[plainHeading(cell)] }
	shared := countOf(h.names, isKnown)
	if 2*shared > main.width() && shared > 1 || shared == main.width() {
		return false
	}
	listsHeadings := false
	for column := range h.names {
		listed := countOf(columnOf(h.body, column), isKnown)
		listsHeadings = listsHeadings || listed > 1 && 2*listed >= min(main.width(), len(h.body))
	}
	narrow := h.width() < main.width() && (h.width() <= 2 || 2*shared < h.width() && h.rows != nil)
	return listsHeadings || narrow || g.hasLegendHeadings() || g.hasLegendName()
}

func (g *grid) hasLegendName() bool { return legendName.MatchString(ExactHeading(sheetName(g.name))) }

// sheetName takes the sheet's name from a source's, as in book.xlsx[name]. No sheet's name has a bracket.
func sheetName(source string) string { return source[strings.LastIndex(source, "[")+1:] }

func (g *grid) hasLegendHeadings() bool {
	names := g.header.names
	return g.header.width() <= 2*legendColumns &&
		slices.ContainsFunc(names[:min(len(names), 3)], func(name string) bool { return legendHeading.MatchString(plainHeading(name)) })
}

// fillsAll reports whether the sheet has every field of the collection, which no legend has.
func (g *grid) fillsAll() bool {
	return g.visit == nil && g.err == nil && g.fit >= fitRows && g.layout.keep == nil
}

// resemblesRecord tells a table in the wrong shape from a sheet of remarks or totals.
func (g *grid) resemblesRecord(r row) bool {
	count := r.count()
	return count > 3 || count == 3 && (g.visit != nil || g.mayLackKey() || slices.ContainsFunc(r.cells, g.isKey))
}
