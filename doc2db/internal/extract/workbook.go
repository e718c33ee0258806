package extract

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook adds each sheet's cells as they are shown, a row to a line, and then the text boxes.
func (o *office) readWorkbook(main string, data []byte) (err error) {
	// The size is checked already. Within this limit excelize writes no temporary file, which a killed process would leave.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64,
		// The built-in East Asian formats differ by country, and a workbook does not name its own.
		CultureInfo: excelize.CultureNameZhCN,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	for _, name := range book.GetSheetList() {
		rows, err := book.GetRows(name)
		if err != nil {
			return err
		}
		for _, row := range rows {
			for i, cell := range row {
				row[i] = closeUp(cell)
			}
			o.text.WriteString(strings.Join(row, " ") + "\n")
		}
	}
	// A sheet has no paragraphs, but this finds broken XML, at which excelize stops without an error.
	sheets, err := o.related(main, "worksheet")
	for _, sheet := range sheets {
		err = errors.Join(err, o.readPart(sheet.Target, "drawing"))
	}
	return err
}
