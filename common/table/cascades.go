package table

import (
	"context"
	"fmt"
	"slices"
)

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(name string) bool { return hasName(others, name) })
}

// findAncestors follows each foreign key whose action matters, until no relation watches more.
func (t *Table) findAncestors(ctx context.Context) error {
	for _, r := range t.relations {
		if err := t.readForeignKeys(ctx, r); err != nil {
			return err
		}
	}
	for last := ""; ; {
		for i := 0; i < len(t.relations); i++ {
			for _, fk := range t.relations[i].foreignKeys {
				if err := t.followForeignKey(ctx, t.relations[i], fk); err != nil {
					return err
				}
			}
		}
		if now := t.Fingerprint(); now != last {
			last = now
			continue
		}
		return nil
	}
}

func (t *Table) followForeignKey(ctx context.Context, child *Relation, fk ForeignKey) (err error) {
	updates := (fk.follows || fk.clears) && overlap(fk.Columns, child.watched)
	if !fk.deletes && !updates {
		return nil
	}
	parent, isJoin := t.joinedBy(child, fk)
	if parent == nil {
		parent, err = t.ancestor(ctx, fk)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(child.traced, func(e edge) bool { return e.to == parent && slices.Equal(e.Columns, fk.Columns) }) {
			child.traced = append(child.traced, edge{fk, parent})
		}
	}
	// The two are one where a table refers to itself.
	child.watched = child.withInputs(slices.Concat(child.watched, fk.Columns))
	parent.watched = parent.withInputs(slices.Concat(parent.watched, fk.References))
	// NULL joins nothing and is no key, so it can admit a row only by a where.
	var tested []string
	if child.source != nil {
		tested = child.withInputs(child.source.mentioned())
	}
	if overlap(fk.Columns, tested) && fk.clears {
		parent.riskyDelete = true
	}
	admitting := slices.Concat(child.admitting, child.risky)
	if isJoin {
		// The child goes along with its parent, whose own event leads to the records.
		admitting = slices.Concat(tested, child.risky)
	} else if child.source != nil && child.source != t.own && parent.source == nil {
		// A row that has just been admitted is found by its key.
		admitting = append(admitting, child.key.names()...)
	}
	if overlap(fk.Columns, admitting) && fk.follows || overlap(fk.Columns, tested) && fk.clears {
		parent.risky = parent.withInputs(slices.Concat(parent.risky, fk.References))
	}
	parent.riskyDelete = parent.riskyDelete || child.riskyDelete && fk.deletes
	return nil
}

// joinedBy returns the relation to which a foreign key leads, if a join links the same rows already. With
// isJoin the child is the one that is joined.
func (t *Table) joinedBy(child *Relation, fk ForeignKey) (_ *Relation, isJoin bool) {
	same := func(own string, other *source, its string) bool {
		return len(fk.Columns) == 1 && hasName(fk.Columns, own) && fk.Parent == other.name && hasName(fk.References, its)
	}
	if s := child.source; s != nil && s.parent != nil && same(s.column, s.parent, s.parentColumn) {
		return t.relationOf(s.parent), true
	}
	for _, s := range t.joins {
		if s.parent == child.source && s.where == "" && same(s.parentColumn, s, s.column) {
			return t.relationOf(s), false
		}
	}
	return nil, false
}

// ancestor returns the relation of a foreign key's parent, and reads its definition if it is new.
func (t *Table) ancestor(ctx context.Context, fk ForeignKey) (r *Relation, err error) {
	if at := slices.IndexFunc(t.relations, func(r *Relation) bool { return r.source == nil && r.Name == fk.Parent }); at >= 0 {
		return t.relations[at], nil
	}
	r = &Relation{Name: fk.Parent}
	t.relations = append(t.relations, r)
	if err := t.readForeignKeys(ctx, r); err != nil || r.opaque {
		return r, err
	}
	r.columns, err = t.db.mysqlColumns(ctx, r.Name)
	if err == nil {
		r.indexes, err = t.db.indexing(ctx, r.Name, r.columns, never)
	}
	r.key, r.seed = t.db.identityOf(r.Name, r.columns, &r.indexes, fk.References...)
	r.watched = r.withInputs(r.key.names())
	return r, err
}

func (t *Table) readForeignKeys(ctx context.Context, r *Relation) error {
	err := t.db.orm.WithContext(ctx).Exec("SELECT * FROM ? LIMIT 0", raw(t.db.quoteName(r.Name))).Error
	if err == nil {
		r.foreignKeys, err = t.db.ForeignKeys(ctx, r.Name)
	}
	switch {
	case mysqlError(err, errDatabaseDenied, errTableDenied, errColumnDenied):
		advice := fmt.Sprintf("cascades are found only by comparison, because this user may not see the foreign keys of %s; grant it SELECT on that whole table", t.db.quoteName(r.Name))
		t.advice, t.untraced = append(t.advice, advice), true
	case !mysqlError(err, errNoDatabase, errNoSuchTable):
		return err
	}
	r.opaque = r.source == nil
	return nil
}
