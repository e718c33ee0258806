package guess

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/common/table"
)

const (
	// maxJoins keeps a draft readable, and within what a config may have.
	maxJoins = 16
	// maxChildren is the most rows for each record, on average, of a table that is taken for a part of it.
	maxChildren = 50
)

var (
	journalName = ending(`logs?|audits?|sessions?|tokens?|messages?|events?|passwords?|credentials?|bak|backup`, `日志|备份`)
	stampName   = regexp.MustCompile(`^(gmt )?(created?|updated?|modified)( (at|on|time|date|by))?$`)
)

// join is a guess for one, with its fields.
type join struct {
	name, table, on, where, why string
	fields                      []field
}

func (j *join) settings() string {
	text := "on: " + scalar(j.on)
	if j.table != j.name {
		text = "table: " + scalar(j.table) + ", " + text
	}
	if j.where != "" {
		text += ", where: " + scalar(j.where)
	}
	return text
}

// reference is a foreign key of one column, or a column that is named like one.
type reference struct{ column, table, target string }

// relatives finds the tables around a draft's.
type relatives struct {
	*Draft
	db     *table.DB
	tables []string
	taken  names
}

// findJoins proposes the tables that the draft's refers to, and those that refer to it with the ones that they refer to.
func (d *Draft) findJoins(ctx context.Context, db *table.DB, described *table.Description) (err error) {
	r := relatives{Draft: d, db: db, taken: names{}}
	r.taken.take(d.table)
	r.tables, err = db.Tables(ctx)
	if err != nil {
		return err
	}
	for _, ref := range r.references(ctx, d.table, described) {
		r.addParent(ctx, d.table, ref, schema.Enum, "")
	}
	for _, name := range r.tables {
		// One that this user may not read is passed over.
		if shape, err := db.Describe(ctx, name, 0); err == nil && !shape.View && !strings.EqualFold(name, d.table) {
			r.addChild(ctx, name, r.references(ctx, name, shape))
		}
	}
	if len(d.joins) > 0 {
		d.Notes = append(d.Notes, "Every searcher can read the joined fields too. A collection with joins takes no writes through Bole.")
	}
	return ctx.Err()
}

// references returns those of a table to others of the database.
func (r *relatives) references(ctx context.Context, name string, described *table.Description) (found []reference) {
	declared, _ := r.db.ForeignKeys(ctx, r.db.Name(name))
	for _, c := range described.Columns {
		ref := reference{column: c.Name}
		if at := slices.IndexFunc(declared, func(fk table.ForeignKey) bool { return slices.Contains(fk.Columns, c.Name) }); at >= 0 {
			if fk := declared[at]; len(fk.Columns) == 1 && fk.Parent == r.db.Name(fk.Parent.Table) {
				ref.table, ref.target = fk.Parent.Table, fk.References[0]
			}
		} else if stem, named := strings.CutSuffix(words(c.Name), " id"); named {
			ref.table, ref.target = r.namedLike(ctx, stem, c)
		}
		if ref.target != "" && !strings.EqualFold(ref.table, name) {
			found = append(found, ref)
		}
	}
	return found
}

// namedLike returns the table that a column such as company_id is named after, and its primary key if that is of the same kind.
func (r *relatives) namedLike(ctx context.Context, stem string, c table.Column) (name, target string) {
	for _, name := range r.tables {
		if !slices.Contains([]string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}, strings.TrimPrefix(strings.TrimPrefix(words(name), "t "), "tb ")) {
			continue
		}
		if shape, err := r.db.Describe(ctx, name, 0); err == nil && len(shape.PrimaryKey) == 1 && shape.Columns[columnNamed(shape, shape.PrimaryKey[0])].Kind == c.Kind {
			return name, shape.PrimaryKey[0]
		}
	}
	return "", ""
}

// open samples a table for a new join, or returns nil.
func (r *relatives) open(ctx context.Context, name string) (_ *table.Description, partial bool) {
	described, err := r.db.Describe(ctx, name, sampleRows)
	if err == nil {
		partial, err = hasMore(ctx, r.db, name, described)
	}
	switch {
	case err != nil:
		return nil, false
	case len(r.joins) >= maxJoins:
		r.Notes = append(r.Notes, fmt.Sprintf("%s is not joined, as there are %d joins already.", name, maxJoins))
		return nil, false
	}
	return described, partial
}

