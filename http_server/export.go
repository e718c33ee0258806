package httpserver

import (
	"bytes"
	"context"
	"encoding/csv"
	"mime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"bole/common/schema"
	"bole/common/search"
	"bole/common/sheet"
)

func (s *server) export(c *gin.Context, target collection) error {
	p := readParams(c, "q", "match", "filter", "sort", "boost", "ignore", "fields", "format")
	format := p.choice("format", "csv", "jsonl")
	var sel *selection
	err := timed(c, func(ctx context.Context) (err error) {
		sel, err = s.readSelection(ctx, p, target)
		return err
	})
	if err != nil {
		return err
	}
	download := func(contentType string) {
		c.Header("Content-Type", contentType)
		c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": target.Name + "." + format}))
	}
	if format == "jsonl" {
		return s.stream(c, target, sel.scan(), streamFormat{
			begin: func() []byte {
				download("application/x-ndjson; charset=utf-8")
				return nil
			},
			record: func(out []byte, _ int, stored *search.Stored) ([]byte, error) {
				return append(append(out, stored.JSON...), '\n'), nil
			},
		})
	}
	rows := newCSVRows(target.Collection, sel.fields)
	return s.stream(c, target, sel.scan(), streamFormat{
		begin: func() []byte {
			download("text/csv; charset=utf-8")
			// Without a byte order mark, Excel reads the file in the system's code page.
			return rows.append([]byte("\ufeff"), target.Key.Name, func(i int) string { return sheet.Guard(target.Fields[i].Name) })
		},
		record: func(out []byte, _ int, stored *search.Stored) ([]byte, error) {
			record, err := target.DecodeJSON(stored.JSON)
			if err != nil {
				return nil, err
			}
			return rows.append(out, keyCell(target.Collection, record.Key), func(i int) string { return cell(&target.Fields[i], record.Values[i]) }), nil
		},
	})
}

// cell writes a value as a spreadsheet takes it, and as doc2db reads it back.
func cell(field *schema.Field, value string) string {
	switch {
	case field.List() && field.Type == schema.Tags:
		return sheet.Guard(strings.Join(field.MergedTags(value), field.Separator))
	case field.List():
		return string(field.AppendJSON(nil, value))
	case field.Type == schema.Number, value == "":
		return value
	case field.Type != schema.Time:
		return sheet.Guard(value)
	}
	// A spreadsheet knows no zones. Only an hour that the clocks repeat needs one.
	local := schema.TimeOf(value).In(field.Zone.Location).Format(time.DateTime + ".999999")
	if again, _ := field.Parse(local); again != value {
		return field.Format(value)
	}
	return local
}

func keyCell(collection *schema.Collection, key schema.Key) string {
	switch len(collection.KeyForms) {
	case 0:
		return strconv.FormatUint(key.Number, 10)
	case 1:
		return sheet.Guard(key.Text)
	}
	// A spreadsheet would take 1,200 for a number.
	return string(collection.AppendKey(nil, key))
}

// csvRows writes the key's cell and those of some fields.
type csvRows struct {
	fields []int
	buffer bytes.Buffer
	writer *csv.Writer
}

// newCSVRows takes a nil only for every field.
func newCSVRows(collection *schema.Collection, only []int) *csvRows {
	rows := new(csvRows)
	for i := range collection.Fields {
		if only == nil || slices.Contains(only, i) {
			rows.fields = append(rows.fields, i)
		}
	}
	rows.writer = csv.NewWriter(&rows.buffer)
	return rows
}

func (r *csvRows) append(out []byte, key string, cell func(field int) string) []byte {
	cells := append(make([]string, 0, 1+len(r.fields)), key)
	for _, field := range r.fields {
		cells = append(cells, cell(field))
	}
	// Writing to a buffer cannot fail.
	_ = r.writer.Write(cells)
	r.writer.Flush()
	return append(out, r.buffer.Next(r.buffer.Len())...)
}
