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
	// nonUnique says that no unique index keeps two rows from having one key, or one row id.
	nonUnique bool
	// learned is the table with the conventions that writes have needed so far.
	learned atomic.Pointer[Table]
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
		i := columnIndex(columns, name)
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
	if err := t.checkIndexes(ctx, columns); err != nil {
		return nil, t.wrap(err)
	}
	if t.view {
		// MySQL remembers the columns of a view that is broken.
		if err := db.probeView(ctx, coll.Table); err != nil {
			return nil, db.wrap(err)
		}
	}
	if err := t.learnFromFirstRows(ctx); err != nil {
		return nil, t.wrap(err)
	}
	return t, nil
}

// View reports whether the table is a view, which has no log and takes no writes.
func (t *Table) View() bool { return t.view }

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
	columns := t.writer().values
	for i, value := range change.Values {
		c, field := &columns[i], &t.coll.Fields[i]
		// Only the write can judge a value that may be kept in another form.
		if change.keeps(i) || c.needsEncoding(value) && c.charset == "latin1" || c.needsForm(value) && field.Type == schema.Time {
			continue
		}
		if _, err := c.argument(field, value); err != nil {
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
		return nil, t.key.doesNotFit(&t.coll.Key, strconv.FormatUint(key, 10), fmt.Errorf("it is not a whole number from 0 to %d", t.key.maxInteger))
	default:
		return t.key.argument(&t.coll.Key, strconv.FormatUint(key, 10))
	}
}

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	if mysqlError(err, errNoSuchTable) || sqliteLacksTable(err, t.coll.Table) {
		return t.db.wrap(fmt.Errorf("%w %s", ErrNoTable, t.db.Quote(t.coll.Table)))
	}
	if t.view && breaksView(err) {
		return t.db.wrap(&BrokenViewError{t.db.Quote(t.coll.Table), err})
	}
	return t.db.wrap(fmt.Errorf("table %s: %w", t.db.Quote(t.coll.Table), err))
}

// Resolve returns a collection of the config with what only its tables tell.
func (db *DB) Resolve(ctx context.Context, coll *schema.Collection) (*schema.Collection, error) {
	_, err := db.Table(ctx, coll)
	return coll, err
}
