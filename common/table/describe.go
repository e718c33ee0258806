package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"

	"gorm.io/gorm/clause"
)

// Kind is roughly what a column holds.
type Kind string

// The kinds of column. KindInteger includes BIT and YEAR, and KindDecimal floating point.
const (
	KindInteger Kind = "integer"
	KindDecimal Kind = "decimal"
	KindTime    Kind = "time"
	KindEnum    Kind = "enum"
	KindSet     Kind = "set"
	KindJSON    Kind = "json"
	KindText    Kind = "text"
	KindBinary  Kind = "binary"
	KindOther   Kind = "other"
)

// Column describes one column.
type Column struct {
	Name, Declared, Comment string
	Kind                    Kind
	// Members are the values of an ENUM or a SET.
	Members []string
	// Primary and Unique are about this column alone. A primary one is unique too.
	Primary, Unique bool
	Nullable        bool
	// Indexed says that an index begins with this column.
	Indexed bool
	// KeyForm is how it would be shown as a part of a key, or is empty if it cannot be one.
	KeyForm schema.KeyForm
	// Period says that it is the start or end of a row's version, which the server sets.
	Period bool
}

// Description is a table or a view, seen without a schema.
type Description struct {
	// Versioned is MariaDB's system versioning.
	View, Partitioned, Versioned bool
	Columns                      []Column
	// PrimaryKey has its columns, or is nil.
	PrimaryKey []string
	// Rows has the first rows in the order of Columns. NULL and zero dates are empty.
	Rows [][]string
}

// Describe looks at a table or a view and up to sample of its rows, or fewer if they
// are large. If there is none, the error is an ErrNoTable that lists those there are.
func (db *DB) Describe(ctx context.Context, table string, sample int) (_ *Description, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	defer func() { err = db.wrap(err) }()
	columns, err := db.columns(ctx, table)
	if err != nil {
		return nil, err
	} else if len(columns) == 0 {
		return nil, db.noSuchTable(ctx, table)
	}
	indexes, err := db.indexing(ctx, db.Name(table), columns, never)
	if err == nil && indexes.view {
		err = db.probeView(ctx, table)
	}
	if err != nil {
		return nil, err
	}
	d := &Description{View: indexes.view, Partitioned: indexes.partitioned, Versioned: indexes.versioned, PrimaryKey: indexes.primary()}
	cells, err := db.sample(ctx, table, columns, "", sample)
	if err != nil {
		return nil, err
	}
	d.Rows = make([][]string, len(cells))
	for i := range columns {
		c := &columns[i]
		described := Column{
			Name: c.name, Declared: c.declared, Comment: c.comment, Kind: c.coarseKind(known(cells, i)),
			Nullable: c.nullable, KeyForm: db.keyForm(c), Indexed: indexes.leadingWith(c.name) != nil, Unique: indexes.uniqueOn(c.name) != nil, Primary: slices.Equal(indexes.primary(), []string{c.name}),
			Period: c.generated == rowStart || c.generated == rowEnd,
		}
		for _, member := range c.members {
			described.Members = append(described.Members, c.decodeText(member))
		}
		d.Columns = append(d.Columns, described)
		for n, row := range cells {
			d.Rows[n] = append(d.Rows[n], c.text(row[i]))
		}
	}
	return d, nil
}

// Tables returns the names of the database's tables and views, other than Bole's own.
func (db *DB) Tables(ctx context.Context) (names []string, _ error) {
	err := db.orm.WithContext(ctx).Raw(db.byDialect(mysqlTables, sqliteTables)).Scan(&names).Error
	return names, err
}

func (db *DB) noSuchTable(ctx context.Context, table string) error {
	names, err := db.Tables(ctx)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w %s; the tables and views are: %s", ErrNoTable, db.Quote(table), cmp.Or(strings.Join(names, ", "), "none"))
}

// sample returns up to limit rows that meet the condition, if there is one, and stops early at pageBytes.
func (db *DB) sample(ctx context.Context, table string, columns []column, condition string, limit int) (cells [][]cell, _ error) {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = db.selected("", &columns[i])
	}
	selected := clause.Column{Name: strings.Join(names, ", "), Raw: true}
	where := clause.Column{Name: cmp.Or(condition, "1 = 1"), Raw: true}
	rows, err := db.orm.WithContext(ctx).Raw("SELECT ? FROM ? WHERE ? LIMIT ?", selected, db.ident(table), where, max(limit, 0)).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for size := 0; size < pageBytes && rows.Next(); {
		row, targets := make([]cell, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for _, stored := range row {
			size += len(stored.text)
		}
		cells = append(cells, row)
	}
	return cells, rows.Err()
}

// known returns the cells of a column that are not empty.
func known(rows [][]cell, column int) (cells []cell) {
	for _, row := range rows {
		if row[column].text != "" {
			cells = append(cells, row[column])
		}
	}
	return cells
}

// all reports whether there are cells, and every one passes the test.
func all(cells []cell, holds func(cell) bool) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(c cell) bool { return !holds(c) })
}

func holdsArray(c cell) bool { return isJSONArray(c.text) }

// coarseKind returns the column's Kind. It looks at the sample where the declared type does not decide.
func (c *column) coarseKind(sample []cell) Kind {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(c.declared, part) })
	}
	byKind := map[kind]Kind{
		enumKind: KindEnum, setKind: KindSet, integerKind: KindInteger, bitKind: KindInteger, yearKind: KindInteger,
		decimalKind: KindDecimal, floatKind: KindDecimal, dateKind: KindTime, datetimeKind: KindTime, timestampKind: KindTime,
	}
	switch {
	case byKind[c.kind] != "":
		return byKind[c.kind]
	case c.json, all(sample, holdsArray):
		return KindJSON
	case c.untyped && all(sample, func(c cell) bool { return c.numeric && !strings.Contains(c.text, ".") }):
		return KindInteger
	case c.untyped && all(sample, func(c cell) bool { return c.numeric }):
		return KindDecimal
	case has("blob", "binary"):
		return KindBinary
	case c.kind == otherKind:
		return KindOther
	case c.kind == textKind:
		return KindText
	case has("int", "bool"):
		return KindInteger
	case has("date", "timestamp"):
		return KindTime
	case c.floatBits > 0, has("dec", "num"):
		return KindDecimal
	}
	return KindText
}
