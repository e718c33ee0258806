package table

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// composed reports whether a record takes more than its own row to read.
func (t *Table) composed() bool { return t.joins != nil || len(t.relations) > 1 }

// readWhole is read for whole records. Those that are composed come from one snapshot of all their
// tables, so none shows half of a transaction, and their links are those of the rows that they were made of.
func (t *Table) readWhole(ctx context.Context, condition clause.Expr, expected int) (p page, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if !t.composed() {
		return t.read(t.db.orm.WithContext(ctx), condition, expected, 0)
	}
	err = t.db.snapshot(ctx, func(orm *gorm.DB) (err error) {
		p, err = t.read(orm, condition, expected, 0)
		if err != nil {
			return err
		}
		return t.compose(orm, &p)
	})
	return p, err
}

// snapshot runs some reads in one transaction that takes no lock. gorm's own would take SQLite's for writing.
func (db *DB) snapshot(ctx context.Context, read func(*gorm.DB) error) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	orm := db.orm.Session(&gorm.Session{NewDB: true, Context: ctx})
	orm.Statement.ConnPool = conn
	_, err = conn.ExecContext(ctx, db.byDialect("START TRANSACTION READ ONLY", "BEGIN DEFERRED"))
	if err == nil {
		err = read(orm)
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "COMMIT")
	}
	if err != nil {
		// The transaction must not go back to the pool.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	return err
}

// batch is the records of a page that are being composed.
type batch struct {
	*Table
	orm   *gorm.DB
	page  *page
	keys  []schema.Key
	byKey map[schema.Key]int
}

// compose adds the joined fields and the links to a page's records. It takes one query for the joins that give
// one row, and one for each that gives several, with those below it that give one. So no list multiplies another.
func (t *Table) compose(orm *gorm.DB, p *page) error {
	b := &batch{Table: t, orm: orm, page: p, byKey: make(map[schema.Key]int, len(p.rows))}
	for i := range p.rows {
		if row := &p.rows[i]; row.fault == "" {
			b.keys, b.byKey[row.Key] = append(b.keys, row.Key), i
		}
	}
	if b.keys == nil {
		return nil
	}
	for _, head := range t.sources() {
		if head == t.own || head.head == head {
			if err := b.readGroup(head); err != nil {
				return err
			}
		}
	}
	if err := b.trace(); err != nil {
		return err
	}
	for i := range p.rows {
		slices.Sort(p.rows[i].Links)
		p.rows[i].Links = slices.Compact(p.rows[i].Links)
	}
	return nil
}

// start is the table from which a query goes, with the columns of it that have a record's key.
type start struct {
	alias string
	key   *keyColumns
}

// startOf returns the start and the tables of a query for the rows of a join. It leaves out the collection's
// own table where the join's column has the very number that is the key.
func (b *batch) startOf(s *source) (_ start, from string) {
	if s.parent == b.own && b.key.integer() && hasName(b.key.names(), s.parentColumn) {
		key := b.key
		own, _ := s.columnsOn()
		key.columns = []column{*own}
		if b.db.mysql != nil && key.integer() {
			return start{s.alias, &key}, b.filtered(s)
		}
	}
	return start{b.own.alias, &b.key}, b.pathTo(s)
}

// each runs a query for some of the records, and calls visit for each row with the record's index.
func (b *batch) each(at start, keys []schema.Key, selected []string, from, order string, targets []any, visit func(record int)) error {
	key := make([]any, len(at.key.columns))
	list := strings.Join(append(at.key.selected(at.alias), selected...), ", ")
	query := b.orm.Raw("SELECT ? FROM ? WHERE ??", raw(list), raw(from), at.key.among(at.alias, keys), raw(order))
	return eachRow(query, append(pointers(key), targets...), func() {
		if found, fault := at.key.decode(key); fault == "" {
			if record, asked := b.byKey[found]; asked {
				visit(record)
			}
		}
	})
}

func eachRow(query *gorm.DB, targets []any, visit func()) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer func(rows *sql.Rows) { _ = rows.Close() }(rows)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// member is one joined row of a record.
type member struct {
	record int
	// place orders it among the record's others.
	place  string
	values []string
}

// readGroup reads the rows of head, or for the own table the records themselves, with the joins below that give one row.
func (b *batch) readGroup(head *source) error {
	at, from := b.startOf(head)
	var group []*source
	for _, s := range b.joins {
		if s == head {
			group = append(group, s)
		} else if s.head == head.head {
			group, from = append(group, s), from+" LEFT JOIN "+b.joined(s)
		}
	}
	if group == nil {
		return nil
	}
	var selected []string
	var fields []int
	var targets []any
	identities := make([][]any, len(group))
	for n, s := range group {
		identities[n] = make([]any, len(s.identity.columns))
		selected, targets, fields = append(selected, s.identity.selected(s.alias)...), append(targets, pointers(identities[n])...), append(fields, s.fields...)
	}
	for _, s := range group {
		for _, i := range s.fields {
			selected = append(selected, b.db.selected(s.alias, &b.values[i]))
		}
	}
	cells, order := make([]cell, len(fields)), b.orderOf(head)
	members, values := make([]member, 0, len(b.keys)), make([]string, 0, len(b.keys)*len(fields))
	err := b.each(at, b.keys, selected, from, order.sql, append(targets, pointers(cells)...), func(record int) {
		row, m := &b.page.rows[record], member{record: record}
		for n, s := range group {
			if id, fault := s.identity.decode(identities[n]); fault == "" && s.identity.columns != nil {
				if b.relations != nil {
					row.Links = append(row.Links, link(s.seed, id))
				}
				if s == head && order.byIdentity {
					m.place = id.Text
				}
			}
		}
		for n, i := range fields {
			values, b.page.bytes = append(values, b.value(row, i, cells[n])), b.page.bytes+len(cells[n].text)
		}
		m.values = values[len(values)-len(fields):]
		if order.sql == "" && !order.byIdentity {
			m.place = strings.Join(m.values, "\x00")
		}
		members = append(members, m)
	})
	b.fill(fields, members, head != b.own)
	return err
}

// ordering says how the rows of a join come into the order of its primary key: by SQL, or more cheaply by their
// identities. Without a primary key they go by their values.
type ordering struct {
	sql        string
	byIdentity bool
}

func (t *Table) orderOf(head *source) ordering {
	primary := head.indexes.primary()
	switch {
	case head == t.own || primary == nil:
		return ordering{}
	case len(head.identity.columns) == len(primary) && !slices.ContainsFunc(head.identity.forms, func(form schema.KeyForm) bool { return form != schema.IntegerPart }):
		return ordering{byIdentity: true}
	}
	names := make([]string, len(primary))
	for i, name := range primary {
		names[i] = t.db.qualified(head.alias, name)
	}
	return ordering{sql: " ORDER BY " + strings.Join(names, ", ")}
}

// fill gives each record the values of its members, as lists or else those of the first.
func (b *batch) fill(fields []int, members []member, lists bool) {
	slices.SortStableFunc(members, func(x, y member) int {
		if x.record != y.record {
			return x.record - y.record
		}
		return strings.Compare(x.place, y.place)
	})
	var list []byte
	for len(members) > 0 {
		record, count := members[0].record, 1
		for count < len(members) && members[count].record == record {
			count++
		}
		for n, i := range fields {
			value := members[0].values[n]
			if lists {
				list = list[:0]
				for _, m := range members[:count] {
					list = append(append(list, m.values[n]...), schema.MemberEnd...)
				}
				value = string(list)
			}
			b.page.rows[record].Values[i] = value
		}
		members = members[count:]
	}
}
