package read

import "slices"

// readTable reads the table of one sheet, and reports whether it held one. nextRows
// returns up to headRows further rows that are not blank.
func (s source) readTable(nextRows func() ([]row, error), hidden bool) (found bool, err error) {
	some, err := nextRows()
	if err != nil || len(some) == 0 {
		return false, err
	}
	g := s.newGrid(some, true)
	if g.fit <= fitBadRows && !slices.ContainsFunc(some, g.resemblesRecord) {
		return false, s.note(0, "skipped: the sheet has neither a header nor rows of the collection")
	}
	for err = g.err; err == nil && len(some) > 0; some, err = nextRows() {
		for _, next := range some {
			if err := g.take(next); err != nil {
				return true, err
			}
		}
	}
	return true, err
}

// resemblesRecord tells a table in the wrong shape from a sheet of remarks or totals.
func (g *grid) resemblesRecord(r row) bool {
	_, _, count := r.span()
	return count > 3 || count == 3 && (g.visit != nil || g.coll.ContentKeys || slices.ContainsFunc(r.cells, g.isKey))
}
