package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"bole/common/schema"
)

// varcharFields is the most fields for which enums are VARCHAR. Each counts 766 of
// the 65,535 bytes that a row has in MySQL, and a TEXT only 10.
const varcharFields = 80

// Create makes the collection's table if there is none. Where there is one it
// sends no DDL, so it needs no right to create.
func (db *DB) Create(ctx context.Context, coll *schema.Collection) error {
	if columns, err := db.columns(ctx, coll.Table); err != nil || len(columns) > 0 {
		return db.wrap(err)
	}
	if coll.KeyColumns != nil || coll.Where != "" || coll.Joins != nil {
		return db.wrap(fmt.Errorf("%w %s; create it with SQL, since the config does not give the types of the columns that its key, where or joins need", ErrNoTable, db.Quote(coll.Table)))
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
	fields := coll.Fields
	if coll.BuiltIn {
		fields = slices.SortedStableFunc(slices.Values(fields), byColumnOrder)
	}
	for _, field := range fields {
		columns = append(columns, db.Quote(field.Column)+" "+db.columnType(coll, field.Type))
	}
	_, err := db.pool.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+db.Quote(coll.Table)+" ("+strings.Join(columns, ", ")+")"+options)
	return db.wrap(err)
}

func (db *DB) columnType(coll *schema.Collection, of schema.Type) string {
	switch onMySQL := db.mysql != nil; {
	case of == schema.Enum && coll.BuiltIn:
		return fmt.Sprintf("VARCHAR(%d) DEFAULT ''", schema.MaxEnumChars)
	case of == schema.Enum && len(coll.Fields) <= varcharFields:
		return fmt.Sprintf("VARCHAR(%d)", schema.MaxEnumChars)
	case of == schema.Text && onMySQL:
		return "MEDIUMTEXT"
	case of == schema.Number && onMySQL:
		return "DECIMAL(65, 30)"
	case of == schema.Number:
		// Any numeric type would round a number that is too long for a double.
		return ""
	case of == schema.Time && onMySQL:
		return "DATETIME(6)"
	case of == schema.Time:
		return "DATETIME"
	}
	return "TEXT"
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
