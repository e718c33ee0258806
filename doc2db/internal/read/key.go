package read

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/doc2db/internal/cell"
)

// mayLackKey reports whether a row's key can be made of its other cells.
func (r *Reader) mayLackKey() bool { return r.coll.ContentKeys || r.coll.KeyColumns != nil }

// WithKeyFields returns a collection that has a field for each column of a key of several, so that a file can give them one by one.
func WithKeyFields(coll *schema.Collection) *schema.Collection {
	with := *coll
	with.Fields = slices.Clone(coll.Fields)
	for _, column := range coll.KeyColumns {
		if strings.EqualFold(column, coll.Key.Name) {
			// A heading of that name is then the column's.
			with.Key.Name = strings.Join(coll.KeyColumns, "+")
		}
		if fieldOf(coll, column) < 0 {
			with.Fields = append(with.Fields, schema.Field{Name: column, Type: schema.Enum, Column: column})
		}
	}
	return &with
}

func fieldOf(coll *schema.Collection, column string) int {
	return slices.IndexFunc(coll.Fields, func(f schema.Field) bool { return strings.EqualFold(f.Column, column) })
}

// mayHoldWholeKey reports whether a field is a key's column called id. An export has the whole key under that heading, as an array.
func mayHoldWholeKey(coll *schema.Collection, field int) bool {
	isID := func(column string) bool { return strings.EqualFold(column, "id") }
	return isID(coll.Fields[field].Column) && slices.ContainsFunc(coll.KeyColumns, isID)
}

// keyOfCells returns the text of a key of several columns, each of which is a field.
func keyOfCells(coll *schema.Collection, values []string) (string, error) {
	parts := make([]string, len(coll.KeyColumns))
	for i, column := range coll.KeyColumns {
		at := fieldOf(coll, column)
		if at < 0 {
			continue
		}
		parts[i] = schema.Trim(values[at])
		if mayHoldWholeKey(coll, at) && strings.HasPrefix(parts[i], "[") {
			if key, err := coll.ParseKey(parts[i]); err == nil {
				values[at] = coll.KeyForms.Split(key)[i]
				return coll.KeyText(key), nil
			}
		}
	}
	if i := slices.Index(parts, ""); i >= 0 {
		return "", fmt.Errorf("%s is empty, and is a part of the key", coll.KeyColumns[i])
	}
	key, err := coll.ParseKeyParts(parts)
	return coll.KeyText(key), err
}

func (r *Reader) keyText(written string) (string, error) {
	if r.coll.KeyForms != nil {
		return schema.Trim(written), nil
	}
	text, err := cell.Key(written)
	if err != nil {
		return "", fmt.Errorf("%s %q %w", r.coll.Key.Name, text, err)
	}
	return text, nil
}

// hashedValues returns what a content key is made of: each cell as its field alone parses it,
// with no help from its column or its format. So a key does not change with how well a cell is
// understood. Only a cell that the field refuses counts as what it was taken to mean.
func hashedValues(coll *schema.Collection, written []string, stored map[int]string, meant []string) []string {
	for i, text := range written {
		if number, ok := stored[i]; ok {
			text = number
		}
		value, err := coll.Fields[i].Parse(text)
		if err != nil {
			value = meant[i]
		}
		written[i] = value
	}
	return written
}

// contentKey is the first 63 bits of the SHA-256 of the known values, each with
// its column's name, in sorted order. So the order of fields, and a field that
// a file lacks, change nothing. Tables hold these keys: the recipe must never change.
func contentKey(coll *schema.Collection, values []string) uint64 {
	var parts []string
	for i, value := range values {
		if value != "" {
			parts = append(parts, strings.ToLower(coll.Fields[i].Column)+"\x00"+value+"\x00")
		}
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	return binary.BigEndian.Uint64(sum[:]) >> 1
}

// isKey tells a record's cell from a heading or a remark. Those could be keys of text too, but seldom are one word with a digit.
func (r *Reader) isKey(written string) bool {
	if r.coll.KeyForms != nil && (!strings.ContainsAny(written, "0123456789") || len(strings.Fields(written)) != 1) {
		return false
	}
	text, err := r.keyText(written)
	if err == nil {
		_, err = r.coll.ParseKey(text)
	}
	return err == nil
}
