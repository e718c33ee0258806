package table

import (
	"context"
	"slices"
	"strings"

	"bole/common/schema"
)

// A column's type does not say all about how its values are kept. The rest is learned
// from its rows, so that a write keeps the form that the column's other readers expect.

// conventionSample is how many rows show a column's convention.
const conventionSample = 100

// learnFromFirstRows finds the text columns that keep tags as JSON, and the usual form of times.
func (t *Table) learnFromFirstRows(ctx context.Context) error {
	for _, from := range t.sources() {
		var indexes []int
		var sampled []column
		for _, i := range from.fields {
			c, of := &t.values[i], t.coll.Fields[i].Type
			if of == schema.Time && c.takesTimeNumbers() || of == schema.Tags && c.kind == textKind && !c.json && t.ReadOnly() == nil {
				indexes, sampled = append(indexes, i), append(sampled, *c)
			}
		}
		if indexes == nil || t.coll.BuiltIn {
			continue
		}
		rows, err := t.db.sample(ctx, from.name.Table, sampled, "", conventionSample)
		if err != nil {
			return err
		}
		for n, i := range indexes {
			cells := known(rows, n)
			t.values[i].learnForm(&t.coll.Fields[i], cells)
			t.values[i].formUnknown = !slices.ContainsFunc(cells, func(stored cell) bool { return stored.text != "0" })
		}
	}
	return nil
}

func (c *column) learnForm(field *schema.Field, sample []cell) {
	if field.Type == schema.Tags {
		c.arrays = all(sample, holdsArray)
	} else {
		c.form = c.usualForm(sample)
	}
}

func (c *column) takesTimeNumbers() bool {
	return slices.Contains([]kind{textKind, integerKind, decimalKind, floatKind, numericKind}, c.kind)
}

// needsForm and needsEncoding report whether the way to write a value takes a search of the table.
func (c *column) needsForm(value string) bool     { return c.formUnknown && value != "" }
func (c *column) needsEncoding(value string) bool { return c.encodingUnknown && !isASCII(value) }

// writer returns the table with all the conventions that have been learned.
func (t *Table) writer() *Table {
	if learned := t.learned.Load(); learned != nil {
		return learned
	}
	return t
}

// writerFor also learns the conventions that the changes depend on. That can take a scan, so reads never do it.
func (t *Table) writerFor(ctx context.Context, changes []Change) (*Table, error) {
	w := t.writer()
	for i := range w.values {
		c, form, doubleEncoding := w.values[i], false, false
		for n := range changes {
			form, doubleEncoding = form || c.needsForm(changes[n].Values[i]), doubleEncoding || c.needsEncoding(changes[n].Values[i])
		}
		if !form && !doubleEncoding {
			continue
		}
		if form {
			rows, err := t.db.sample(ctx, t.coll.Table, []column{c}, "CAST("+t.db.Quote(c.name)+" AS CHAR) NOT IN ('', '0')", conventionSample)
			if err != nil {
				return nil, err
			}
			c.learnForm(&t.coll.Fields[i], known(rows, 0))
			c.formUnknown = false
		}
		if doubleEncoding {
			if err := t.learnEncoding(ctx, &c); err != nil {
				return nil, err
			}
		}
		w = &Table{shape: w.shape}
		w.values = slices.Clone(w.values)
		w.values[i] = c
		t.learned.Store(w)
	}
	return w, nil
}

func (t *Table) learnEncoding(ctx context.Context, c *column) error {
	texts, err := t.textsBeyondASCII(ctx, []column{*c})
	if err == nil && texts == nil {
		// One program has most likely filled all the columns.
		texts, err = t.textsBeyondASCII(ctx, slices.DeleteFunc(slices.Clone(t.values), func(other column) bool { return other.charset != c.charset }))
	}
	c.doubleEncoding, c.encodingUnknown = doubleEncodingOf(texts), false
	if texts == nil && t.db.latin1 && c.charset == "latin1" {
		c.doubleEncoding = doubleEncodeAll
	}
	return err
}

func (t *Table) textsBeyondASCII(ctx context.Context, columns []column) (texts []cell, _ error) {
	conditions := make([]string, len(columns))
	for i := range columns {
		converted := "CONVERT(" + t.db.Quote(columns[i].name) + " USING utf8mb4)"
		conditions[i] = "LENGTH(" + converted + ") > CHAR_LENGTH(" + converted + ")"
	}
	rows, err := t.db.sample(ctx, t.coll.Table, columns, strings.Join(conditions, " OR "), conventionSample)
	for _, stored := range slices.Concat(rows...) {
		if !isASCII(stored.text) {
			texts = append(texts, stored)
		}
	}
	return texts, err
}
