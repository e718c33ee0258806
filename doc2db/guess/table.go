package guess

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bytedance/sonic"

	"bole/common/schema"
	"bole/common/table"
)

// sampleRows is read in well under a second.
const sampleRows = 10000

// FromTable samples a table or a view. If name is empty, the collection is named after the table.
func FromTable(ctx context.Context, db *table.DB, tableName, name string) (*Draft, error) {
	described, err := db.Describe(ctx, tableName, sampleRows)
	if err != nil {
		return nil, err
	}
	partial, err := hasMore(ctx, db, tableName, described)
	if err != nil {
		return nil, err
	}
	which := "the"
	if partial {

		which = "the first"
	}
	d := &Draft{
		Collection: cmp.Or(name, identifier(tableName, "records")), table: tableName,
		origin: fmt.Sprintf("%s %d rows of the table %s", which, len(described.Rows), tableName),
	}
	keys := d.findKey(described)
	if keys == nil {
		return nil, noKey(db, tableName, described)
	}
	var flag int
	d.where, flag = notDeleted(db, described)
	var columns []*column
	for i, declared := range described.Columns {
		if len(keys) > 1 || declared.Name != keys[0] {
			columns = append(columns, sampleColumn(described, i, partial))
		}
		if i == flag {
			columns[len(columns)-1].leftOut = "it marks the rows that where leaves out"
		}
	}
	if described.View {
		d.Notes = append(d.Notes, "This is a view, so changes arrive by the comparison at each -compare_interval, and its key must stay unique.")
	} else {
		if len(keys) == 1 && !described.Columns[columnNamed(described, keys[0])].Unique {
			d.Notes = append(d.Notes, "This table is partitioned, so no index keeps its key unique. Of rows that share a key, only one is searched.")
		}
		if err := d.findJoins(ctx, db, described); err != nil {
			return nil, err
		}
	}
	return d, d.fill(columns, true)
}

// hasMore reports whether a table has rows past its sample, which large rows end early.
func hasMore(ctx context.Context, db *table.DB, name string, described *table.Description) (bool, error) {
	var counted int
	count := fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %d) AS head", db.Quote(name), len(described.Rows)+1)
	if err := db.SQL().QueryRowContext(ctx, count).Scan(&counted); err != nil {
		return false, fmt.Errorf("database %s: %w", db, err)
	}
	return counted > len(described.Rows), nil
}

