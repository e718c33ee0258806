package table

import (
	"cmp"
	"context"
	"regexp"
)

// Name names a table on a server. Schema is empty on SQLite.
type Name struct{ Schema, Table string }

// Name returns that of a table of the database.
func (db *DB) Name(table string) Name {
	if db.mysql == nil {
		return Name{Table: table}
	}
	return Name{db.mysql.DBName, table}
}

func (db *DB) quoteName(name Name) string {
	if name == db.Name(name.Table) {
		return db.Quote(name.Table)
	}
	return db.Quote(name.Schema) + "." + db.Quote(name.Table)
}

// byDialect picks the SQL for this database.
func (db *DB) byDialect(forMySQL, forSQLite string) string {
	if db.mysql != nil {
		return forMySQL
	}
	return forSQLite
}

// columns returns a table's columns in order, or none if there is no such table.
func (db *DB) columns(ctx context.Context, table string) (columns []column, err error) {
	if db.mysql != nil {
		columns, err = db.mysqlColumns(ctx, db.Name(table))
	} else {
		columns, err = db.sqliteColumns(ctx, table)
	}
	if len(columns) > 0 || err != nil && !sqliteRefusesSQL(err) {
		return columns, err
	}
	// A view whose tables have changed shows no columns either.
	if view, viewErr := db.isView(ctx, table); !view {
		return nil, cmp.Or(err, viewErr)
	}
	return nil, cmp.Or(db.probeView(ctx, table), err)
}

// probeView says why a view cannot be read, if it cannot.
func (db *DB) probeView(ctx context.Context, view string) error {
	err := db.orm.WithContext(ctx).Exec("SELECT 1 FROM ? LIMIT 0", db.ident(view)).Error
	if breaksView(err) {
		return &BrokenViewError{db.Quote(view), err}
	}
	return err
}

func (db *DB) isView(ctx context.Context, table string) (view bool, err error) {
	err = db.orm.WithContext(ctx).Raw(db.byDialect(mysqlIsView, sqliteIsView), table).Scan(&view).Error
	return view, err
}

// markCheckedJSON finds the text columns that a CREATE TABLE statement holds to JSON,
// which is all that MariaDB's type JSON does.
func markCheckedJSON(columns []column, statement string) {
	for _, match := range jsonCheck.FindAllStringSubmatch(statement, -1) {
		for i := range columns {
			columns[i].json = columns[i].json || columns[i].name == match[1]
		}
	}
}

var jsonCheck = regexp.MustCompile("(?i)json_valid\\(\\s*[`\"[]?(.+?)[`\"\\]]?\\s*[,)]")
