package segment

import (
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/segfile"
	"bole/index/internal/textindex"
)

// fieldsBuilder gathers the fields of records, or of a join's rows, which it numbers from 0 as they come.
type fieldsBuilder struct {
	collection *schema.Collection
	count      int
	columns    []docvalues.Builder
	coders     []coder
	members    []string
}

// valueCodes gives each distinct value of a field its code. A list shares them with its join's rows, which have the same values.
type valueCodes struct {
	codes  map[string]uint32
	values []string
}

// code copies a new value if it is borrowed, so that the row that it was cut from can be freed.
func (v *valueCodes) code(value string, borrowed bool) uint32 {
	code, known := v.codes[value]
	if known {
		return code
	}
	code = uint32(len(v.values))
	if borrowed {
		value = strings.Clone(value)
	}
	v.codes[value], v.values = code, append(v.values, value)
	return code
}

// coder codes the values of one field, and folds each tag once.
type coder struct {
	*valueCodes
	// groups has a number for each code. It is the same for tags that fold alike.
	groups []uint32
	folded map[string]uint32
	// lastRecord has, for each group, the last record that held it, plus one.
	lastRecord []int
	// text is used by a text field.
	text textindex.Builder
}

func newFieldsBuilder(collection *schema.Collection, dir segfile.Dir) fieldsBuilder {
	b := fieldsBuilder{collection: collection, coders: make([]coder, len(collection.Fields)), columns: make([]docvalues.Builder, len(collection.Fields))}
	for i := range b.coders {
		b.coders[i] = coder{valueCodes: &valueCodes{codes: map[string]uint32{}}, folded: map[string]uint32{}, text: textindex.Builder{Dir: dir}}
	}
	return b
}

// addOnce gives the record that is being added a value, unless it has that already, or a tag that folds alike.
func (b *fieldsBuilder) addOnce(field int, value string) {
	coder, column, code := &b.coders[field], &b.columns[field], b.coders[field].code(value, true)
	for _, value := range coder.values[len(coder.groups):] {
		group := uint32(len(coder.lastRecord))
		if b.collection.Fields[field].Type == schema.Tags {
			folded := fold.String(value)
			if known, found := coder.folded[folded]; found {
				coder.groups = append(coder.groups, known)
				continue
			}
			coder.folded[folded] = group
		}
		coder.groups, coder.lastRecord = append(coder.groups, group), append(coder.lastRecord, 0)
	}
	if last := &coder.lastRecord[coder.groups[code]]; *last != b.count {
		*last, column.Codes = b.count, append(column.Codes, code)
	}
}

// add adds one record. The column of a list has its distinct known members, or else the unknown value.
func (b *fieldsBuilder) add(values []string) {
	b.count++
	for i, value := range values {
		field, column := &b.collection.Fields[i], &b.columns[i]
		column.Codes, column.Ends = roomy(column.Codes), roomy(column.Ends)
		members := b.members[:0]
		for member := range field.Members(value) {
			members = append(members, member)
		}
		b.members = members
		if field.Type == schema.Text {
			b.addText(i, members)
		}
		if field.Type != schema.Tags && !field.List() {
			column.Codes = append(column.Codes, b.coders[i].code(members[0], true))
			continue
		}
		before := len(column.Codes)
		for _, member := range members {
			if field.Type != schema.Tags && member != "" {
				b.addOnce(i, member)
			} else if member != "" {
				b.addTags(i, member)
			}
		}
		if field.Type != schema.Tags && len(column.Codes) == before {
			b.addOnce(i, "")
		}
		column.Ends = append(column.Ends, uint32(len(column.Codes)))
	}
}

func (b *fieldsBuilder) addTags(field int, value string) {
	for tag := range strings.SplitSeq(value, b.collection.Fields[field].Separator) {
		if tag != "" {
			b.addOnce(field, tag)
		}
	}
}

// addText leaves of the members only what goes in the column.
func (b *fieldsBuilder) addText(i int, members []string) {
	field := &b.collection.Fields[i]
	for n, member := range members {
		members[n] = field.Readable(member)
	}
	b.coders[i].text.Add(members...)
	for n, member := range members {
		if !field.Searched() || !schema.IsShort(member) {
			members[n] = ""
		}
	}
}

func (b *fieldsBuilder) addSegment(from *Segment, docIDs []int) {
	b.count += len(docIDs)
	for i := range b.columns {
		field, column := &from.Fields[i], &b.columns[i]
		if field.Text != nil {
			b.coders[i].text.AddIndex(field.Text, docIDs)
		}
		coder := &b.coders[i]
		if len(coder.values) == 0 {
			// The first segment is the largest, and the others add few values.
			room := field.Column.Distinct() * 5 / 4
			coder.codes, coder.values = make(map[string]uint32, room), make([]string, 0, room)
		}
		column.AppendColumn(&field.Column, docIDs, func(value string) uint32 { return coder.code(value, false) })
	}
}

// roomy doubles a large array that is nearly full. Left to append, it would grow by a quarter and be copied five times over.
func roomy[T any](array []T) []T {
	const margin = 64
	if len(array) > margin && cap(array)-len(array) < margin {
		return slices.Grow(array, len(array))
	}
	return array
}
