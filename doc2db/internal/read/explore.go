package read

import (
	"slices"

	"bole/common/schema"
)

// NewExplorer returns a reader that finds the table by its cells alone and passes each
// well-formed row to visit. Its Read emits only notes.
func NewExplorer(encodingName string, visit func(Row)) (*Reader, error) {
	named, err := NamedEncoding(encodingName)
	return &Reader{encoding: named, visit: visit, paths: map[string]string{}}, err
}

// Path returns a heading that an explorer has met with those of its groups before it, or "" if it has none.
func (r *Reader) Path(heading string) string { return r.paths[ExactHeading(heading)] }

// headerWeight makes a delimiter that gives a plain header win over one that only splits the values more often.
const headerWeight = 8

// explore adopts the detected header, and scores the delimiter by the rows whose width agrees with it.
func (g *grid) explore() {
	g.layout = &layout{key: absent}
	h := g.header
	if h == nil {
		return
	}
	g.start = h.start()
	agreeing := countOf(h.body, func(r row) bool {
		_, to, _ := r.span()
		return to <= len(h.names) && len(r.cells) >= len(h.names)
	})
	// Commas in the prose of a single column make rows of many widths.
	if !g.ragged && !h.sure && len(h.names) > 1 {
		underHeading := len(h.titles) == 1 && len(h.titles[0].cells) == 1 && isUsualHeading(h.titles[0].cells[0])
		if underHeading && slices.ContainsFunc(h.body, isSentence) || (len(h.titles) > 0 || h.rows == nil) && 3*agreeing <= 2*len(h.body) {
			g.err = g.errorf(g.start, "found no header")
			return
		}
	}
	_, to, _ := row{cells: h.names}.span()
	g.fit, g.names, g.layout.width, g.byCells = fitHeader, h.names, to, true
	switch {
	case h.width() > 1 && h.sure:
		g.evidence = headerWeight * h.width() * (1 + agreeing)
	case h.width() > 1:
		g.evidence = h.width() * (1 + agreeing)
	case len(h.names) > 1 && !g.ragged:
		g.evidence = 1
	}
}

// isSentence reports whether a row was split at a comma of prose, which a space follows.
func isSentence(r row) bool { return len(r.cells) > 1 && len(r.cells[1]) > 1 && r.cells[1][0] == ' ' }

// announceHeader keeps the paths of the table that is about to be explored, and says what is in doubt about its header.
func (g *grid) announceHeader() error {
	h := g.header
	if g.visit == nil || h == nil {
		return nil
	}
	for column, path := range h.paths {
		if path != "" {
			g.paths[ExactHeading(h.names[column])] = path
		}
	}
	switch {
	case h.rows == nil:
		return g.note(g.start, "the table has no header, so its columns are numbered; to name them, put a row of names above it and run init again")
	case !h.sure && len(h.body) > 0:
		return g.note(g.start, "%.20q is taken as the header; if it is a record, put a row of column names above it and run init again", h.names[:min(len(h.names), 5)])
	}
	return nil
}

// show passes a row to the explorer. It skips damaged rows, which the import reports.
func (g *grid) show(r row) error {
	switch {
	case r.line < g.start:
		return g.note(r.line, "skipped as a title")
	case r.err != nil, g.checkWidth(r) != nil:
	case len(g.names) > 1 && r.count() == g.header.width() && !slices.ContainsFunc(r.cells, g.isNoName):
		// Files with their columns in different orders were joined.
		g.names = r.cells
	default:
		g.showRow(r)
	}
	return nil
}

func (g *grid) isNoName(cell string) bool {
	return filled(cell) && !slices.Contains(g.header.names, schema.Trim(cell))
}
