package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// Unreadable counts the stored values that are not of their field's type, and so are unknown.
type Unreadable struct {
	Count int
	// Key and Cause are those of the first.
	Key   schema.Key
	Cause string
}

func (u *Unreadable) add(row *storedRow) {
	if u.Count == 0 && len(row.unreadable) > 0 {
		u.Key, u.Cause = row.Key, row.cause
	}
	u.Count += len(row.unreadable)
}

// storedRow is a row as read.
type storedRow struct {
	schema.Record
	// fault says why the row is no record: it has no usable key, or another row has
	// the same one, which makes it a duplicate. It then has no Values.
	fault     string
	duplicate bool
	// unreadable has the fields whose value could not be read, and cause is the first one's.
	unreadable []int
	cause      string
	// cursor is the value of the column by which scans are paged, as the driver gave it. Of several it is a []any.
	cursor any
	// textKey says that SQLite has a whole number's key as text.
	textKey bool
}

// page is the rows that one query gave.
type page struct {
	rows  []storedRow
	bytes int
}

// ownRows returns the table without its joins and links.
func (t *Table) ownRows() *Table {
	flat := &Table{shape: t.shape}
	flat.own, flat.joins, flat.relations = new(*t.own), nil, nil
	return flat
}

// keysOnly is ownRows without the fields.
func (t *Table) keysOnly() *Table {
	bare := t.ownRows()
	bare.own.fields, bare.values = nil, nil
	return bare
}

// read returns the rows of the collection's own table that meet its where and a condition, and stops once
// they have maxBytes, unless that is 0. Of rows with one key, the one with the least values is the record.
func (t *Table) read(orm *gorm.DB, condition clause.Expr, expected, maxBytes int) (p page, err error) {
	var id any
	key, cells := make([]any, len(t.key.columns)), make([]cell, len(t.own.fields))
	names, targets := t.key.selected(""), pointers(key)
	if t.row != nil {
		names, targets = append(names, t.db.selected("", t.row)), append(targets, &id)
	}
	for n, i := range t.own.fields {
		names, targets = append(names, t.db.selected("", &t.values[i])), append(targets, &cells[n])
	}
	ctx, cancel := context.WithCancel(orm.Statement.Context)
	defer cancel()
	rows, err := orm.WithContext(ctx).Raw("SELECT ? FROM ? WHERE ? AND ?", raw(strings.Join(names, ", ")), t.db.ident(t.coll.Table), t.own.condition(), condition).Rows()
	if err != nil {
		return p, err
	}
	defer func() { _ = rows.Close() }()
	p.rows = make([]storedRow, 0, expected)
	records := map[schema.Key]int{}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return page{}, err
		}
		row := t.decode(id, key, cells)
		if t.nonUnique && row.fault == "" {
			if first, taken := records[row.Key]; taken {
				row = t.resolveDuplicate(&p.rows[first], row)
			} else {
				records[row.Key] = len(p.rows)
			}
		}
		p.rows = append(p.rows, row)
		for i := range cells {
			p.bytes += len(cells[i].text)
		}
		if maxBytes > 0 && p.bytes >= maxBytes {
			// Otherwise Close would wait for the server to send all the rest.
			cancel()
			return p, nil
		}
	}
	return p, rows.Err()
}

// pointers returns one to each value, for sql.Rows.Scan.
func pointers[T any](values []T) []any {
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = &values[i]
	}
	return targets
}

func (t *Table) decode(id any, key []any, cells []cell) (row storedRow) {
	if t.row != nil {
		row.Row, row.cursor = rowNumber(id), id
		_, row.textKey = key[0].(string)
	}
	if len(key) > 1 {
		row.cursor = slices.Clone(key)
	} else if t.order != nil {
		row.cursor = key[0]
	}
	row.Key, row.fault = t.key.decode(key)
	if row.fault != "" {
		return row
	}
	row.Values = make([]string, len(t.values))
	for n, i := range t.own.fields {
		row.Values[i] = t.value(&row, i, cells[n])
	}
	return row
}

// value returns a cell of a row as a field keeps it, and notes it if it cannot be read.
func (t *Table) value(row *storedRow, field int, stored cell) string {
	value, err := t.values[field].value(&t.coll.Fields[field], stored)
	if err != nil {
		row.unreadable = append(row.unreadable, field)
		if row.cause == "" {
			row.cause = err.Error()
		}
	}
	return value
}

// resolveDuplicate takes two rows with one key. It leaves the lesser in record, and returns the other with a fault.
func (t *Table) resolveDuplicate(record *storedRow, other storedRow) storedRow {
	if order := slices.Compare(other.Values, record.Values); order < 0 || order == 0 && other.Row < record.Row {
		*record, other = other, *record
	}
	of := "table"
	if t.own.indexes.view {
		of = "view"
	}
	fault := fmt.Sprintf("%s is also the key of another row of the %s", t.coll.ShowKey(other.Key), of)
	return storedRow{Record: schema.Record{Key: other.Key, Row: other.Row}, fault: fault, duplicate: true, cursor: other.cursor}
}

func rowNumber(value any) int64 {
	if number, ok := value.(int64); ok {
		return number
	}
	number, _ := strconv.ParseUint(asText(value), 10, 64)
	return int64(number)
}

func asText(value any) string {
	switch value := value.(type) {
	case []byte:
		return string(value)
	case string:
		return value
	}
	return fmt.Sprint(value)
}
