package table

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// indexing is what a table's indexes say of its columns.
type indexing struct {
	unique []uniqueColumn
	// leading has the columns that begin an index. It is known only for a partitioned table.
	leading []string
	// A partitioned table can have no unique index that leaves out a column by which it is
	// partitioned. A versioned one keeps its past rows.
	view, partitioned, versioned bool
}

// uniqueColumn is a unique index on one column.
type uniqueColumn struct {
	Name      string
	IsPrimary bool
}

func (x *indexing) isUnique(name string) bool {
	return slices.ContainsFunc(x.unique, func(other uniqueColumn) bool { return strings.EqualFold(other.Name, name) })
}

func (x *indexing) leads(name string) bool {
	return slices.ContainsFunc(x.leading, func(other string) bool { return strings.EqualFold(other, name) })
}

// indexing reads the table's indexes. It stops after the unique ones if enough returns true.
func (db *DB) indexing(ctx context.Context, table string, columns []column, enough func(*indexing) bool) (x indexing, err error) {
	orm := db.orm.WithContext(ctx)
	if db.mysql == nil {
		err = orm.Raw(sqliteUniqueColumns, table).Scan(&x.unique).Error
		if err == nil && !enough(&x) {
			x.view, err = db.isView(ctx, table)
		}
		return x, err
	}
	var parts []mysqlIndexPart
	err = orm.Raw(`SELECT index_name AS name, COALESCE(column_name, '') AS part, non_unique = 0 AS is_unique FROM information_schema.statistics
		WHERE table_schema = DATABASE() AND table_name = ? ORDER BY index_name, seq_in_index`, table).Scan(&parts).Error
	if err != nil {
		return x, err
	}
	// MariaDB adds the end of a row's version to each unique index. All present rows have the same one.
	parts = slices.DeleteFunc(parts, func(p mysqlIndexPart) bool {
		i := columnIndex(columns, p.Part)
		return i >= 0 && columns[i].generated == rowEnd || i < 0 && p.Part == "row_end"
	})
	var leading []string
	for i, p := range parts {
		if i > 0 && parts[i-1].Name == p.Name {
			continue
		}
		leading = append(leading, p.Part)
		if p.IsUnique && (i == len(parts)-1 || parts[i+1].Name != p.Name) {
			x.unique = append(x.unique, uniqueColumn{p.Part, p.Name == "PRIMARY"})
		}
	}
	if enough(&x) {
		return x, nil
	}
	var about struct{ Kind, Options string }
	err = orm.Raw(`SELECT table_type AS kind, COALESCE(create_options, '') AS options FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name = ?`, table).Scan(&about).Error
	x.view, x.versioned, x.partitioned = about.Kind == "VIEW", about.Kind == "SYSTEM VERSIONED", strings.Contains(about.Options, "partitioned")
	if x.partitioned {
		x.leading = leading
	}
	return x, err
}

// mysqlIndexPart is one column of an index.
type mysqlIndexPart struct {
	Name, Part string
	IsUnique   bool
}

// checkIndexes also finds out whether the table is a view, and whether its keys can repeat.
func (t *Table) checkIndexes(ctx context.Context, columns []column) error {
	bothUnique := func(x *indexing) bool { return x.isUnique(t.key.name) && x.isUnique(t.row.name) }
	x, err := t.db.indexing(ctx, t.coll.Table, columns, bothUnique)
	t.view, t.nonUnique = x.view, !bothUnique(&x)
	if err != nil || t.view {
		return err
	}
	for _, name := range []string{t.key.name, t.row.name} {
		on, create := fmt.Sprintf("ON %s (%s)", t.db.Quote(t.coll.Table), t.db.Quote(name)), "CREATE"
		if x.versioned {
			create = "SET STATEMENT system_versioning_alter_history = KEEP FOR CREATE"
		}
		switch {
		case x.isUnique(name), x.leads(name):
		case x.partitioned:
			return fmt.Errorf("no index begins with %s; add one with: %s INDEX %s %s", name, create, t.db.Quote(t.coll.Table+"_"+name), on)
		default:
			return fmt.Errorf("no unique index on %s; add one with: %s UNIQUE INDEX %s %s", name, create, t.db.Quote(t.coll.Table+"_"+name+"_unique"), on)
		}
	}
	return nil
}

// transaction runs write in one, and again if it loses a race with another writer.
func (t *Table) transaction(ctx context.Context, write func(tx *gorm.DB) error) error {
	try := func(orm *gorm.DB) (err error) {
		for range attempts {
			err = orm.Transaction(write)
			if !mysqlError(err, errDuplicate, errDeadlock, errRecordChanged) {
				break
			}
		}
		return err
	}
	if !t.nonUnique {
		return try(t.db.orm.WithContext(ctx))
	}
	// With no unique index, only the locks of a read keep a second row with the same key out.
	// Gap locks deadlock any two writers of neighbouring keys, so Bole's writers queue on a named lock.
	name := fmt.Sprintf("bole %08x", crc32.ChecksumIEEE([]byte(t.db.mysql.DBName+"."+t.coll.Table)))
	return t.db.orm.WithContext(ctx).Connection(func(conn *gorm.DB) error {
		conn = conn.Session(&gorm.Session{NewDB: true})
		defer conn.WithContext(context.WithoutCancel(ctx)).Exec("DO RELEASE_LOCK(?)", name)
		// If the wait runs out, the write is as safe and may only need more attempts.
		if err := conn.Exec("DO GET_LOCK(?, ?)", name, int(queryTimeout.Seconds())).Error; err != nil {
			return err
		}
		return try(conn)
	})
}

// spellings adds each key as text, for an untyped SQLite column, which may hold either form.
func (t *Table) spellings(keys []any) []any {
	if !t.key.untyped {
		return keys
	}
	both := slices.Clone(keys)
	for _, key := range keys {
		if key != nil {
			both = append(both, fmt.Sprint(key))
		}
	}
	return both
}

// readForWrite returns the rows with those keys. It refuses a key of several rows, since
// a write would also change those that no search shows.
func (t *Table) readForWrite(tx *gorm.DB, keys []any) (page, error) {
	condition := "? IN ?"
	if t.nonUnique {
		condition += " FOR UPDATE"
	}
	found, err := t.read(tx, gorm.Expr(condition, t.db.ident(t.key.name), t.spellings(keys)), 0, 0)
	if i := slices.IndexFunc(found.rows, func(row storedRow) bool { return row.duplicate }); i >= 0 {
		return page{}, refusal{fmt.Errorf("several rows have the %s %d; give each a key of its own with SQL", t.coll.Key.Name, found.rows[i].Key)}
	}
	return found, err
}
