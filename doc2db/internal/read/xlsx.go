package read

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/xuri/excelize/v2"
)

// workbook is an XLSX file that is being read.
type workbook struct {
	*excelize.File
	workbookInfo
	rowsRead int
	date1904 bool
	// formats remembers what each style makes of a number.
	formats map[int32]numberFormat
}

func (s source) readXLSX(input io.Reader) error {
	// A zip archive is read from its end, which a pipe does not allow.
	spool, err := os.CreateTemp("", "doc2db-*.xlsx")
	if err != nil {
		return s.errorf(0, "%w", err)
	}
	defer func() { _ = os.Remove(spool.Name()) }()
	_, err = io.Copy(spool, input)
	err = errors.Join(err, spool.Close())
	if err != nil {
		return s.errorf(0, "%w", err)
	}
	book := workbook{formats: map[int32]numberFormat{}}
	book.workbookInfo, err = inspectWorkbook(spool.Name())
	if err == nil {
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
	for _, sheet := range book.sheets {
		within := s
		within.name = fmt.Sprintf("%s[%s]", s.name, sheet.name)
		found, err := book.readSheet(within, sheet)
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
func (b *workbook) readSheet(s source, sheet *worksheet) (found bool, err error) {
	rows, err := b.Rows(sheet.name)
	if err != nil {
		return false, s.errorf(0, "%w", err)
	}
	defer func() { _ = rows.Close() }()
	line, numbers := 0, sheet.numbers
	mixed := b.mixedCurrencies(numbers)
	nextRows := func() (some []row, err error) {
		for len(some) < headRows && rows.Next() {
			line++
			b.rowsRead++
			next := row{line: line, lines: 1}
			next.cells, err = rows.Columns(excelize.Options{RawCellValue: true})
			if err != nil {
				return nil, s.errorf(line, "%w", err)
			}
			for ; len(numbers) > 0 && int(numbers[0].row) <= line; numbers = numbers[1:] {
				if cell := numbers[0]; int(cell.row) == line && cell.column > 0 && int(cell.column) <= len(next.cells) {
					b.showNumber(&next, cell, mixed[cell.column])
				}
			}
			sheet.merges.fill(&next)
			if !next.blank() {
				some = append(some, next)
			}
		}
		if rows.Error() != nil {
			return nil, s.errorf(line, "%w", rows.Error())
		}
		return some, nil
	}
	return s.readTable(nextRows, sheet.hidden)
}
