package table

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"bole/common/schema"
)

// Relation is one way in which the rows of some table bear on a collection's records: as their own rows, through
// a join, or as ancestors. InnoDB does not log the rows that a foreign key's action deletes or updates, so
// a record's ancestors are the rows from which such an action can reach one of those that it is made of.
//
// A log may name a row by its primary key alone, and by the time that the event is read the row is gone. So
// each record is read with a schema.Link to every related row, and the index leads from those back to it.
type Relation struct {
	Name    Name
	columns []column
	indexes indexing
	// key tells its rows apart, as far as it can: it may lack some columns, or have none. seed is what their links are hashed from.
	key  keyColumns
	seed uint64
	// source is nil for an ancestor.
	source *source
	// watched has the columns whose update can change a record, and admitting those that can bring the row into one.
	watched, admitting []string
	// risky has the columns whose update can cascade to an admitting one, and so to records that have no link
	// to the row. riskyDelete says the same of a delete.
	risky       []string
	riskyDelete bool
	// opaque says that the table is missing or may not be read, so nothing more is known of it.
	opaque bool
	// foreignKeys are the table's, and traced those of them that lead to an ancestor.
	foreignKeys []ForeignKey
	traced      []edge
}

type edge struct {
	ForeignKey
	to *Relation
}

// Row is one of a relation.
type Row struct {
	// Relation is an index of Table.Relations.
	Relation int        `json:"relation"`
	Key      schema.Key `json:"key"`
}

// Followed is Table for a follower. Its records have their Links.
func (db *DB) Followed(ctx context.Context, coll *schema.Collection) (*Table, error) {
	t, err := db.Table(ctx, coll)
	if err != nil || t.View() {
		return t, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for _, s := range t.sources() {
		r := &Relation{Name: s.name, columns: s.columns, indexes: s.indexes, key: s.identity, seed: s.seed, source: s}
		entry := []string{s.column}
		if s == t.own {
			r.key, entry = t.key, t.key.names()
		}
		r.admitting = r.withInputs(append(entry, s.mentioned()...))
		r.watched = r.withInputs(slices.Concat(r.admitting, r.key.names(), t.used(s)))
		t.relations = append(t.relations, r)
		if word := unlogged.FindString(s.where); word != "" {
			t.advice, t.untraced = append(t.advice, fmt.Sprintf("a where has %s, so it can change with no row changing, which only a comparison finds", word)), true
		}
	}
	if db.mysql == nil {
		return t, nil
	}
	if err := t.findAncestors(ctx); err != nil {
		return nil, t.wrap(fmt.Errorf("reading the foreign keys: %w", err))
	}
	// A minimal row image names a row by its primary key alone.
	primary := t.own.indexes.primary()
	if primary != nil && !within(t.key.names(), primary) && (t.row == nil || !hasName(primary, t.row.name)) {
		byPrimary := *t.relations[0]
		byPrimary.key, byPrimary.seed = db.identityOf(t.own.name, t.own.columns, &t.own.indexes)
		byPrimary.traced = nil
		t.relations = append(t.relations, &byPrimary)
	}
	return t, nil
}

// unlogged matches the SQL by which a condition depends on the time, or on other rows.
var unlogged = regexp.MustCompile(`(?i)\b(now|sysdate|cur(date|time)|(current_|utc_|local)(date|time|timestamp)|select)\b|\b(unix_timestamp|unixepoch|date|datetime|julianday)\s*\(\s*\)`)

// Relations begins with the one whose keys are the records'. It is nil if some table is a view.
func (t *Table) Relations() []*Relation { return t.relations }

// Ancestor reports whether its rows bear on the records only through foreign keys.
func (r *Relation) Ancestor() bool { return r.source == nil }

// KeyColumns returns the columns that tell the relation's rows apart.
func (r *Relation) KeyColumns() []string { return r.key.names() }

// KeyOf returns the key of SQLite's values of those columns, if they are one.
func (r *Relation) KeyOf(values []any) (schema.Key, bool) {
	if number, isFloat := values[0].(float64); isFloat && r.key.forms == nil {
		// A REAL column gives 7.0. A number that is no row's key costs only a read.
		values = []any{int64(number)}
	}
	key, fault := r.key.decode(values)
	return key, fault == ""
}

// Advice says how the table could be followed more cheaply or surely, or is empty. With
// untraced, some changes are found only by comparison.
func (t *Table) Advice() (advice string, untraced bool) {
	return strings.Join(t.advice, "; "), t.untraced
}

// Fingerprint changes whenever a Row or a Link could mean something else. It is empty if there are none.
func (t *Table) Fingerprint() string {
	if len(t.relations) < 2 {
		return ""
	}
	sum := xxhash.New()
	for _, r := range t.relations {
		_, _ = fmt.Fprintln(sum, r.Name, r.key.names(), r.key.forms, r.watched, r.risky, r.riskyDelete, r.opaque, r.indexes.versioned)
		for _, e := range r.traced {
			_, _ = fmt.Fprintln(sum, e.ForeignKey)
		}
	}
	return fmt.Sprintf("%x", sum.Sum64())
}

// Link returns the one that the records which are related to a row have.
func (t *Table) Link(row Row) schema.Link { return link(t.relations[row.Relation].seed, row.Key) }

func link(seed uint64, key schema.Key) schema.Link {
	const odd = 0x9e3779b97f4a7c15
	return schema.Link((xxhash.Sum64String(key.Text) ^ seed) * odd >> 32)
}

// identityOf returns the columns that tell a table's rows apart: those of its primary key, or else some others, since the
// log then has whole rows. So have SQLite's triggers, and its primary keys may be NULL. It ends before the first that cannot be in a key, which only makes more rows share one.
func (db *DB) identityOf(table Name, columns []column, x *indexing, others ...string) (identity keyColumns, seed uint64) {
	identity = keyColumns{db: db, forms: schema.KeyForms{}}
	if primary := x.primary(); primary != nil && db.mysql != nil {
		others = primary
	}
	for _, name := range others {
		at := columnIndex(columns, name)
		if at < 0 {
			break
		}
		form := db.keyForm(&columns[at])
		switch {
		case db.mysql == nil:
			form = anyPart
		case columns[at].holdsBytes():
			form = schema.HexPart
		}
		if form == "" {
			break
		}
		identity.columns, identity.forms = append(identity.columns, columns[at]), append(identity.forms, form)
	}
	return identity, xxhash.Sum64String(strings.ToLower(fmt.Sprint(table, identity.names())))
}

// mentioned returns the columns whose names stand in the source's where.
func (s *source) mentioned() (names []string) {
	where := strings.ToLower(s.where)
	words := anyName.FindAllString(where, -1)
	for _, c := range s.columns {
		name := strings.ToLower(c.name)
		if slices.ContainsFunc(words, func(word string) bool { return unquoted(word) == name }) || !plainName.MatchString(name) && strings.Contains(where, name) {
			names = append(names, c.name)
		}
	}
	return names
}

// withInputs returns some columns in the table's order. A generated one is taken to depend on every other.
func (r *Relation) withInputs(names []string) (all []string) {
	generated := slices.ContainsFunc(r.columns, func(c column) bool {
		return c.generated != "" && c.generated != rowStart && c.generated != rowEnd && hasName(names, c.name)
	})
	for _, c := range r.columns {
		if generated || hasName(names, c.name) {
			all = append(all, c.name)
		}
	}
	return all
}

func (t *Table) relationOf(s *source) *Relation {
	if at := slices.IndexFunc(t.relations, func(r *Relation) bool { return r.source == s }); at >= 0 {
		return t.relations[at]
	}
	return nil
}
