package table

import (
	"context"
	"regexp"
)

// either picks the SQL for this database.
func (db *DB) either(forMySQL, forSQLite string) string {
	if db.mysql != nil {
		return forMySQL
	}
	return forSQLite
}

// columns returns a table's columns in order, or none if there is no such table.
func (db *DB) columns(ctx context.Context, table string) ([]column, error) {
	if db.mysql != nil {
		return db.mysqlColumns(ctx, table)
	}
	return db.sqliteColumns(ctx, table)
}

func (db *DB) isView(ctx context.Context, table string) (view bool, err error) {
	err = db.orm.WithContext(ctx).Raw(db.either(mysqlIsView, sqliteIsView), table).Scan(&view).Error
	return view, err
}

// uniqueColumn is a unique index on one column.
type uniqueColumn struct {
	Name      string
	IsPrimary bool
}

func (db *DB) uniqueColumns(ctx context.Context, table string) (unique []uniqueColumn, err error) {
	err = db.orm.WithContext(ctx).Raw(db.either(mysqlUniqueColumns, sqliteUniqueColumns), table).Scan(&unique).Error
	return unique, err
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
