package httpserver

import (
	"bytes"
	"encoding/csv"
	"mime"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"bole/common/search"
	"bole/common/sheet"
)

func (s *server) export(c *gin.Context, target collection) error {
	p := readParams(c, "q", "match", "filter", "sort", "fields", "format")
	format := p.choice("format", "csv", "jsonl")
	sel, err := s.readSelection(p, target)
	if err != nil {
		return err
	}
	download := func(contentType string) {
		c.Header("Content-Type", contentType)
		c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": target.Name + "." + format}))
	}
	if format == "jsonl" {
		return stream(c, target, sel.request(), streamFormat{
			begin: func(search.Page) []byte {
				download("application/x-ndjson; charset=utf-8")
				return nil
			},
			record: func(out []byte, _ int, stored *search.Stored) ([]byte, error) {
				line, err := sel.project(target.Collection, stored)
				return append(append(out, line...), '\n'), err
			},
		})
	}
	rows := newCSVRows(sel.fields)
	return stream(c, target, sel.request(), streamFormat{
		begin: func(search.Page) []byte {
			download("text/csv; charset=utf-8")
			// Without a byte order mark, Excel reads the file in the system's code page.
			return rows.append([]byte("\ufeff"), target.Names())
		},
		record: func(out []byte, _ int, stored *search.Stored) ([]byte, error) {
			record, err := target.DecodeJSON(stored.JSON)
			return rows.append(out, append([]string{strconv.FormatUint(record.Key, 10)}, record.Values...)), err
		},
	})
}

// csvRows writes the key's cell and those of some fields.
type csvRows struct {
	fields []int
	buffer bytes.Buffer
	writer *csv.Writer
}

func newCSVRows(fields []int) *csvRows {
	rows := &csvRows{fields: fields}
	rows.writer = csv.NewWriter(&rows.buffer)
	return rows
}

// append takes the key's cell and every field's.
func (r *csvRows) append(out []byte, all []string) []byte {
	cells := make([]string, 0, len(all))
	for i, cell := range all {
		if i == 0 || r.fields == nil || slices.Contains(r.fields, i-1) {
			cells = append(cells, sheet.Guard(cell))
		}
	}
	// Writing to a buffer cannot fail.
	_ = r.writer.Write(cells)
	r.writer.Flush()
	return append(out, r.buffer.Next(r.buffer.Len())...)
}
