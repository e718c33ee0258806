package table

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"bole/common/schema"
)

// Changes names the rows that some transactions have changed.
type Changes struct {
	// Keys are those of records, and Rows the row ids of those whose key the log left out.
	Keys, Rows []schema.Key
	// Related has the rows of other relations that records may have a link to. Admitted has such rows that may also have come into other records.
	Related, Admitted []Row
	// Compare is set, to the cause, if records that none of these lead to may have changed.
	Compare string
}

// Add adds later changes.
func (c *Changes) Add(next Changes) {
	c.Keys, c.Rows = append(c.Keys, next.Keys...), append(c.Rows, next.Rows...)
	c.Related, c.Admitted = append(c.Related, next.Related...), append(c.Admitted, next.Admitted...)
	c.Compare = cmp.Or(c.Compare, next.Compare)
}

// Len returns the number of rows that are named.
func (c *Changes) Len() int { return len(c.Keys) + len(c.Rows) + len(c.Related) + len(c.Admitted) }

// maxChanges bounds the rows that gather in one transaction, or while a shard is busy. Past it,
// comparing the whole table costs less than reading each.
const maxChanges = 2_000_000

// Bound replaces too many rows with the need to compare.
func (c *Changes) Bound() {
	if c.Len() > maxChanges {
		*c = Changes{Compare: "too many rows have changed to read them one by one"}
	}
}

// Image is a row before or after a change, as a binlog event has it. The zero Image is no row.
type Image struct {
	Values []any
	// Skipped has the ordinals of the columns that it lacks.
	Skipped []int
}

func (i Image) value(c *column) (any, bool) {
	if c.ordinal >= len(i.Values) || slices.Contains(i.Skipped, c.ordinal) {
		return nil, false
	}
	return i.Values[c.ordinal], true
}

// ImageReader reads the row images of one relation, by the columns that its table had when it was made.
type ImageReader struct {
	*Relation
	table   *Table
	index   int
	columns []column
}

// ImageReader looks at a relation's table as it is now.
func (t *Table) ImageReader(ctx context.Context, relation int) (_ *ImageReader, err error) {
	r := &ImageReader{Relation: t.relations[relation], table: t, index: relation}
	if !r.opaque {
		r.columns, err = t.db.mysqlColumns(ctx, r.Name)
	}
	return r, err
}

// Read adds what the change of one row means. An update's second image may have only the columns that changed.
func (r *ImageReader) Read(before, after Image, into *Changes) {
	inserted, deleted := before.Values == nil, after.Values == nil
	changed := func(names []string) bool { return !inserted && !deleted && r.changed(names, before, after) }
	switch {
	case r.opaque && deleted:
		into.Compare = "a row was deleted from a table that cascades to this one, and that this user may not read"
	case r.opaque:
		return
	case r.riskyDelete && deleted, changed(r.risky):
		into.Compare = "a foreign key's action may have changed the key of a record, or brought a row into one"
	}
	own := r.table.relations[0]
	switch {
	case r.opaque:
	case r.Relation == own:
		r.readOwn(before, after, into)
	case r.source == own.source:
		if _, named := r.keyIn(&own.key, firstOf(before, after)); named == lacking {
			r.relate(before, after, !deleted, into)
		}
	case inserted && r.source == nil:
	// The log tells the delete of a system-versioned row as an update.
	case inserted, deleted, r.indexes.versioned, changed(r.watched):
		// A row whose own key changes may have been admitted just before, under a key that no longer finds it.
		r.relate(before, after, r.source != nil && (inserted || changed(r.admitting) || changed(r.key.names())), into)
	}
}

func firstOf(first, second Image) Image {
	if first.Values == nil {
		return second
	}
	return first
}

func (r *ImageReader) changed(names []string, before, after Image) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		at := columnIndex(r.columns, name)
		if at < 0 {
			return true
		}
		old, had := before.value(&r.columns[at])
		now, has := after.value(&r.columns[at])
		return has && (!had || !reflect.DeepEqual(old, now))
	})
}

// readOwn adds the record's key from before the change, and its key from after, or else its row ids.
func (r *ImageReader) readOwn(before, after Image, into *Changes) {
	t := r.table
	for _, images := range [][]Image{{before}, {after, before}} {
		if images[0].Values == nil {
			continue
		}
		key, named := r.keyIn(&t.key, images...)
		if named == lacking && t.row != nil {
			key, named = r.rowIn(images...)
			if named == usable {
				into.Rows = append(into.Rows, key)
				continue
			}
		}
		switch {
		case named == usable:
			into.Keys = append(into.Keys, key)
		case named == undecodable, named == lacking && t.relations[len(t.relations)-1].source != t.own, named == lacking && len(t.relations) == 1:
			into.Compare = "a row event has no key that can be read"
		}
	}
}

