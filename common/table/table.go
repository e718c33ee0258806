package table

import (
	"cmp"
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
	// lockingForm counts the forms of a locking read that the server has turned down.
	lockingForm atomic.Int32
}

func (db *DB) columns(ctx context.Context, table string) ([]column, error) {
	if db.mysql != nil {
		return db.mysqlColumns(ctx, table)
	}
	return db.sqliteColumns(ctx, table)
}

// Create makes the collection's table if there is none. Where there is one it
// sends no DDL, so it needs no right to create.
func (db *DB) Create(ctx context.Context, coll *schema.Collection) error {
	if columns, err := db.columns(ctx, coll.Table); err != nil || len(columns) > 0 {
		return db.wrap(err)
	}
	rowType, keyType, options := "INTEGER PRIMARY KEY AUTOINCREMENT", "INTEGER", ""
	if db.mysql != nil {
		rowType, keyType, options = "BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY", "INT UNSIGNED", " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
		if coll.MaxKey > math.MaxUint32 {
			keyType = "BIGINT UNSIGNED"
		}
	}
	key := db.Quote(coll.Key.Column) + " " + keyType + " NOT NULL"
	columns := []string{db.Quote(coll.RowColumn) + " " + rowType, key + " UNIQUE"}
	if coll.RowColumn == coll.Key.Column {
		columns = []string{key + " PRIMARY KEY"}
	}
	for _, field := range slices.SortedStableFunc(slices.Values(coll.Fields), byColumnOrder) {
		valueType := "TEXT"
		if field.Type == schema.Enum {
			valueType = fmt.Sprintf("VARCHAR(%d) DEFAULT ''", schema.MaxEnumChars)
		}
		columns = append(columns, db.Quote(field.Column)+" "+valueType)
	}
	_, err := db.pool.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+db.Quote(coll.Table)+" ("+strings.Join(columns, ", ")+")"+options)
	return db.wrap(err)
}

// byColumnOrder puts enums without an order last, which gives the user table
// its promised order of keywords, degree, gender, city.
func byColumnOrder(a, b schema.Field) int {
	rank := func(f schema.Field) int {
		if f.Type == schema.Enum && len(f.Order) == 0 {
			return 1
		}
		return 0
	}
	return cmp.Compare(rank(a), rank(b))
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
	}
	if len(missing) > 0 {
		return nil, t.wrap(fmt.Errorf("the collection %s needs columns that are missing: %s", coll.Name, strings.Join(slices.Compact(missing), ", ")))
	}
	if err := t.checkIndexes(ctx); err != nil {
		return nil, t.wrap(err)
	}
	return t, nil
}

func (t *Table) checkIndexes(ctx context.Context) error {
	query := sqliteUniqueColumns
	if t.db.mysql != nil {
		query = mysqlUniqueColumns
	}
	var unique []string
	if err := t.db.orm.WithContext(ctx).Raw(query, t.coll.Table).Scan(&unique).Error; err != nil {
		return err
	}
	for _, name := range []string{t.key.name, t.row.name} {
		if !slices.ContainsFunc(unique, func(other string) bool { return strings.EqualFold(other, name) }) {
			return fmt.Errorf("no unique index on %s; add one with: CREATE UNIQUE INDEX %s ON %s (%s)",
				name, t.db.Quote(t.coll.Table+"_"+name+"_unique"), t.db.Quote(t.coll.Table), t.db.Quote(name))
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
	case t.integerKey() && key <= t.key.maxInteger, strings.HasPrefix(t.key.declared, "decimal"), t.key.declared == "":
		return key, nil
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
