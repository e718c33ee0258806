package table

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// index is one of a table's. A part that is an expression has an empty name.
type index struct {
	columns         []string
	unique, primary bool
}

// indexing is a table's indexes.
type indexing struct {
	all []index
	// A partitioned table can have no unique index that leaves out a column by which it is
	// partitioned. A versioned one keeps its past rows.
	view, partitioned, versioned bool
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// within reports whether every one of some names is among others.
func within(some, others []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !hasName(others, name) })
}

// uniqueOn returns the columns of an index that keeps any two rows from having the same values in some columns, or nil.
func (x *indexing) uniqueOn(names ...string) []string {
	for _, i := range x.all {
		if i.unique && within(i.columns, names) {
			return i.columns
		}
	}
	return nil
}

// leadingWith returns some columns in the order in which an index begins with them, or nil.
func (x *indexing) leadingWith(names ...string) []string {
	for _, i := range x.all {
		if len(i.columns) >= len(names) && within(names, i.columns[:len(names)]) {
			return i.columns[:len(names)]
		}
	}
	return nil
}

// primary returns the columns of the primary key, or nil.
func (x *indexing) primary() []string {
	if at := slices.IndexFunc(x.all, func(i index) bool { return i.primary }); at >= 0 {
		return x.all[at].columns
	}
	return nil
}

// indexPart is one column of an index.
type indexPart struct {
	Name, Part          string
	IsUnique, IsPrimary bool
}

const (
	mysqlIndexes = `SELECT index_name AS name, COALESCE(column_name, '') AS part, non_unique = 0 AS is_unique, index_name = 'PRIMARY' AS is_primary
		FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND index_type NOT IN ('FULLTEXT', 'SPATIAL')
		ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`
	// An INTEGER PRIMARY KEY has no index of its own, so every primary key is taken from the columns.
	sqliteIndexes = `WITH t(name) AS (SELECT ?) SELECT name, part, is_unique, is_primary FROM (
		SELECT '' AS name, c.name AS part, 1 AS is_unique, 1 AS is_primary, c.pk AS place FROM t, pragma_table_info(t.name) c WHERE c.pk
		UNION ALL SELECT i.name, COALESCE(c.name, ''), i."unique", 0, c.seqno FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
		WHERE NOT i.partial AND i.origin <> 'pk') ORDER BY name, place`
)

// indexing reads a table's indexes. It does not ask what kind of table it is if enough returns true.
func (db *DB) indexing(ctx context.Context, table Name, columns []column, enough func(*indexing) bool) (x indexing, err error) {
	orm := db.orm.WithContext(ctx)
	var parts []indexPart
	if db.mysql == nil {
		err = orm.Raw(sqliteIndexes, table.Table).Scan(&parts).Error
	} else {
		err = orm.Raw(mysqlIndexes, table.Schema, table.Table).Scan(&parts).Error
		// MariaDB adds the end of a row's version to each unique index. All present rows have the same one.
		parts = slices.DeleteFunc(parts, func(p indexPart) bool {
			i := columnIndex(columns, p.Part)
			return i >= 0 && columns[i].generated == rowEnd || i < 0 && p.Part == "row_end"
		})
	}
	for i, p := range parts {
		if i == 0 || parts[i-1].Name != p.Name {
			x.all = append(x.all, index{unique: p.IsUnique, primary: p.IsPrimary})
		}
		last := &x.all[len(x.all)-1]
		last.columns = append(last.columns, p.Part)
	}
	x.findImplicitPrimary(columns)
	switch {
	case err != nil || enough(&x):
		return x, err
	case db.mysql == nil:
		x.view, err = db.isView(ctx, table.Table)
		return x, err
	}
	var about struct{ Kind, Options string }
	err = orm.Raw(`SELECT table_type AS kind, COALESCE(create_options, '') AS options FROM information_schema.tables
		WHERE table_schema = ? AND table_name = ?`, table.Schema, table.Table).Scan(&about).Error
	x.view, x.versioned, x.partitioned = about.Kind == "VIEW", about.Kind == "SYSTEM VERSIONED", strings.Contains(about.Options, "partitioned")
	return x, err
}

// findImplicitPrimary marks the unique index that MySQL takes for a primary key where none is declared.
func (x *indexing) findImplicitPrimary(columns []column) {
	var marked []string
	for i := range columns {
		if columns[i].primary {
			marked = append(marked, columns[i].name)
		}
	}
	for i := range x.all {
		if one := &x.all[i]; x.primary() == nil && one.unique && len(one.columns) == len(marked) && within(one.columns, marked) {
			one.primary = true
		}
	}
}

func never(*indexing) bool { return false }

// createIndex returns the statement that adds an index.
func (db *DB) createIndex(x *indexing, table string, unique bool, columns ...string) string {
	create, name, quoted := "CREATE ", table+"_"+strings.Join(columns, "_"), make([]string, len(columns))
	if x.versioned {
		create = "SET STATEMENT system_versioning_alter_history = KEEP FOR CREATE "
	}
	if unique {
		create, name = create+"UNIQUE ", name+"_unique"
	}
	for i, column := range columns {
		quoted[i] = db.Quote(column)
	}
	// MySQL's names end at 64 characters.
	return fmt.Sprintf("%sINDEX %s ON %s (%s)", create, db.Quote(fmt.Sprintf("%.64s", name)), db.Quote(table), strings.Join(quoted, ", "))
}