func columnNamed(described *table.Description, name string) int {
	return slices.IndexFunc(described.Columns, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
}

// findKey returns the key's columns, or nil. It prefers a whole number, which is the cheapest to index.
func (d *Draft) findKey(described *table.Description) []string {
	if at := d.findNumberKey(described); at >= 0 {
		return []string{d.key}
	}
	fits := func(name string) bool {
		return described.Columns[columnNamed(described, name)].KeyForm != "" && !secretName.MatchString(words(name))
	}
	if primary := described.PrimaryKey; len(primary) > 1 && !slices.ContainsFunc(primary, func(name string) bool { return !fits(name) }) {
		d.key, d.keyColumns, d.keyWhy = "id", primary, "the primary key"
		return primary
	}
	for _, choice := range []struct {
		why  string
		fits func(table.Column) bool
	}{
		{"the primary key", func(c table.Column) bool { return c.Primary }},
		{"text with a unique index", func(c table.Column) bool { return c.Unique && !c.Nullable }},
		{"different in every row sampled", func(c table.Column) bool {
			return (described.View || described.Partitioned && c.Indexed) && words(c.Name) == "id"
		}},
	} {
		for i, c := range described.Columns {
			if choice.fits(c) && fits(c.Name) && c.KeyForm != schema.IntegerPart && (c.Unique || distinct(described, i) == len(described.Rows)) {
				d.key, d.keyWhy = c.Name, choice.why
				return []string{c.Name}
			}
		}
	}
	return nil
}

// distinct counts the values of a column in the sample.
func distinct(described *table.Description, column int) int {
	values := map[string]bool{}
	for _, row := range described.Rows {
		values[row[column]] = true
	}
	return len(values)
}

// findNumberKey returns the index of a column of whole numbers that can be the key, or -1.
func (d *Draft) findNumberKey(described *table.Description) int {
	for _, choice := range []struct {
		why  string
		fits func(table.Column) bool
	}{
		{"the primary key", func(c table.Column) bool { return c.Primary }},
		{"a whole number with a unique index", func(c table.Column) bool { return c.Unique }},
		{"a different whole number in every row sampled", func(c table.Column) bool { return described.View && words(c.Name) == "id" }},
		{"a different whole number in every row sampled", func(c table.Column) bool { return described.View && keyName.MatchString(words(c.Name)) }},
		{"indexed, and a different whole number in every row sampled", func(c table.Column) bool { return described.Partitioned && c.Indexed && words(c.Name) == "id" }},
		{"indexed, and a different whole number in every row sampled", func(c table.Column) bool {
			return described.Partitioned && c.Indexed && keyName.MatchString(words(c.Name))
		}},
	} {
		for i, c := range described.Columns {
			if c.Kind != table.KindInteger || !choice.fits(c) || secretName.MatchString(words(c.Name)) {
				continue
			}
			keys := map[uint64]bool{}
			for _, row := range described.Rows {
				if key, err := strconv.ParseUint(row[i], 10, 64); err == nil {
					keys[key] = true
				}
			}
			if bad := len(described.Rows) - len(keys); bad > 0 && !c.Primary {
				continue
			} else if bad > 0 {
				d.Notes = append(d.Notes, fmt.Sprintf("%d of the rows sampled will be left out: their %s is negative or NULL.", bad, c.Name))
			}
			d.key, d.keyWhy = c.Name, choice.why
			return i
		}
	}
	return -1
}

func noKey(db *table.DB, name string, described *table.Description) error {
	cause := name + " has no unique column to be the key"
	if i := slices.IndexFunc(described.Columns, func(c table.Column) bool { return c.Primary }); i >= 0 {
		cause += fmt.Sprintf(" (its primary key %s is %s)", described.Columns[i].Name, described.Columns[i].Declared)
	}
	switch view := name + "_search"; {
	case described.View:
		return fmt.Errorf("%s; make the view select one as id, different in every row, and run init again", cause)
	case described.Versioned:
		return fmt.Errorf("%s; a system-versioned table cannot be given one that fills itself, so add one and fill it, or make a view that selects one as id, and run init again", cause)
	case described.Partitioned:
		return fmt.Errorf("%s; add one, which fills itself and leaves the primary key as it is, and run init again: ALTER TABLE %s ADD bole_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT, ADD INDEX (bole_id)",
			cause, db.Quote(name))
	case db.MySQL() != nil:
		return fmt.Errorf("%s; add one, which fills itself and leaves the primary key as it is, and run init again: ALTER TABLE %s ADD bole_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT UNIQUE",
			cause, db.Quote(name))
	default:
		return fmt.Errorf("%s; unless the table is WITHOUT ROWID, a view can give it one, and then run init with -table %s: CREATE VIEW %s AS SELECT rowid AS bole_id, * FROM %s",
			cause, view, db.Quote(view), db.Quote(name))
	}
}

func sampleColumn(described *table.Description, at int, partial bool) *column {
	declared := described.Columns[at]
	c := newColumn(declared.Name)
	c.partial, c.comment = partial, declared.Comment
	c.declared = map[table.Kind]schema.Type{
		table.KindInteger: schema.Number, table.KindDecimal: schema.Number, table.KindTime: schema.Time, table.KindEnum: schema.Enum, table.KindSet: schema.Tags,
	}[declared.Kind]
	for _, row := range described.Rows {
		var items []string
		switch {
		case declared.Kind != table.KindJSON || row[at] == "":
			c.add(row[at])
		case sonic.ConfigStd.UnmarshalFromString(row[at], &items) == nil:
			c.addList(items)
		default:
			c.leftOut = nestedJSON
		}
	}
	switch {
	case declared.Period:
		c.leftOut = "the server sets it for system versioning, and a collection that has it cannot be written to"
	case declared.Kind == table.KindBinary:
		c.leftOut = "it holds binary data"
	case declared.Kind == table.KindOther:
		c.leftOut = "no type of field suits " + declared.Declared
	case secretName.MatchString(words(declared.Comment)):
		c.leftOut = secret
	case c.filled == 0 && len(described.Rows) > 0:
		c.leftOut = cmp.Or(c.leftOut, "it is empty in the rows sampled")
	case declared.Kind == table.KindJSON && c.filled == 0:
		c.leftOut = "no row shows what its JSON holds"
	// SQLite stores anything in any column.
	case c.declared == schema.Number && c.numbers.failed > 0, c.declared == schema.Time && c.times.failed > 0:
		c.declared = ""
	case slices.Contains([]string{"tinyint(1)", "bit(1)", "bool", "boolean"}, strings.ToLower(declared.Declared)):
		c.declared = schema.Enum
	}
	return c
}