// rowIn returns the row id, which may be negative.
func (r *ImageReader) rowIn(images ...Image) (schema.Key, naming) {
	values, named := r.valuesIn([]column{*r.table.row}, images)
	if named != usable {
		return schema.Key{}, named
	}
	return schema.Key{Number: uint64(rowNumber(values[0]))}, usable
}

// relate adds a row under its key from before the change, and under that from after if it may have been admitted.
func (r *ImageReader) relate(before, after Image, admitted bool, into *Changes) {
	add := func(rows *[]Row, images ...Image) {
		switch key, named := r.keyIn(&r.key, images...); {
		case named == lacking, named == undecodable, r.key.columns == nil:
			into.Compare = "a row event has no primary key that can be read"
		case named == usable:
			*rows = append(*rows, Row{r.index, key})
		}
	}
	if before.Values != nil {
		add(&into.Related, before)
	}
	if admitted {
		add(&into.Admitted, after, before)
	}
}

// naming says whether some images name a row.
type naming int

const (
	usable naming = iota
	// unusable values, such as NULL, are no record's.
	unusable
	lacking
	undecodable
)

// keyIn takes each column from the first of some images that has it.
func (r *ImageReader) keyIn(k *keyColumns, images ...Image) (schema.Key, naming) {
	values, named := r.valuesIn(k.columns, images)
	if named != usable {
		return schema.Key{}, named
	}
	key, fault := k.decode(values)
	if fault != "" {
		return key, unusable
	}
	return key, usable
}

func (r *ImageReader) valuesIn(columns []column, images []Image) ([]any, naming) {
	values := make([]any, len(columns))
	for i := range columns {
		at := columnIndex(r.columns, columns[i].name)
		if at < 0 {
			return nil, undecodable
		}
		c, found := &r.columns[at], false
		for n := 0; n < len(images) && !found; n++ {
			values[i], found = images[n].value(c)
		}
		if !found {
			return nil, lacking
		}
		values[i], found = c.fromLog(values[i])
		if !found {
			return nil, undecodable
		}
	}
	return values, usable
}

// fromLog returns a value of a row image as a query would give it, if it can.
func (c *column) fromLog(value any) (_ any, ok bool) {
	var stored []byte
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return nil, true
	case v.CanInt() && c.kind == enumKind:
		// The place 0 is that of the empty text, which stands for a value that is no member.
		return append([]string{""}, c.members...)[min(int(v.Int()), len(c.members))], true
	case v.CanInt() && c.unsigned && c.kind == integerKind:
		// The log may give an unsigned number a sign.
		return uint64(v.Int()) & c.maxInteger, true
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return v.Uint(), true
	case v.CanFloat():
		return int64(v.Float()), true
	case v.Kind() == reflect.String:
		stored = []byte(v.String())
	case v.Kind() == reflect.Slice:
		stored = v.Bytes()
	default:
		return nil, false
	}
	// The log leaves out the padding of a fixed length.
	switch {
	case c.base == "uuid" && len(stored) <= schema.UUIDBytes:
		return schema.FormatUUID(append(stored, make([]byte, schema.UUIDBytes-len(stored))...)), true
	case c.base == "binary":
		return append(stored, make([]byte, max(int(c.maxBytes)-len(stored), 0))...), true
	case c.base == "char":
		stored = bytes.TrimRight(stored, " ")
	}
	return c.toUTF8(stored)
}

func (c *column) toUTF8(stored []byte) (_ []byte, ok bool) {
	switch {
	case c.charset == "" || strings.HasPrefix(c.charset, "utf8"):
		return stored, true
	case strings.HasPrefix(c.charset, "utf") || c.charset == "ucs2":
		return nil, false
	case isASCII(string(stored)):
		return stored, true
	case c.charset == "latin1":
		return []byte(doubleEncode(string(stored))), true
	case c.encoding == nil:
		return nil, false
	}
	text, err := c.encoding.NewDecoder().Bytes(stored)
	return text, err == nil && !bytes.Contains(text, []byte("\ufffd"))
}
