package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// maxDepth is one more than InnoDB lets a cascade go. It ends the walk up a table that refers to itself.
const maxDepth = 16

// path joins the collection's table, through joins and then depth foreign keys, to the rows of a relation.
type path struct {
	last        *Relation
	from, alias string
	depth       int
	// keys are those of the records that it is followed for.
	keys []schema.Key
}

// trace gives the batch's records their links to ancestors, and to their own primary keys.
func (b *batch) trace() error {
	var paths []path
	for i, r := range b.relations {
		if r.source == nil {
			continue
		}
		p := path{last: r, from: b.pathTo(r.source), alias: r.source.alias, keys: b.keys}
		if i > 0 && r.source == b.own {
			if _, err := b.link(p, map[visit]bool{}); err != nil {
				return err
			}
		}
		paths = append(paths, p)
	}
	// Breadth first, so that an ancestor is met by its shortest path. A record goes on only while it meets new ones.
	for seen := map[visit]bool{}; len(paths) > 0; paths = paths[1:] {
		for _, e := range paths[0].last.traced {
			next := b.extend(paths[0], e)
			if e.to.opaque || next.depth > maxDepth {
				continue
			}
			var err error
			next.keys, err = b.link(next, seen)
			if err != nil {
				return err
			}
			if next.keys != nil {
				paths = append(paths, next)
			}
		}
	}
	return nil
}

func (b *batch) extend(p path, e edge) path {
	next := path{last: e.to, alias: fmt.Sprint("a", p.depth), depth: p.depth + 1, keys: p.keys}
	equal := make([]string, len(e.Columns))
	for i := range equal {
		equal[i] = b.db.qualified(next.alias, e.References[i]) + " = " + b.db.qualified(p.alias, e.Columns[i])
	}
	next.from = fmt.Sprintf("%s STRAIGHT_JOIN %s %s ON %s", p.from, b.db.quoteName(e.Parent), next.alias, strings.Join(equal, " AND "))
	return next
}

// visit is a record's meeting with a row.
type visit struct {
	record int
	at     *Relation
	row    schema.Key
}

// link links the path's records to the rows at its end, and returns the keys of those that have met a new one.
func (b *batch) link(p path, seen map[visit]bool) (keys []schema.Key, _ error) {
	r := p.last
	// Rows that share a key cannot be told from those that were seen.
	ambiguous := r.indexes.uniqueOn(r.key.names()...) == nil
	values := make([]any, len(r.key.columns))
	err := b.each(start{b.own.alias, &b.key}, p.keys, r.key.selected(p.alias), p.from, "", pointers(values), func(record int) {
		id, _ := r.key.decode(values)
		if row, met := &b.page.rows[record], (visit{record, r, id}); !seen[met] || ambiguous {
			seen[met], row.Links, keys = true, append(row.Links, link(r.seed, id)), append(keys, row.Key)
		}
	})
	slices.SortFunc(keys, schema.Key.Compare)
	return slices.Compact(keys), err
}

// Users returns, for some rows of a relation that is no ancestor, the keys of the slice's records that they are joined
// to now. It tests no where, so there may be more.
func (t *Table) Users(ctx context.Context, relation int, rows []schema.Key, slice Slice) (map[schema.Key][]schema.Key, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	r, users := t.relations[relation], map[schema.Key][]schema.Key{}
	from := t.db.Quote(r.Name.Table) + " " + r.source.alias
	for s := r.source; s != t.own; s = s.parent {
		from += " JOIN " + t.db.Quote(s.parent.name.Table) + " " + s.parent.alias + " ON " + t.equation(s)
	}
	id, key := make([]any, len(r.key.columns)), make([]any, len(t.key.columns))
	selected := strings.Join(append(r.key.selected(r.source.alias), t.key.selected(t.own.alias)...), ", ")
	query := t.db.orm.WithContext(ctx).Raw("SELECT ? FROM ? WHERE ? AND ?", raw(selected), raw(from), r.key.among(r.source.alias, rows), t.sliceCondition(t.own.alias, slice))
	err := eachRow(query, append(pointers(id), pointers(key)...), func() {
		row, _ := r.key.decode(id)
		if user, fault := t.key.decode(key); fault == "" && slice.Contains(t.coll, user) {
			users[row] = append(users[row], user)
		}
	})
	return users, t.wrap(err)
}
