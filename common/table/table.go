package table

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"bole/common/schema"
)

// Table is a collection's table, with those that are joined to it, in the shape that they had
// when DB.Table was called. It is safe for concurrent use.
type Table struct {
	shape
	// learned is the table with the conventions that writes have needed so far.
	learned atomic.Pointer[Table]
	// lockingForm counts the forms of a locking read that the server has turned down.
	lockingForm atomic.Int32
}

type shape struct {
	db   *DB
	coll *schema.Collection
	// own is the collection's own table, and joins are in the order of its Joins.
	own   *source
	joins []*source
	key   keyColumns
	// row is nil unless the key is one whole number.
	row *column
	// order has the indexes of the key's columns by which scans are paged, or is nil if they go by row.
	order []int
	// values are in the order of the collection's Fields.
	values []column
	// nonUnique says that no unique index keeps two rows from having one key, or one row id.
	nonUnique bool
	// relations is nil unless the table is Followed.
	relations []*Relation
	advice    []string
	// untraced says that some changes have no event in the log, nor a link that leads to them.
	untraced bool
}

// Table looks at the collection's tables, and refuses those that cannot serve it. A
// collection that is Unbound is resolved, and any other must be as they would resolve it.
func (db *DB) Table(ctx context.Context, coll *schema.Collection) (*Table, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	columns, err := db.columns(ctx, coll.Table)
	if err != nil {
		return nil, db.wrap(err)
	}
	if len(columns) == 0 && coll.Joins != nil {
		return nil, db.wrap(db.noSuchTable(ctx, coll.Table))
	} else if len(columns) == 0 {
		return nil, db.wrap(fmt.Errorf("%w %s; doc2db creates it", ErrNoTable, db.Quote(coll.Table)))
	}
	t := &Table{shape: shape{db: db, coll: coll.Unresolved(), own: &source{name: db.Name(coll.Table), alias: "t0", columns: columns, where: coll.Where}}}
	t.coll.Unbound = false
	if err := t.findColumns(); err != nil {
		return nil, t.wrap(err)
	}
	if err := t.checkIndexes(ctx); err != nil {
		return nil, t.wrap(err)
	}
	if t.own.indexes.view {
		// MySQL remembers the columns of a view that is broken.
		if err := db.probeView(ctx, coll.Table); err != nil {
			return nil, db.wrap(err)
		}
	}
	if err := t.probeWhere(ctx, t.own, coll.Table, coll.WhereLine); err != nil {
		return nil, db.wrap(err)
	}
	if err := t.openJoins(ctx); err != nil {
		return nil, db.wrap(err)
	}
	if !coll.Unbound && (!slices.Equal(coll.KeyForms, t.coll.KeyForms) || !reflect.DeepEqual(coll.Joins, t.coll.Joins)) {
		return nil, t.wrap(ErrReshaped)
	}
	if err := t.learnFromFirstRows(ctx); err != nil {
		return nil, t.wrap(err)
	}
	return t, nil
}

// Resolve returns a collection of the config with what only its tables tell.
func (db *DB) Resolve(ctx context.Context, coll *schema.Collection) (*schema.Collection, error) {
	t, err := db.Table(ctx, coll)
	if err != nil {
		return nil, err
	}
	return t.coll, nil
}

// Collection returns the table's, which is resolved.
func (t *Table) Collection() *schema.Collection { return t.coll }

