package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// source is the collection's own table, or a join.
type source struct {
	name    Name
	alias   string
	columns []column
	indexes indexing
	where   string
	// fields has the indexes of those that it gives.
	fields []int
	// The rest is a join's. Its column equals parentColumn of parent.
	parent               *source
	column, parentColumn string
	// head is the nearest join, from this one up, that can give several rows, or nil.
	head *source
	// identity tells its rows apart. seed is what their links are hashed from.
	identity keyColumns
	seed     uint64
}

func (t *Table) sources() []*source { return append([]*source{t.own}, t.joins...) }

// condition returns the source's where. It may end in a comment.
func (s *source) condition() clause.Expr {
	if s.where == "" {
		return gorm.Expr("1 = 1")
	}
	return gorm.Expr("?", raw("("+s.where+"\n)"))
}

// atLine names the place of a mistake in the config, if that is known.
func atLine(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("line %d of the config: "+format, append([]any{line}, args...)...)
}

// probeWhere has the database check a source's where, in which its table has a name.
func (t *Table) probeWhere(ctx context.Context, s *source, name string, line int) error {
	if s.where == "" {
		return nil
	}
	err := t.probe(ctx, gorm.Expr("SELECT 1 FROM ? AS ? WHERE ?", t.db.ident(s.name.Table), t.db.ident(name), s.condition()))
	if err != nil && !Unreachable(err) {
		return atLine(line, "where must be an SQL condition on %s alone: %w", name, err)
	}
	return err
}

// probe prepares a query and reads no row.
func (t *Table) probe(ctx context.Context, query clause.Expr) error {
	rows, err := t.db.orm.WithContext(ctx).Raw("? LIMIT 0", query).Rows()
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	return rows.Err()
}

func (s *source) noColumn(name string) string {
	names := make([]string, len(s.columns))
	for i := range names {
		names[i] = s.columns[i].name
	}
	return fmt.Sprintf("the table %s has no column %s; it has %s", s.name.Table, name, strings.Join(names, ", "))
}

// openJoins looks at the joined tables, and resolves the collection's Joins and their fields.
func (t *Table) openJoins(ctx context.Context) error {
	for i := range t.coll.Joins {
		j := &t.coll.Joins[i]
		s, err := t.openJoin(ctx, j)
		if err != nil {
			return err
		}
		t.joins = append(t.joins, s)
		if s.head != nil {
			j.Rows = t.coll.Joins[slices.Index(t.joins, s.head)].Name
		}
		for n := range t.coll.Fields {
			field := &t.coll.Fields[n]
			if field.Join != j.Name {
				continue
			}
			at := columnIndex(s.columns, field.Column)
			if at < 0 {
				return atLine(field.Line, "%s", s.noColumn(field.Column))
			}
			t.values[n], s.fields, field.Rows = s.columns[at], append(s.fields, n), j.Rows
		}
		if err := t.probeWhere(ctx, s, j.Name, j.Line); err != nil {
			return err
		}
		if err := t.probe(ctx, gorm.Expr("SELECT 1 FROM ?", raw(t.pathTo(s)))); err != nil {
			return atLine(j.Line, "the join %s cannot be read: %w", j.Name, err)
		}
	}
	return nil
}

func (t *Table) openJoin(ctx context.Context, j *schema.Join) (s *source, err error) {
	s = &source{name: t.db.Name(j.Table), alias: fmt.Sprint("t", len(t.joins)+1), where: j.Where, parent: t.own, column: j.Column, parentColumn: j.ParentColumn}
	if at := slices.IndexFunc(t.coll.Joins, func(other schema.Join) bool { return other.Name == j.Parent }); at >= 0 {
		s.parent = t.joins[at]
	}
	s.columns, err = t.db.columns(ctx, j.Table)
	if err == nil && len(s.columns) == 0 {
		err = atLine(j.Line, "%w", t.db.noSuchTable(ctx, j.Table))
	}
	if err == nil {
		s.indexes, err = t.db.indexing(ctx, s.name, s.columns, never)
	}
	switch {
	case err != nil:
		return nil, err
	case columnIndex(s.columns, s.column) < 0:
		return nil, atLine(j.Line, "%s", s.noColumn(s.column))
	case columnIndex(s.parent.columns, s.parentColumn) < 0:
		return nil, atLine(j.Line, "%s", s.parent.noColumn(s.parentColumn))
	}
	if err := t.checkJoinIndexes(ctx, s, j); err != nil {
		return nil, err
	}
	s.head = s.parent.head
	if s.indexes.uniqueOn(s.column) == nil {
		s.head = s
	}
	s.identity, s.seed = t.db.identityOf(s.name, s.columns, &s.indexes, s.column)
	return s, nil
}

// maxUnindexed is the most rows that a joined table may have without an index on its join's column. Each batch of records then reads them all.
const maxUnindexed = 10_000

