package cascade

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"bole/common/table"
)

// form is how a column's values are normalized, so that SQL and the binlog give the same text.
type form int

const (
	// unmatched is for the types whose values cannot be normalized so.
	unmatched form = iota
	asInteger
	// asBytes drops trailing spaces and zeros, as the log does for CHAR and BINARY.
	asBytes
	// asSortedBytes is for MariaDB's UUID, whose bytes the log may have in another order.
	asSortedBytes
)

// Column is a column as binlog events have it.
type Column struct {
	Name string
	// Ordinal is its index in a row image.
	Ordinal int

	form                        form
	primary, generated, numeric bool
	// unsigned is the mask that undoes the sign that events give an unsigned value, or 0.
	unsigned uint64
}

// Columns returns a table's columns as they are now.
func Columns(ctx context.Context, db *table.DB, name Name) (columns []Column, _ error) {
	rows, err := db.SQL().QueryContext(ctx, `SELECT column_name, data_type, column_type, column_key = 'PRI', extra
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`, name.Schema, name.Table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	integerBits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	for rows.Next() {
		c := Column{Ordinal: len(columns)}
		var base, declared, extra string
		if err := rows.Scan(&c.Name, &base, &declared, &c.primary, &extra); err != nil {
			return nil, err
		}
		switch base {
		case "tinyint", "smallint", "mediumint", "int", "bigint":
			c.form, c.numeric = asInteger, true
			if strings.Contains(declared, "unsigned") {
				c.unsigned = ^uint64(0) >> (64 - integerBits[base])
			}
		case "decimal":
			c.numeric = true
			if !strings.Contains(declared, "zerofill") {
				c.form = asBytes
			}
		case "char", "varchar", "binary", "varbinary", "date", "inet4", "inet6":
			c.form = asBytes
		case "uuid":
			c.form = asSortedBytes
		}
		// MySQL's DEFAULT_GENERATED is only a default.
		c.generated = strings.Contains(extra, " GENERATED") || strings.Contains(extra, "ROW ")
		columns = append(columns, c)
	}
	return columns, rows.Err()
}

// Find ignores letter case, as the server does. A column that is not found has the Ordinal -1.
func Find(columns []Column, name string) (Column, bool) {
	i := slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Column{Name: name, Ordinal: -1}, false
	}
	return columns[i], true
}

func (c Column) readsLike(other Column) bool { return c.Name == other.Name && c.form == other.form }

// Text returns a value of a row image, or of a query, as text. NULL is empty.
func (c Column) Text(value any) string {
	switch v := reflect.ValueOf(value); {
	case v.CanInt() && c.unsigned != 0:
		return strconv.FormatUint(uint64(v.Int())&c.unsigned, 10)
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Slice:
		return string(v.Bytes())
	}
	return ""
}

// ID is a hash that identifies a row. A collision costs only extra reads.
type ID uint64

// Role gives a row one ID as a record, and another as an ancestor of other records.
type Role byte

// The roles of a row.
const (
	AsAncestor Role = iota
	AsRecord
)

// ID returns the ID of the row whose Identity columns have those values.
func (t *Table) ID(role Role, values []any) ID {
	spelled := append(make([]byte, 0, 128), byte(role))
	spelled = append(append(append(spelled, t.Name.Schema...), 0), t.Name.Table...)
	for i, c := range t.Identity {
		spelled = append(spelled, 0)
		text := c.Text(values[i])
		if c.form != asSortedBytes {
			spelled = append(spelled, strings.TrimRight(text, padding)...)
			continue
		}
		sorted := []byte(text)
		slices.Sort(sorted)
		spelled = append(spelled, slices.DeleteFunc(sorted, func(b byte) bool { return strings.IndexByte(padding, b) >= 0 })...)
	}
	return ID(xxhash.Sum64(spelled))
}

const padding = " \x00"
