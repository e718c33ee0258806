package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// Contains reports whether a collection's record with that key is in the slice.
func (s Slice) Contains(coll *schema.Collection, key schema.Key) bool {
	return coll.ShardOf(key, s.Of) == s.Shard
}

// Skipped is a row that has no usable key, or the key of another row.
type Skipped struct {
	Row   int64
	Cause string
}

func (s Skipped) String() string {
	if s.Row == 0 {
		return "a row is left out: " + s.Cause
	}
	return fmt.Sprintf("the row with id %d is left out: %s", s.Row, s.Cause)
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
	if t.composed() {
		return t.scanComposed(ctx, slice, visit)
	}
	err = t.pages(ctx, t.sliceCondition("", slice), func(rows []storedRow) error {
		for i := range rows {
			switch row := &rows[i]; {
			case row.fault != "" && !row.duplicate:
				if slice.Shard == 0 {
					flaws.Skipped = append(flaws.Skipped, Skipped{row.Row, row.fault})
				}
			case !slice.Contains(t.coll, row.Key):
			case row.duplicate:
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

// ScanKeys is Scan for the keys alone.
func (t *Table) ScanKeys(ctx context.Context, slice Slice, visit func(schema.Key) error) (Flaws, error) {
	return t.keysOnly().Scan(ctx, slice, func(record schema.Record) error { return visit(record.Key) })
}

// scanComposed pages through the keys, and reads their records a batch at a time.
func (t *Table) scanComposed(ctx context.Context, slice Slice, visit func(schema.Record) error) (Flaws, error) {
	var keys []schema.Key
	var unreadable Unreadable
	// Each column of a key is a parameter of the queries.
	size, most := t.BatchSize(), pageRows/len(t.key.columns)
	flush := func() error {
		p, err := t.readWhole(ctx, t.among(ByKey, keys), len(keys))
		if err != nil {
			return t.wrap(err)
		}
		size, keys = nextPageSize(size, most, p), keys[:0]
		for i := range p.rows {
			if row := &p.rows[i]; row.fault == "" && slice.Contains(t.coll, row.Key) {
				unreadable.add(row)
				if err := visit(row.Record); err != nil {
					return err
				}
			}
		}
		return nil
	}
	flaws, err := t.ScanKeys(ctx, slice, func(key schema.Key) error {
		keys = append(keys, key)
		if len(keys) < size {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	flaws.Unreadable = unreadable
	return flaws, err
}

// nextPageSize aims at half of pageBytes, which leaves room for rows that are longer than the last.
func nextPageSize(size, most int, last page) int {
	return max(1, min(most, 8*size, pageBytes/2/(last.bytes/max(len(last.rows), 1)+1)))
}

// pages passes take all rows that meet the condition. Rows with one key are on one page.
func (t *Table) pages(ctx context.Context, condition clause.Expr, take func([]storedRow) error) error {
	by, limit := t.pagedBy(), pageRows
	if t.coll.Has(schema.Text) && t.values != nil {
		limit = textBatch
	}
	read := func(where clause.Expr, expected, maxBytes int) (page, error) {
		bounded, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		p, err := t.read(t.db.orm.WithContext(bounded), gorm.Expr("? AND ?", condition, where), expected, maxBytes)
		return p, t.wrap(err)
	}
	names := make([]string, len(by.columns))
	for i := range names {
		names[i] = t.db.Quote(by.columns[i].name)
	}
	known := raw("(" + strings.Join(names, " IS NOT NULL AND ") + " IS NOT NULL)")
	for next, more := gorm.Expr("1 = 1"), true; more; {
		p, err := read(gorm.Expr("? AND ? ORDER BY ? LIMIT ?", known, next, raw(strings.Join(names, ", ")), limit), limit, pageBytes)
		if err != nil {
			return err
		}
		more = len(p.rows) == limit || p.bytes >= pageBytes
		if more {
			cursor := t.cursorArguments(by, p.rows[len(p.rows)-1].cursor)
			next, limit = after(names, cursor), nextPageSize(limit, pageRows, p)
			if t.nonUnique {
				// The last key may have further rows, so all of its rows are read again.
				same, err := read(by.equal("", cursor), 1, 0)
				if err != nil {
					return err
				}
				again := map[string]bool{fmt.Sprintf("%#v", p.rows[len(p.rows)-1].cursor): true}
				for _, row := range same.rows {
					again[fmt.Sprintf("%#v", row.cursor)] = true
				}
				for len(p.rows) > 0 && again[fmt.Sprintf("%#v", p.rows[len(p.rows)-1].cursor)] {
					p.rows = p.rows[:len(p.rows)-1]
				}
				p.rows = append(p.rows, same.rows...)
			}
		}
		if err := take(p.rows); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(by.columns, func(c column) bool { return c.nullable }) {
		return nil
	}
	p, err := read(gorm.Expr("? IS NULL)", raw("("+strings.Join(names, " IS NULL OR "))), 0, 0)
	if err != nil {
		return err
	}
	return take(p.rows)
}

// pagedBy returns the columns in whose order a scan goes.
func (t *Table) pagedBy() *keyColumns {
	by := &keyColumns{db: t.db}
	if t.order == nil {
		by.columns = []column{*t.row}
	}
	for _, i := range t.order {
		by.columns = append(by.columns, t.key.columns[i])
	}
	return by
}

// after returns the condition that some columns come after a cursor.
func after(names []string, cursor []any) clause.Expr {
	first := raw(names[0])
	if len(names) == 1 {
		return gorm.Expr("? > ?", first, cursor[0])
	}
	return gorm.Expr("? >= ? AND ( ? > ? OR ?)", first, cursor[0], first, cursor[0], after(names[1:], cursor[1:]))
}

func (t *Table) cursorArguments(by *keyColumns, cursor any) (arguments []any) {
	parts, several := cursor.([]any)
	if !several {
		return []any{t.cursorArgument(&by.columns[0], cursor)}
	}
	for n, i := range t.order {
		arguments = append(arguments, t.cursorArgument(&by.columns[n], parts[i]))
	}
	return arguments
}

// cursorArgument gives a value back in its column's type. MySQL's driver gives long
// numbers and text as bytes, which the server would compare in another order.
func (t *Table) cursorArgument(c *column, cursor any) any {
	bytes, isBytes := cursor.([]byte)
	switch {
	case !isBytes:
		return cursor
	case t.db.mysql == nil || c.holdsBytes():
		return binary(bytes)
	case c.kind == enumKind:
		// An ENUM sorts by the place of its member, but is compared with a text as text.
		return slices.Index(c.members, string(bytes)) + 1
	case c.kind != integerKind && c.kind != decimalKind:
		return string(bytes)
	}
	if number, ok := plainInteger(string(bytes)); ok {
		return number
	}
	return gorm.Expr("CAST(? AS DECIMAL(65, ?))", string(bytes), max(c.scale, 0))
}

// sliceCondition only saves reading: it lets through at least the slice's rows and, for shard 0, those without a usable key.
func (t *Table) sliceCondition(alias string, slice Slice) clause.Expr {
	number, computed := t.key.numberInSQL(alias)
	if slice.Of == 1 || !computed {
		return gorm.Expr("1 = 1")
	}
	mine, key := gorm.Expr("? = ?", raw(t.coll.ShardInSQL(number, slice.Of)), slice.Shard), raw(t.db.qualified(alias, t.key.columns[0].name))
	if slice.Shard != 0 {
		return mine
	}
	unusable := gorm.Expr("? IS NULL", key)
	if t.db.mysql == nil {
		unusable = gorm.Expr("typeof(?) <> 'integer'", key)
	}
	if t.key.forms == nil {
		unusable = gorm.Expr("? OR ? NOT BETWEEN 0 AND ?", unusable, key, min(t.coll.MaxKey, t.key.columns[0].maxInteger))
	}
	return gorm.Expr("( ? OR ?)", mine, unusable)
}
