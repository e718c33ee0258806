package changelog

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"bole/common/table"
)

// noForeignKeyChecks is a flag of a rows event.
const noForeignKeyChecks = 2

// followedTable is the table of one relation.
type followedTable struct {
	relation int
	name     table.Name
	// These match the table's name in the text of a statement.
	namesTable, namesSchema *regexp.Regexp
	// images is valid for the events that have tableID.
	tableID uint64
	images  *table.ImageReader
}

func newFollowedTable(relation int, name table.Name) *followedTable {
	names := func(name string) *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^\w$])` + regexp.QuoteMeta(name) + `($|[^\w$])`)
	}
	return &followedTable{relation: relation, name: name, namesTable: names(name.Table), namesSchema: names(name.Schema)}
}

// is reports whether a table map event is of this table. It ignores letter case, as
// some servers do: a false match costs only some reads.
func (t *followedTable) is(mapped *replication.TableMapEvent) bool {
	return strings.EqualFold(string(mapped.Table), t.name.Table) && strings.EqualFold(string(mapped.Schema), t.name.Schema)
}

// namedIn reports whether a statement, run with that default database, may name the table.
func (t *followedTable) namedIn(database, statement string) bool {
	if t.namesTable.MatchString(statement) {
		return strings.EqualFold(database, t.name.Schema) || t.namesSchema.MatchString(statement)
	}
	return strings.EqualFold(statement[:min(len(statement), len("DROP"))], "DROP") && t.namesSchema.MatchString(statement)
}

func (e *events) readRows(ctx context.Context, t *followedTable, event *replication.RowsEvent) {
	// The server numbers a table anew after any DDL, logged or not. Events from
	// before a DDL may be misread by today's columns, but that DDL brings a comparison.
	if t.images == nil || event.TableID != t.tableID {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		t.images, t.tableID = nil, event.TableID
		if images, err := e.followed.ImageReader(ctx, t.relation); err == nil {
			t.images = images
		}
	}
	if t.images == nil || len(event.Rows) == 0 {
		e.open.Compare = "a row event could not be read"
		return
	}
	for i, kind := 0, event.Type(); i < len(event.Rows); i++ {
		var before, after table.Image
		if kind != replication.EnumRowsEventTypeInsert {
			before = table.Image{Values: event.Rows[i], Skipped: event.SkippedColumns[i]}
		}
		if event.ColumnBitmap2 != nil {
			i++
		}
		if kind != replication.EnumRowsEventTypeDelete {
			after = table.Image{Values: event.Rows[i], Skipped: event.SkippedColumns[i]}
		}
		t.images.Read(before, after, &e.open.Changes)
	}
	e.open.Bound()
	// Without those checks an ancestor may come after its records, which then have no link to it.
	if event.Flags&noForeignKeyChecks != 0 && event.Type() == replication.EnumRowsEventTypeInsert && t.images.Ancestor() {
		e.open.Opaque = true
	}
}
