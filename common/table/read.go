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
	Key   uint64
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
	// cursor is the value of the column by which scans are paged, as the driver gave it.
	cursor any
	// textKey says that SQLite has the key as text.
	textKey bool
}

// page is the rows that one query gave.
type page struct {
	rows  []storedRow
	bytes int
}

// read returns the rows that meet the condition, and stops once they have maxBytes,
// unless that is 0. Of rows with one key, the one with the least values is the record.
func (t *Table) read(orm *gorm.DB, condition clause.Expr, expected, maxBytes int) (p page, err error) {
	var id, key any
	cells := make([]cell, len(t.values))
	names, targets := []string{t.db.selected(&t.row), t.db.selected(&t.key)}, []any{&id, &key}
	for i := range t.values {
		names, targets = append(names, t.db.selected(&t.values[i])), append(targets, &cells[i])
	}
	ctx, cancel := context.WithCancel(orm.Statement.Context)
	defer cancel()
	selected := clause.Column{Name: strings.Join(names, ", "), Raw: true}
	rows, err := orm.WithContext(ctx).Raw("SELECT ? FROM ? WHERE ?", selected, t.db.ident(t.coll.Table), condition).Rows()
	if err != nil {
		return p, err
	}
	defer func() { _ = rows.Close() }()
	p.rows = make([]storedRow, 0, expected)
	records := map[uint64]int{}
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

func (t *Table) decode(id, key any, cells []cell) (row storedRow) {
	row.Row, row.cursor = rowNumber(id), id
	if t.nonUnique {
		row.cursor = key
	}
	row.Key, row.fault = t.storedKey(key)
	if row.fault != "" {
		return row
	}
	_, row.textKey = key.(string)
	row.Values = make([]string, len(cells))
	for i, stored := range cells {
		var err error
		row.Values[i], err = t.values[i].value(&t.coll.Fields[i], stored)
		if err != nil {
			row.unreadable = append(row.unreadable, i)
			if row.cause == "" {
				row.cause = err.Error()
			}
		}
	}
	return row
}

// resolveDuplicate takes two rows with one key. It leaves the lesser in record, and returns the other with a fault.
func (t *Table) resolveDuplicate(record *storedRow, other storedRow) storedRow {
	if order := slices.Compare(other.Values, record.Values); order < 0 || order == 0 && other.Row < record.Row {
		*record, other = other, *record
	}
	of := "table"
	if t.view {
		of = "view"
	}
	fault := fmt.Sprintf("%s %d is also the key of another row of the %s", t.coll.Key.Name, other.Key, of)
	return storedRow{Record: schema.Record{Key: other.Key, Row: other.Row}, fault: fault, duplicate: true, cursor: other.cursor}
}

func rowNumber(value any) int64 {
	if number, ok := value.(int64); ok {
		return number
	}
	number, _ := strconv.ParseUint(asText(value), 10, 64)
	return int64(number)
}

func (t *Table) storedKey(value any) (key uint64, fault string) {
	if number, ok := value.(int64); ok && number >= 0 && uint64(number) <= t.coll.MaxKey {
		return uint64(number), ""
	}
	if value == nil {
		return 0, t.coll.Key.Name + " is NULL"
	}
	text := asText(value)
	key, ok := plainInteger(text)
	// SQLite can leave a blob of digits in an integer column, beside the same number.
	mistyped := t.key.kind == numericKind
	if !ok || mistyped || key > t.coll.MaxKey {
		return 0, fmt.Sprintf("%s %.40q is not a whole number from 0 to %d", t.coll.Key.Name, text, t.coll.MaxKey)
	}
	return key, ""
}

func asText(value any) string {
	if raw, ok := value.([]byte); ok {
		return string(raw)
	}
	return fmt.Sprint(value)
}
