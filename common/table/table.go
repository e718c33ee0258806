package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"bole/common/schema"
)

// Table is a collection's table in the shape that it had when DB.Table was
// called. It is safe for concurrent use.
type Table struct {
	db       *DB
	coll     *schema.Collection
	row, key column
	// values are in the order of the collection's Fields.
	values []column
	view   bool
	// lockingForm counts the forms of a locking read that the server has turned down.
	lockingForm atomic.Int32
}

// Table looks at the collection's table, and refuses one that cannot serve it.
func (db *DB) Table(ctx context.Context, coll *schema.Collection) (*Table, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	columns, err := db.columns(ctx, coll.Table)
	if err != nil {
		return nil, db.wrap(err)
	}
	if len(columns) == 0 {
		return nil, db.wrap(fmt.Errorf("%w %s; doc2db creates it", ErrNoTable, db.Quote(coll.Table)))
	}
	var missing []string
	find := func(name string) column {
		i := slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
		if i < 0 {
			missing = append(missing, name)
			return column{}
		}
		return columns[i]
	}
	t := &Table{db: db, coll: coll, row: find(coll.RowColumn), key: find(coll.Key.Column)}
	for i := range coll.Fields {
		t.values = append(t.values, find(coll.Fields[i].Column))
		t.values[i].blank = coll.BuiltIn && !coll.Fields[i].Type.Ranged()
	}
	if len(missing) > 0 {
		return nil, t.wrap(fmt.Errorf("the collection %s needs columns that are missing: %s", coll.Name, strings.Join(slices.Compact(missing), ", ")))
	}
	if err := t.checkIndexes(ctx); err != nil {
		return nil, t.wrap(err)
	}
	if err := t.findArrays(ctx); err != nil {
		return nil, t.wrap(err)
	}
	return t, nil
}

// View reports whether the table is a view, which has no log and takes no writes.
func (t *Table) View() bool { return t.view }

// checkIndexes also finds out whether the table is a view, which has none.
func (t *Table) checkIndexes(ctx context.Context) error {
	unique, err := t.db.uniqueColumns(ctx, t.coll.Table)
	if err == nil && len(unique) == 0 {
		t.view, err = t.db.isView(ctx, t.coll.Table)
	}
	if err != nil || t.view {
		return err
	}
	for _, name := range []string{t.key.name, t.row.name} {
		if !slices.ContainsFunc(unique, func(other uniqueColumn) bool { return strings.EqualFold(other.Name, name) }) {
			return fmt.Errorf("no unique index on %s; add one with: CREATE UNIQUE INDEX %s ON %s (%s)",
				name, t.db.Quote(t.coll.Table+"_"+name+"_unique"), t.db.Quote(t.coll.Table), t.db.Quote(name))
		}
	}
	return nil
}

// arraySample is how many rows tell whether a text column keeps its tags as JSON.
const arraySample = 100

// findArrays marks such columns, so that a write keeps the form that their other readers expect.
func (t *Table) findArrays(ctx context.Context) error {
	for i := range t.values {
		if c := &t.values[i]; t.coll.Fields[i].Type == schema.Tags && c.kind == textKind && !c.json && !t.view && !t.coll.BuiltIn {
			rows, err := t.db.sample(ctx, t.coll.Table, t.values[i:i+1], arraySample)
			if err != nil {
				return err
			}
			c.arrays = all(known(rows, 0), holdsArray)
		}
	}
	return nil
}

// Check says why the table cannot hold the record, as far as its columns' types
// tell. The server may still refuse it for a constraint or trigger: see Refused.
func (t *Table) Check(record schema.Record) error {
	return t.CheckChange(Change{Record: record})
}

// CheckChange is Check for the fields that the change gives.
func (t *Table) CheckChange(change Change) error {
	if t.view {
		// No record is to blame: every write fails with ErrView.
		return nil
	}
	if _, err := t.keyArgument(change.Key); err != nil {
		return err
	}
	for i, value := range change.Values {
		if change.keeps(i) {
			continue
		}
		if _, err := t.values[i].argument(&t.coll.Fields[i], value); err != nil {
			return err
		}
	}
	return nil
}

// integerKey reports whether SQL can do arithmetic on the key column.
func (t *Table) integerKey() bool { return t.key.kind == integerKind || t.key.kind == numericKind }

func (t *Table) keyArgument(key uint64) (any, error) {
	switch {
	case (t.integerKey() || t.key.untyped) && key <= min(t.key.maxInteger, math.MaxInt64):
		// database/sql converts any other type by reflection.
		return int64(key), nil
	case (t.integerKey() || t.key.untyped) && key <= t.key.maxInteger, t.key.kind == decimalKind:
		return key, nil
	case t.integerKey():
		return nil, t.key.misfit(&t.coll.Key, strconv.FormatUint(key, 10), fmt.Errorf("it is not a whole number from 0 to %d", t.key.maxInteger))
	default:
		return t.key.argument(&t.coll.Key, strconv.FormatUint(key, 10))
	}
}

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	if mysqlError(err, errNoSuchTable) || sqliteLacksTable(err) {
		return t.db.wrap(fmt.Errorf("%w %s", ErrNoTable, t.db.Quote(t.coll.Table)))
	}
	return t.db.wrap(fmt.Errorf("table %s: %w", t.db.Quote(t.coll.Table), err))
}
