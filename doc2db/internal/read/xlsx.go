package read

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// workbook is an XLSX file that is being read.
type workbook struct {
	*excelize.File
	survey
	rowsRead int
	date1904 bool
	// shows remembers what each style makes of a number.
	shows map[int32]display
}

func (s source) readXLSX(input io.Reader) error {
	// A zip archive is read from its end, which a pipe does not allow.
	spool, err := os.CreateTemp("", "doc2db-*.xlsx")
	if err != nil {
		return s.errorf(0, "%w", err)
	}
	defer func() { _ = os.Remove(spool.Name()) }()
	_, err = io.Copy(spool, input)
	if err = errors.Join(err, spool.Close()); err != nil {
		return s.errorf(0, "%w", err)
	}
	book := workbook{shows: map[int32]display{}}
	if book.survey, err = surveyWorkbook(spool.Name()); err == nil {
		// Raw values do not depend on a number's format, which may round it.
		book.File, err = excelize.OpenFile(spool.Name(), excelize.Options{RawCellValue: true})
	}
	if err != nil {
		return s.errorf(0, "not a readable XLSX workbook: %w", err)
	}
	defer func() { _ = book.Close() }()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return s.errorf(0, "not a readable XLSX workbook: %w", err)
	}
	book.date1904, s.bareDate = properties.Date1904 != nil && *properties.Date1904, book.bareDate
	s.done = func() float64 { return min(1, float64(book.rowsRead)/float64(max(book.rows, 1))) }
	if book.uncomputed > 0 {
		if err := s.note(0, "%d formulas have no saved result and are read as empty; open and save the workbook to compute them", book.uncomputed); err != nil {
			return err
		}
	}
	tables := 0
	for _, name := range book.GetSheetList() {
		within := s
		within.name = fmt.Sprintf("%s[%s]", s.name, name)
		found, err := book.readSheet(within, name)
		if err != nil {
			return err
		}
		if found {
			tables++
		}
	}
	if tables == 0 && s.visit == nil {
		return s.errorf(0, "no sheet has a header or rows of %v", s.coll.Names())
	}
	return nil
}

// readSheet reports whether the sheet held a table.
func (b *workbook) readSheet(s source, name string) (found bool, err error) {
	merges, err := b.merges(name)
	if err != nil {
		return false, s.errorf(0, "%w", err)
	}
	rows, err := b.Rows(name)
	if err != nil {
		return false, s.errorf(0, "%w", err)
	}
	defer func() { _ = rows.Close() }()
	line, numbers := 0, b.numbers[strings.ToLower(name)]
	nextRows := func() (some []row, err error) {
		for len(some) < headRows && rows.Next() {
			line++
			b.rowsRead++
			next := row{line: line, lines: 1}
			if next.cells, err = rows.Columns(excelize.Options{RawCellValue: true}); err != nil {
				return nil, s.errorf(line, "%w", err)
			}
			for ; len(numbers) > 0 && int(numbers[0].row) <= line; numbers = numbers[1:] {
				if cell := numbers[0]; int(cell.row) == line && cell.column > 0 && int(cell.column) <= len(next.cells) {
					next.cells[cell.column-1] = b.spell(next.cells[cell.column-1], cell.style)
				}
			}
			if merges.fill(&next); !next.blank() {
				some = append(some, next)
			}
		}
		if rows.Error() != nil {
			return nil, s.errorf(line, "%w", rows.Error())
		}
		return some, nil
	}
	return s.readTable(nextRows)
}

// merge is a cell that spans several rows. Only its first row stores the value.
type merge struct {
	column, top, bottom int
	value               string
}

// merges is ordered by top, and loses each merge as the rows pass it.
type merges []merge

// merges loads the whole sheet, so it is skipped unless the survey saw the need.
func (b *workbook) merges(sheet string) (merges, error) {
	if !b.mergesRows {
		return nil, nil
	}
	ranges, err := b.GetMergeCells(sheet, true)
	if err != nil {
		return nil, err
	}
	var all merges
	for _, cells := range ranges {
		column, top, startErr := excelize.CellNameToCoordinates(cells.GetStartAxis())
		_, bottom, endErr := excelize.CellNameToCoordinates(cells.GetEndAxis())
		if err := errors.Join(startErr, endErr); err != nil {
			return nil, err
		}
		all = append(all, merge{column: column - 1, top: top, bottom: bottom})
	}
	slices.SortFunc(all, func(a, b merge) int { return a.top - b.top })
	return all, nil
}

// fill gives a row that is not blank the values that it shares with rows above. It must see every row.
func (m *merges) fill(r *row) {
	begun := 0
	for begun < len(*m) && (*m)[begun].top <= r.line {
		begun++
	}
	kept, blank := begun, r.blank()
	for i := begun - 1; i >= 0; i-- {
		cell := (*m)[i]
		if cell.top == r.line && cell.column < len(r.cells) {
			cell.value = r.cells[cell.column]
		} else if cell.top < r.line && !blank {
			r.cells = append(r.cells, make([]string, max(0, cell.column+1-len(r.cells)))...)
			r.cells[cell.column] = cell.value
		}
		if cell.bottom > r.line {
			kept--
			(*m)[kept] = cell
		}
	}
	*m = (*m)[kept:]
}