// checkJoinIndexes refuses a join that would take too long to read, and gives advice for any other that lacks an index.
func (t *Table) checkJoinIndexes(ctx context.Context, s *source, j *schema.Join) error {
	lacks := func(of *source, c, other *column) string {
		switch {
		case of.indexes.view:
		case of.indexes.leadingWith(c.name) == nil:
			return fmt.Sprintf("the join %s needs an index on %s.%s; add one with: %s", j.Name, of.name.Table, c.name, t.db.createIndex(&of.indexes, of.name.Table, false, c.name))
		case other.charset == "utf8mb4" && c.charset != "" && c.charset != other.charset:
			return fmt.Sprintf("the join %s cannot use the index on %s.%s, which is in %s while the other column is in utf8mb4; give the two one character set and collation",
				j.Name, of.name.Table, c.name, c.charset)
		}
		return ""
	}
	own, parents := s.columnsOn()
	if missing := lacks(s, own, parents); missing != "" {
		var large bool
		err := t.db.orm.WithContext(ctx).Raw("SELECT COUNT(*) > ? FROM (SELECT 1 FROM ? LIMIT ?) AS head", maxUnindexed, t.db.ident(j.Table), maxUnindexed+1).Scan(&large).Error
		if err != nil {
			return err
		} else if large {
			return atLine(j.Line, "%s", missing)
		}
		t.advice = append(t.advice, missing)
	}
	// This one leads from a new row to the records that it belongs to.
	if missing := lacks(s.parent, parents, own); missing != "" {
		t.advice = append(t.advice, missing)
	}
	return nil
}

// pathTo returns the tables of a query that goes from the collection's own to the rows of a join.
func (t *Table) pathTo(s *source) string {
	switch {
	case s == t.own && t.nonUnique:
		// A row that fails where may have the key of a record.
		return t.filtered(s)
	case s == t.own:
		return t.db.Quote(s.name.Table) + " " + s.alias
	}
	// SQLite keeps the order of a CROSS JOIN.
	return t.pathTo(s.parent) + t.db.byDialect(" STRAIGHT_JOIN ", " CROSS JOIN ") + t.joined(s)
}

func (t *Table) joined(s *source) string { return t.filtered(s) + " ON " + t.equation(s) }

// filtered returns a source's table with its alias, less the rows that fail its where.
func (t *Table) filtered(s *source) string {
	table := t.db.Quote(s.name.Table)
	if s.where != "" {
		// In a derived table, a name in where can only be of this one. Both databases merge it into the query.
		name := s.name.Table
		if s != t.own {
			name = t.coll.Joins[slices.Index(t.joins, s)].Name
		}
		table = fmt.Sprintf("(SELECT %s FROM %s AS %s WHERE %s\n)", t.needed(s), table, t.db.Quote(name), s.where)
	}
	return table + " " + s.alias
}

// columnsOn returns the two columns that a join equates.
func (s *source) columnsOn() (own, parents *column) {
	return &s.columns[columnIndex(s.columns, s.column)], &s.parent.columns[columnIndex(s.parent.columns, s.parentColumn)]
}

func (t *Table) equation(s *source) string {
	left, right := t.db.qualified(s.alias, s.column), t.db.qualified(s.parent.alias, s.parentColumn)
	equal := left + " = " + right
	// MySQL compares a text with a number as doubles, which takes large ids for one another and cannot use the text's index.
	switch own, parents := s.columnsOn(); {
	case t.db.mysql == nil:
	case own.kind == textKind && parents.kind == integerKind:
		equal += " AND " + left + " = CONCAT(" + right + ")"
	case own.kind == integerKind && parents.kind == textKind:
		equal += " AND " + right + " = CONCAT(" + left + ")"
	}
	return equal
}

// needed lists the columns of a source that some query reads. A * would miss invisible ones, and need rights to all.
func (t *Table) needed(s *source) string {
	names := slices.Concat([]string{s.column}, s.indexes.primary(), t.used(s))
	if s == t.own {
		names = append(names, t.key.names()...)
	}
	if r := t.relationOf(s); r != nil {
		names = append(names, r.watched...)
	}
	var quoted []string
	for _, c := range s.columns {
		if hasName(names, c.name) {
			quoted = append(quoted, t.db.Quote(c.name))
		}
	}
	return strings.Join(quoted, ", ")
}

// used returns the columns of a source that its fields and the joins to it need.
func (t *Table) used(s *source) (names []string) {
	for _, i := range s.fields {
		names = append(names, t.values[i].name)
	}
	for _, j := range t.coll.Joins {
		if s == t.own && j.Parent == "" || s != t.own && j.Parent == t.coll.Joins[slices.Index(t.joins, s)].Name {
			names = append(names, j.ParentColumn)
		}
	}
	return names
}
