package table

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// A page is short, so that no query holds a snapshot or a lock for long, and small,
// so that long texts do not fill the memory.
const (
	pageRows  = 5000
	pageBytes = 16 << 20
)

// Slice is the rows that belong to one shard out of Of.
type Slice struct{ Shard, Of int }

// Contains reports whether the row with that key is in the slice.
func (s Slice) Contains(key uint64) bool { return schema.ShardOf(key, s.Of) == s.Shard }

// Skipped is a row that has no usable key, or the key of another row.
type Skipped struct {
	Row   int64
	Cause string
}

// Flaws is what a scan could not make records or values of.
type Flaws struct {
	Skipped    []Skipped
	Unreadable Unreadable
}

// Scan calls visit with each record of the slice, in no promised order, and
// stops at its first error. visit may keep the record, and runs while no query
// is open. Only shard 0 reports rows without a usable key. It is not one snapshot.
func (t *Table) Scan(ctx context.Context, slice Slice, visit func(schema.Record) error) (flaws Flaws, err error) {
	if slice.Shard < 0 || slice.Shard >= slice.Of {
		return flaws, fmt.Errorf("there is no shard %d of %d", slice.Shard, slice.Of)
	}
	err = t.pages(ctx, t.sliceCondition(slice), func(rows []storedRow) error {
		for i := range rows {
			// A row without a usable key has the key 0.
			switch row := &rows[i]; {
			case !slice.Contains(row.Key):
			case row.fault != "":
				flaws.Skipped = append(flaws.Skipped, Skipped{row.Row, row.fault})
			default:
				flaws.Unreadable.add(row)
				if err := visit(row.Record); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return flaws, err
}

// pages passes take all rows that meet the condition. Rows with one key are on one page.
func (t *Table) pages(ctx context.Context, condition clause.Expr, take func([]storedRow) error) error {
	by, limit := &t.row, pageRows
	if t.nonUnique {
		by = &t.key
	}
	if t.coll.Has(schema.Text) {
		limit = textBatch
	}
	read := func(where clause.Expr, expected, maxBytes int) (page, error) {
		bounded, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		p, err := t.read(t.db.orm.WithContext(bounded), gorm.Expr("? AND ?", condition, where), expected, maxBytes)
		return p, t.wrap(err)
	}
	name := t.db.ident(by.name)
	for next, more := gorm.Expr("? IS NOT NULL", name), true; more; {
		p, err := read(gorm.Expr("? ORDER BY ? LIMIT ?", next, name, limit), limit, pageBytes)
		if err != nil {
			return err
		}
		more = len(p.rows) == limit || p.bytes >= pageBytes
		if more {
			cursor := p.rows[len(p.rows)-1].cursor
			next = gorm.Expr("? > ?", name, t.cursorArgument(by, cursor))
			// Aiming at half leaves room for rows that are longer than the last.
			limit = max(1, min(pageRows, 8*limit, pageBytes/2/(p.bytes/len(p.rows)+1)))
			if t.nonUnique {
				// The last key may have further rows, so all of its rows are read again.
				same, err := read(gorm.Expr("? = ?", name, t.cursorArgument(by, cursor)), 1, 0)
				if err != nil {
					return err
				}
				p.rows = slices.DeleteFunc(p.rows, func(row storedRow) bool { return reflect.DeepEqual(row.cursor, cursor) })
				p.rows = append(p.rows, same.rows...)
			}
		}
		if err := take(p.rows); err != nil {
			return err
		}
	}
	if !by.nullable {
		return nil
	}
	p, err := read(gorm.Expr("? IS NULL", name), 0, 0)
	if err != nil {
		return err
	}
	return take(p.rows)
}

// cursorArgument gives a value back in its column's type. MySQL's driver gives long
// numbers and text as bytes, which the server would compare in another order.
func (t *Table) cursorArgument(c *column, cursor any) any {
	raw, isBytes := cursor.([]byte)
	if !isBytes || t.db.mysql == nil {
		return cursor
	}
	if c.kind != integerKind && c.kind != decimalKind {
		return string(raw)
	}
	if number, ok := plainInteger(string(raw)); ok {
		return number
	}
	return gorm.Expr("CAST(? AS DECIMAL(65, ?))", string(raw), max(c.scale, 0))
}

// sliceCondition is schema.ShardOf in SQL. It only saves reading: it lets through at
// least the slice's rows and, for shard 0, those without a usable key.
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