// addParent joins the table that another refers to, for the name of its row alone.
func (r *relatives) addParent(ctx context.Context, from string, ref reference, as schema.Type, prefix string) {
	described, partial := r.open(ctx, ref.table)
	if described == nil {
		return
	}
	label := slices.IndexFunc(described.Columns, func(c table.Column) bool { return c.Kind == table.KindText && titleName.MatchString(words(c.Name)) })
	if label < 0 {
		label = slices.IndexFunc(described.Columns, func(c table.Column) bool {
			return c.Kind == table.KindText && slices.Contains([]string{"label", "value", "tag", words(ref.table)}, words(c.Name))
		})
	}
	if label < 0 || sampleColumn(described, label, partial).unfit() != "" {
		return
	}
	stem := ref.table
	if role, named := strings.CutSuffix(words(ref.column), " id"); named {
		stem = role
	}
	stem = identifier(stem, "joined")
	j := join{name: r.taken.take(stem), table: ref.table, why: "the row that " + ref.column + " refers to"}
	j.on = qualified(j.name, ref.target) + " = " + qualified(from, ref.column)
	j.where, _ = notDeleted(r.db, described)
	f := field{from: sampleColumn(described, label, partial), why: "the name of its " + ref.table}
	f.Name, f.Type, f.Column = prefix+stem, as, qualified(j.name, described.Columns[label].Name)
	if as == schema.Enum {
		f.from.refine(&f)
	} else {
		f.why = "the names of its rows in " + ref.table
	}
	j.fields = []field{f}
	r.joins = append(r.joins, j)
}

// addChild joins a table that refers to the draft's, with its columns.
func (r *relatives) addChild(ctx context.Context, name string, refs []reference) {
	isOwn := func(ref reference) bool { return strings.EqualFold(ref.table, r.table) }
	at := slices.IndexFunc(refs, isOwn)
	if at < 0 {
		return
	}
	described, partial := r.open(ctx, name)
	if described == nil {
		return
	}
	own, others := refs[at], slices.DeleteFunc(slices.Clone(refs), isOwn)
	by := columnNamed(described, own.column)
	switch {
	case journalName.MatchString(words(name)), len(described.Rows) > maxChildren*max(distinct(described, by), 1):
		r.Notes = append(r.Notes, fmt.Sprintf("%s refers to %s but is not joined: it looks like a log, or has many rows for each record.", name, r.table))
		return
	case !described.Columns[by].Indexed && partial:
		r.Notes = append(r.Notes, fmt.Sprintf("%s is not joined, as it has no index on %s. Add one, and run init again: CREATE INDEX %s ON %s (%s)",
			name, own.column, r.db.Quote(name+"_"+own.column), r.db.Quote(name), r.db.Quote(own.column)))
		return
	}
	j := join{name: r.taken.take(identifier(name, "joined")), table: name, why: "the rows that refer to the record"}
	j.on = qualified(j.name, own.column) + " = " + qualified(r.table, own.target)
	var flag int
	j.where, flag = notDeleted(r.db, described)
	for i, c := range described.Columns {
		refers := slices.ContainsFunc(refs, func(ref reference) bool { return ref.column == c.Name })
		if !refers && i != flag && !c.Primary && !stampName.MatchString(words(c.Name)) {
			f := sampleColumn(described, i, partial).guess()
			f.Name, f.Column = j.name+"_"+strings.TrimPrefix(identifier(c.Name, "field"), "_"), qualified(j.name, c.Name)
			j.fields = append(j.fields, f)
		}
	}
	// A link table has little but its two references, such as a level.
	isLink := len(others) == 1 && len(j.fields) <= 2 && !slices.ContainsFunc(j.fields, func(f field) bool { return f.Type == schema.Text })
	if isLink {
		j.why = "links the record to its rows in " + others[0].table
	}
	count := len(r.joins)
	r.joins = append(r.joins, j)
	for _, ref := range others {
		if isLink {
			r.addParent(ctx, j.name, ref, schema.Tags, "")
		} else {
			r.addParent(ctx, j.name, ref, schema.Enum, j.name+"_")
		}
	}
	if len(r.joins) == count+1 && !slices.ContainsFunc(j.fields, func(f field) bool { return f.Type != "" }) {
		r.joins = slices.Clip(r.joins[:count])
	}
}
