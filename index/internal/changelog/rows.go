package changelog

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"bole/index/internal/cascade"
)

// followedTable is a table whose events are read.
type followedTable struct {
	*cascade.Table
	// These match the table's name in the text of a statement.
	namesTable, namesSchema *regexp.Regexp

	// The columns' ordinals are valid for the events that have tableID.
	tableID           uint64
	key, row          cascade.Column
	identity, watched []cascade.Column
}

func newFollowedTable(t *cascade.Table) *followedTable {
	names := func(name string) *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^\w$])` + regexp.QuoteMeta(name) + `($|[^\w$])`)
	}
	return &followedTable{Table: t, namesTable: names(t.Name.Table), namesSchema: names(t.Name.Schema)}
}

// is reports whether a table map event is of this table. It ignores letter case, as
// some servers do: a false match costs only some reads.
func (t *followedTable) is(mapped *replication.TableMapEvent) bool {
	return strings.EqualFold(string(mapped.Table), t.Name.Table) && strings.EqualFold(string(mapped.Schema), t.Name.Schema)
}

// namedIn reports whether a statement, run with that default database, may name the table.
func (t *followedTable) namedIn(database, statement string) bool {
	if t.namesTable.MatchString(statement) {
		return strings.EqualFold(database, t.Name.Schema) || t.namesSchema.MatchString(statement)
	}
	return strings.EqualFold(statement[:min(len(statement), len("DROP"))], "DROP") && t.namesSchema.MatchString(statement)
}

func (e *events) findColumns(ctx context.Context, t *followedTable) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	columns, err := cascade.Columns(ctx, e.db, t.Name)
	find := func(name string) cascade.Column {
		c, _ := cascade.Find(columns, name)
		return c
	}
	t.key, t.row, t.identity, t.watched = find(e.collection.Key.Column), find(e.collection.RowColumn), nil, nil
	for _, c := range t.Identity {
		t.identity = append(t.identity, find(c.Name))
	}
	for _, name := range t.Watched {
		t.watched = append(t.watched, find(name))
	}
	return err
}

// image is a row before or after a change. It may lack columns, and the zero image is no row.
type image struct {
	values  []any
	skipped []int
}

func (i image) value(c cascade.Column) (any, bool) {
	if c.Ordinal < 0 || c.Ordinal >= len(i.values) || slices.Contains(i.skipped, c.Ordinal) {
		return nil, false
	}
	return i.values[c.Ordinal], true
}

// number appends the column's value if it can be a key or a row id. It returns false
// only if the image lacks the column.
func (i image) number(numbers []uint64, c cascade.Column) ([]uint64, bool) {
	value, ok := i.value(c)
	text := c.Text(value)
	if number, err := strconv.ParseUint(text, 10, 64); err == nil {
		numbers = append(numbers, number)
	} else if negative, err := strconv.ParseInt(text, 10, 64); err == nil {
		// A row id may be negative.
		numbers = append(numbers, uint64(negative))
	}
	return numbers, ok
}

func (e *events) readRows(ctx context.Context, t *followedTable, event *replication.RowsEvent) {
	kind, isOwn := event.Type(), t == e.tables[0]
	if !isOwn && kind == replication.EnumRowsEventTypeInsert {
		return
	}
	if !isOwn && t.Opaque {
		if kind == replication.EnumRowsEventTypeDelete {
			e.open.Compare = "a row was deleted from a table that cascades to this one, and that this user may not read"
		}
		return
	}
	// The server numbers a table anew after any DDL, logged or not. Events from
	// before a DDL may be misread by today's columns, but that DDL brings a comparison.
	if event.TableID != t.tableID && e.findColumns(ctx, t) == nil {
		t.tableID = event.TableID
	}
	if event.TableID != t.tableID || len(event.Rows) == 0 {
		e.open.Compare = "a row event could not be read"
		return
	}
	for i := 0; i < len(event.Rows); i++ {
		var before, after image
		if kind != replication.EnumRowsEventTypeInsert {
			before = image{event.Rows[i], event.SkippedColumns[i]}
		}
		if event.ColumnBitmap2 != nil {
			i++
		}
		if kind != replication.EnumRowsEventTypeDelete {
			after = image{event.Rows[i], event.SkippedColumns[i]}
		}
		if isOwn {
			e.readRecord(t, before, after)
		}
		if t.Parent && before.values != nil {
			e.readAncestor(t, before, after)
		}
	}
}

// readRecord adds the row's key from before the change, and its key from after.
func (e *events) readRecord(t *followedTable, before, after image) {
	// An update's second image may have only the columns that changed.
	namedBefore, namedAfter := e.name(t, before), e.name(t, after)
	switch {
	case namedBefore, before.values == nil && namedAfter:
	case before.values != nil && e.graph.ByPrimary:
		e.relate(t, cascade.AsRecord, before)
	default:
		e.open.Compare = "a row event has neither the key nor the row id"
	}
}

// name adds the image's key, or else its row id, to the commit. It reports false if the image has neither.
func (e *events) name(t *followedTable, row image) (ok bool) {
	e.open.Keys, ok = row.number(e.open.Keys, t.key)
	if !ok {
		e.open.Rows, ok = row.number(e.open.Rows, t.row)
	}
	return ok
}

// readAncestor skips the updates that can neither cascade nor change a record's ancestors.
func (e *events) readAncestor(t *followedTable, before, after image) {
	changed := func(c cascade.Column) bool {
		old, had := before.value(c)
		now, has := after.value(c)
		return has && (!had || !reflect.DeepEqual(old, now))
	}
	switch {
	case after.values == nil:
		e.relate(t, cascade.AsAncestor, before)
	case t.Versioned, slices.ContainsFunc(t.watched, changed):
		e.open.Moved = append(e.open.Moved, e.relate(t, cascade.AsAncestor, before))
	}
}

func (e *events) relate(t *followedTable, role cascade.Role, row image) cascade.ID {
	values := make([]any, len(t.identity))
	for i, c := range t.identity {
		value, ok := row.value(c)
		if !ok {
			e.open.Compare = "a row event lacks the primary key"
		}
		values[i] = value
	}
	id := t.ID(role, values)
	e.open.Related = append(e.open.Related, id)
	return id
}