// findColumns finds those of the key, and of the fields that are not joined.
func (t *Table) findColumns() (err error) {
	coll := t.coll
	var missing []string
	find := func(name string) column {
		i := columnIndex(t.own.columns, name)
		if i < 0 {
			missing = append(missing, name)
			return column{}
		}
		return t.own.columns[i]
	}
	row := column{}
	if coll.RowColumn != "" {
		row = find(coll.RowColumn)
	}
	t.key = keyColumns{db: t.db, most: coll.MaxKey, name: coll.Key.Name}
	for _, name := range coll.KeyColumnNames() {
		t.key.columns = append(t.key.columns, find(name))
	}
	t.values = make([]column, len(coll.Fields))
	for i, field := range coll.Fields {
		if field.Join == "" {
			t.values[i], t.own.fields = find(field.Column), append(t.own.fields, i)
			t.values[i].blank, t.values[i].keyPart = coll.BuiltIn && !field.Type.Ranged(), 1+columnIndex(t.key.columns, field.Column)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the collection %s needs columns that are missing: %s", coll.Name, strings.Join(slices.Compact(missing), ", "))
	}
	if !coll.BuiltIn {
		coll.KeyForms, err = t.db.keyForms(t.key.columns)
	}
	t.key.forms = coll.KeyForms
	if coll.KeyForms == nil {
		t.row = &row
	}
	return err
}

// checkIndexes also finds out whether the table is a view, whether its keys can repeat, and how it is paged.
func (t *Table) checkIndexes(ctx context.Context) (err error) {
	needed := [][]string{t.key.names()}
	if t.row != nil {
		needed = append(needed, []string{t.row.name})
	}
	unique := func(x *indexing) bool {
		return !slices.ContainsFunc(needed, func(names []string) bool { return x.uniqueOn(names...) == nil })
	}
	t.own.indexes, err = t.db.indexing(ctx, t.own.name, t.own.columns, unique)
	x := &t.own.indexes
	t.nonUnique = !unique(x)
	if t.nonUnique || t.row == nil {
		order := x.uniqueOn(needed[0]...)
		if order == nil {
			order = x.leadingWith(needed[0]...)
		}
		if order == nil {
			order = needed[0]
		}
		for _, name := range order {
			t.order = append(t.order, columnIndex(t.key.columns, name))
		}
	}
	if err != nil || x.view {
		return err
	}
	for _, names := range needed {
		switch list := strings.Join(names, ", "); {
		case x.uniqueOn(names...) != nil, x.partitioned && x.leadingWith(names...) != nil:
		case x.partitioned:
			return fmt.Errorf("no index begins with %s; add one with: %s", list, t.db.createIndex(x, t.coll.Table, false, names...))
		default:
			return fmt.Errorf("no unique index on %s; add one with: %s", list, t.db.createIndex(x, t.coll.Table, true, names...))
		}
	}
	return nil
}

// View reports whether the table, or one that is joined to it, is a view. That has no log.
func (t *Table) View() bool {
	return t.own.indexes.view || slices.ContainsFunc(t.joins, func(j *source) bool { return j.indexes.view })
}

// ReadOnly says why the table takes no writes, if it takes none.
func (t *Table) ReadOnly() error {
	switch {
	case t.joins != nil:
		return t.wrap(ErrJoined)
	case t.View():
		return t.wrap(ErrView)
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
	if t.joins != nil || t.View() {
		// No record is to blame: every write fails with ReadOnly.
		return nil
	}
	if _, err := t.key.arguments(change.Key); err != nil {
		return err
	}
	columns := t.writer().values
	for i, value := range change.Values {
		c, field := &columns[i], &t.coll.Fields[i]
		var err error
		switch {
		// Only the write can judge a value that may be kept in another form.
		case change.keeps(i), c.needsEncoding(value) && c.charset == "latin1", c.needsForm(value) && field.Type == schema.Time:
		case c.keyPart > 0:
			part := t.key.forms.Split(change.Key)[c.keyPart-1]
			if parsed, _ := field.Parse(part); value != "" && !strings.EqualFold(value, parsed) {
				err = fmt.Errorf("%s is %.40q, and in the key %.40q; make them the same, or leave it out", field.Name, value, part)
			}
		default:
			_, err = c.argument(field, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case t.joins != nil && (mysqlError(err, errNoSuchTable) || sqliteLacksTable(err, "")):
		return t.db.wrap(fmt.Errorf("%w of a join: %w", ErrNoTable, err))
	case mysqlError(err, errNoSuchTable) || sqliteLacksTable(err, t.coll.Table):
		return t.db.wrap(fmt.Errorf("%w %s", ErrNoTable, t.db.Quote(t.coll.Table)))
	case t.own.indexes.view && breaksView(err):
		return t.db.wrap(&BrokenViewError{t.db.Quote(t.coll.Table), err})
	}
	return t.db.wrap(fmt.Errorf("table %s: %w", t.db.Quote(t.coll.Table), err))
}
