// Package cascade finds the records that a binlog event changes without naming them.
//
// InnoDB does not log the rows that a foreign key's action deletes or updates, and by
// the time that the parent's event is read they are gone. So each record's ancestors,
// the rows from which such an action can reach it, are traced beforehand and kept in a
// Lineage. An event on an ancestor then names the records to read again.
package cascade

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"bole/common/schema"
	"bole/common/table"
)

// queryTimeout ends a read on a server that has frozen.
const queryTimeout = 30 * time.Second

// Graph has a collection's table and every table from which a cascade can reach it.
type Graph struct {
	db  *table.DB
	key Column
	// Tables starts with the collection's own.
	Tables []*Table
	// ByPrimary says that the primary key lacks the collection's key. A minimal row image
	// then names a row by its primary key alone, so that is traced like an ancestor.
	ByPrimary bool
	// Advice is empty unless some cascades cannot be traced, and then says how to mend that.
	Advice string
}

// Table is a table of a Graph.
type Table struct {
	Name Name
	// Opaque says that the table is missing or may not be read, so nothing more is known of it.
	Opaque bool
	// Parent says that a traced foreign key refers to the table.
	Parent bool
	// Versioned says that the table is system-versioned, so that the log tells a delete as an update.
	Versioned bool
	// Identity has the columns from which a row's ID is made. Every before image holds them.
	Identity []Column
	// Watched has the columns, in lower case, whose update can change a record or its ancestors.
	Watched []string

	columns []Column
	// ambiguous says that Identity lacks a column, so that many rows may have one ID.
	ambiguous bool
	// traced are the table's foreign keys through which a record can change, and others the rest.
	traced, others []foreignKey
}

// Load reads the foreign keys above a collection's table. On SQLite, whose triggers
// fire for cascades too, the graph is empty.
func Load(ctx context.Context, db *table.DB, collection *schema.Collection) (*Graph, error) {
	g := &Graph{db: db}
	if db.MySQL() == nil {
		return g, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	own, err := g.add(ctx, Name{db.MySQL().DBName, collection.Table})
	if err != nil {
		return nil, err
	}
	read := []string{collection.Key.Column, collection.RowColumn}
	for i := range collection.Fields {
		read = append(read, collection.Fields[i].Column)
	}
	own.watch(read...)
	g.key, _ = Find(own.columns, collection.Key.Column)
	row, _ := Find(own.columns, collection.RowColumn)
	g.ByPrimary = !own.Opaque && !g.key.primary && !row.primary && slices.ContainsFunc(own.columns, func(c Column) bool { return c.primary })
	for grew := true; grew; {
		grew, err = g.grow(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, t := range g.Tables {
		t.chooseIdentity()
	}
	return g, nil
}

// grow traces one more foreign key, and reports whether there was one that matters.
func (g *Graph) grow(ctx context.Context) (bool, error) {
	for _, child := range g.Tables {
		i := slices.IndexFunc(child.others, func(fk foreignKey) bool {
			return fk.deletes || fk.updates && slices.ContainsFunc(fk.columns, child.watches)
		})
		if i < 0 {
			continue
		}
		fk := child.others[i]
		child.others, child.traced = slices.Delete(child.others, i, i+1), append(child.traced, fk)
		child.watch(fk.columns...)
		parent, err := g.add(ctx, fk.parent)
		if err != nil {
			return false, err
		}
		parent.Parent = true
		parent.watch(fk.references...)
		return true, nil
	}
	return false, nil
}

// add returns the table of that name, and reads its definition if it is new.
func (g *Graph) add(ctx context.Context, name Name) (*Table, error) {
	if known := g.table(name); known != nil {
		return known, nil
	}
	t := &Table{Name: name}
	g.Tables = append(g.Tables, t)
	var statement string
	_, err := g.db.SQL().ExecContext(ctx, "SELECT * FROM "+g.quote(name)+" LIMIT 0")
	if err == nil {
		// Unlike information_schema, this shows foreign keys to a user who may only SELECT.
		err = g.db.SQL().QueryRowContext(ctx, "SHOW CREATE TABLE "+g.quote(name)).Scan(new(string), &statement)
	}
	if refused, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch refused.Number {
		case errDatabaseDenied, errTableDenied, errColumnDenied:
			g.Advice = fmt.Sprintf("cascades are found only by comparison, because this user may not see the foreign keys of %s; grant it SELECT on that whole table", g.quote(name))
			fallthrough
		case errNoDatabase, errNoTable:
			t.Opaque = true
			return t, nil
		}
	}
	if err == nil {
		t.columns, err = Columns(ctx, g.db, name)
	}
	if err != nil {
		return nil, fmt.Errorf("database %s: reading the foreign keys of %s: %w", g.db, g.quote(name), err)
	}
	t.others, t.Versioned = parseForeignKeys(statement, name.Schema), isVersioned(statement)
	for _, c := range t.columns {
		if c.primary {
			t.watch(c.Name)
		}
	}
	return t, nil
}

// Error numbers of MySQL and MariaDB.
const (
	errDatabaseDenied = 1044
	errNoDatabase     = 1049
	errTableDenied    = 1142
	errColumnDenied   = 1143
	errNoTable        = 1146
)

func (g *Graph) table(name Name) *Table {
	for _, t := range g.Tables {
		if t.Name == name {
			return t
		}
	}
	return nil
}

func (g *Graph) quote(name Name) string {
	return g.db.Quote(name.Schema) + "." + g.db.Quote(name.Table)
}

// Traces reports whether there is any Lineage to keep.
func (g *Graph) Traces() bool { return g.ByPrimary || len(g.Tables) > 0 && len(g.Tables[0].traced) > 0 }

// Equal reports whether both graphs trace the same rows to the same IDs.
func (g *Graph) Equal(other *Graph) bool {
	return g.ByPrimary == other.ByPrimary && g.Advice == other.Advice && slices.EqualFunc(g.Tables, other.Tables, func(a, b *Table) bool {
		return a.Name == b.Name && (!g.Traces() || a.Opaque == b.Opaque && a.Versioned == b.Versioned && slices.Equal(a.Watched, b.Watched) &&
			slices.EqualFunc(a.Identity, b.Identity, Column.readsLike) && reflect.DeepEqual(a.traced, b.traced))
	})
}

func (t *Table) watches(column string) bool {
	return slices.Contains(t.Watched, strings.ToLower(column))
}

// watch adds columns to Watched. A generated column is assumed to depend on every other.
func (t *Table) watch(columns ...string) {
	for _, name := range columns {
		if t.watches(name) {
			continue
		}
		t.Watched = append(t.Watched, strings.ToLower(name))
		if c, _ := Find(t.columns, name); c.generated && !t.Versioned {
			for _, other := range t.columns {
				t.watch(other.Name)
			}
		}
	}
}

// chooseIdentity takes the primary key, or the watched columns where there is none and the
// log therefore has whole rows. To leave a column out only makes more rows share an ID.
func (t *Table) chooseIdentity() {
	keyed := slices.ContainsFunc(t.columns, func(c Column) bool { return c.primary })
	for _, c := range t.columns {
		switch {
		case keyed && !c.primary, !keyed && !t.watches(c.Name), t.Versioned && c.generated:
		case c.form == unmatched:
			t.ambiguous = true
		default:
			t.Identity = append(t.Identity, c)
		}
	}
}
