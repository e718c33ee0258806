package read

import (
	"regexp"
	"slices"

	"bole/common/schema"
)

// NewExplorer returns a reader that guesses where the header is and passes each
// well-formed row to visit. Its Read emits only notes.
func NewExplorer(encodingName string, visit func(Row)) (*Reader, error) {
	named, err := NamedEncoding(encodingName)
	return &Reader{encoding: named, visit: visit}, err
}

var (
	// figure is a number or a date, and period one that may head a column, such as 2025 or 2025-03.
	figure = regexp.MustCompile(`^[-+]?\d[\d\s,.:/年月日-]*$`)
	period = regexp.MustCompile(`^((19|20)\d\d(\D.*)?|\d\d?[月日].*)$`)
)

func isFigure(cell string) bool { return figure.MatchString(schema.Trim(cell)) }

// guessHeader takes the first row that is about as wide as the table. Its
// evidence is the rows that agree with it.
func (g *grid) guessHeader(head []row) {
	g.layout = &layout{key: absent}
	widest := 0
	for _, r := range head {
		_, _, count := r.span()
		widest = max(widest, count)
	}
	at := 0
	for ; at < len(head); at++ {
		_, _, count := head[at].span()
		outdone := func(r row) bool {
			_, _, more := r.span()
			return more > count && !slices.ContainsFunc(r.cells, isFigure)
		}
		if count == widest || 2*count > widest && !slices.ContainsFunc(head[at].cells, isFigure) && (at+1 == len(head) || !outdone(head[at+1])) {
			break
		}
	}
	if widest == 0 {
		return
	}
	header, agreeing := head[at], 0
	from, to, count := header.span()
	for _, r := range head[at+1:] {
		if len(r.cells) == len(header.cells) {
			agreeing++
		}
	}
	// Commas in the prose of a single column make rows of many widths.
	if !g.ragged && at > 0 && 3*agreeing <= 2*len(head[at+1:]) {
		g.err = g.errorf(header.line, "found no header")
		return
	}
	g.fit, g.start, g.names, g.layout.width = fitHeader, header.line, header.cells, to
	if count > 1 {
		g.evidence = count * (1 + agreeing)
	} else if len(header.cells) > 1 && !g.ragged {
		g.evidence = 1
	}
	for column, cell := range header.cells {
		if isFigure(cell) && (column == from || !period.MatchString(schema.Trim(cell))) {
			g.err = g.errorf(header.line, "the table starts with values such as %.40q; put a row of column names above them", cell)
			if g.ragged {
				g.fit = fitBadRows
			}
			return
		}
	}
}

// show leaves a damaged row for the import to name.
func (g *grid) show(r row) error {
	switch {
	case r.line < g.start:
		return g.note(r.line, "skipped as a title")
	case r.line == g.start, r.err != nil, g.checkWidth(r) != nil, len(g.names) > 1 && slices.Equal(r.cells, g.names):
		return nil
	}
	g.showRow(r)
	return nil
}
