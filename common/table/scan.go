package table

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// pageRows keeps each query short, so that none holds a snapshot or a lock for long.
const pageRows = 5000

// Slice is the rows whose key % Of == Shard.
type Slice struct{ Shard, Of int }

// Skipped is a row that has no usable key.
type Skipped struct {
	Row   int64
	Cause string
}

// storedRow is a row as read. fault is set when it has no usable key.
type storedRow struct {
	schema.Record
	fault string
}

// Scan calls visit with each record of the slice, in no promised order, and
// stops at its first error. visit may keep the record, and runs while no query
// is open. Only shard 0 reports skipped rows. The scan is not one snapshot.
func (t *Table) Scan(ctx context.Context, slice Slice, visit func(schema.Record) error) (skipped []Skipped, err error) {
	if slice.Shard < 0 || slice.Shard >= slice.Of {
		return nil, fmt.Errorf("there is no shard %d of %d", slice.Shard, slice.Of)
	}
	take := func(page []storedRow) error {
		for _, row := range page {
			if row.fault != "" {
				if slice.Shard == 0 {
					skipped = append(skipped, Skipped{row.Row, row.fault})
				}
			} else if row.Key%uint64(slice.Of) == uint64(slice.Shard) {
				if err := visit(row.Record); err != nil {
					return err
				}
			}
		}
		return nil
	}
	orm, id, inSlice := t.db.orm.WithContext(ctx), t.db.ident(t.row.name), t.sliceCondition(slice)
	for next := gorm.Expr("? IS NOT NULL", id); ; {
		bounded, cancel := context.WithTimeout(ctx, queryTimeout)
		page, last, err := t.read(orm.WithContext(bounded), gorm.Expr("? AND ? ORDER BY ? LIMIT ?", next, inSlice, id, pageRows), pageRows)
		cancel()
		if err != nil {
			return skipped, t.wrap(err)
		}
		if err := take(page); err != nil {
			return skipped, err
		}
		if len(page) < pageRows {
			break
		}
		next = gorm.Expr("? > ?", id, last)
	}
	if !t.row.nullable {
		return skipped, nil
	}
	page, _, err := t.read(orm, gorm.Expr("? IS NULL AND ?", id, inSlice), 0)
	if err != nil {
		return skipped, t.wrap(err)
	}
	err = take(page)
	return skipped, err
}

// sliceCondition lets through at least the slice's rows and, for shard 0, those without a usable key.
func (t *Table) sliceCondition(slice Slice) clause.Expr {
	if slice.Of == 1 || !t.integerKey() {
		return gorm.Expr("1 = 1")
	}
	key := t.db.ident(t.key.name)
	mine := gorm.Expr("? % ? = ?", key, slice.Of, slice.Shard)
	if slice.Shard != 0 {
		return mine
	}
	untyped := gorm.Expr("? IS NULL", key)
	if t.db.mysql == nil {
		untyped = gorm.Expr("typeof(?) <> 'integer'", key)
	}
	return gorm.Expr("(? OR ? OR ? NOT BETWEEN 0 AND ?)", mine, untyped, key, min(t.coll.MaxKey, t.key.maxInteger))
}

// read returns the rows that meet the condition, and the last one's row column as the driver gave it.
func (t *Table) read(orm *gorm.DB, condition clause.Expr, expected int) (page []storedRow, last any, err error) {
	var key any
	texts := make([]sql.NullString, len(t.values))
	names, targets := []string{t.db.Quote(t.row.name), t.db.Quote(t.key.name)}, []any{&last, &key}
	for i := range t.values {
		names, targets = append(names, t.db.Quote(t.values[i].name)), append(targets, &texts[i])
	}
	selected := clause.Column{Name: strings.Join(names, ", "), Raw: true}
	rows, err := orm.Raw("SELECT ? FROM ? WHERE ?", selected, t.db.ident(t.coll.Table), condition).Rows()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = rows.Close() }()
	page = make([]storedRow, 0, expected)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		var row storedRow
		row.Row = rowNumber(last)
		row.Key, row.fault = t.storedKey(key)
		row.Values = make([]string, len(texts))
		for i, text := range texts {
			if !utf8.ValidString(text.String) {
				text.String = strings.ToValidUTF8(text.String, "\ufffd")
			}
			row.Values[i] = t.coll.Fields[i].Normalize(text.String)
		}
		page = append(page, row)
	}
	return page, last, rows.Err()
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
