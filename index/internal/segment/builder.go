package segment

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
	"bole/index/internal/textindex"
)

// content is a segment's records, from which all its lists and bitmaps follow.
// The names of its fields, and of a column's, are part of the format on disk.
type content struct {
	Keys []uint64
	// Rows has the id of each record's SQL row.
	Rows []int64
	// Hashes has a digest of each record, to tell whether a row has changed.
	Hashes  []uint64
	Columns []column
}

// Builder gathers records, in any order, into a Segment. Of two with the same
// key the later counts.
type Builder struct {
	collection *schema.Collection
	content
	coders []coder
}

// coder gives each distinct value of a field its code, and folds each once.
type coder struct {
	codes map[string]uint32
	// groups has a number for each code, the same for those that fold alike.
	groups []uint32
	folded map[string]uint32
	// lastRecord has, for each group, the last record that held it, plus one.
	lastRecord []int
	// text takes the place of all these for a text field.
	text textindex.Builder
}

// NewBuilder returns an empty builder.
func NewBuilder(collection *schema.Collection) *Builder {
	b := &Builder{collection: collection, coders: make([]coder, len(collection.Fields))}
	b.Columns = make([]column, len(collection.Fields))
	for i := range b.coders {
		b.coders[i] = coder{codes: map[string]uint32{}, folded: map[string]uint32{}}
	}
	return b
}

// Len returns how many records were added.
func (b *Builder) Len() int { return len(b.Keys) }

// code copies a new value if it is borrowed, so that the row that it was cut from can be freed.
func (b *Builder) code(field int, value string, borrowed bool) uint32 {
	coder, column := &b.coders[field], &b.Columns[field]
	code, known := coder.codes[value]
	if known {
		return code
	}
	if code = uint32(len(column.Values)); borrowed {
		value = strings.Clone(value)
	}
	coder.codes[value] = code
	column.Values = append(column.Values, value)
	return code
}

// repeats reports whether the record being added already has a tag that folds as
// this one does.
func (b *Builder) repeats(field int, code uint32) bool {
	coder := &b.coders[field]
	for _, value := range b.Columns[field].Values[len(coder.groups):] {
		folded := fold.String(value)
		group, known := coder.folded[folded]
		if !known {
			group = uint32(len(coder.lastRecord))
			coder.folded[folded], coder.lastRecord = group, append(coder.lastRecord, 0)
		}
		coder.groups = append(coder.groups, group)
	}
	last := &coder.lastRecord[coder.groups[code]]
	repeated := *last == b.Len()
	*last = b.Len()
	return repeated
}

// Add adds a record with its digest.
func (b *Builder) Add(record schema.Record, hash uint64) {
	b.Keys, b.Rows, b.Hashes = append(b.Keys, record.Key), append(b.Rows, record.Row), append(b.Hashes, hash)
	for i, value := range record.Values {
		field, column := &b.collection.Fields[i], &b.Columns[i]
		if field.Type == schema.Text {
			b.coders[i].text.Add(value)
			continue
		}
		if field.Type != schema.Tags {
			column.Codes = append(column.Codes, b.code(i, value, true))
			continue
		}
		for tag := range strings.SplitSeq(value, field.Separator) {
			if tag == "" {
				continue
			}
			if code := b.code(i, tag, true); !b.repeats(i, code) {
				column.Codes = append(column.Codes, code)
			}
		}
		column.Ends = append(column.Ends, uint32(len(column.Codes)))
	}
}

// AddPart adds the live records of a part.
func (b *Builder) AddPart(part *Part) {
	places := slices.AppendSeq(make([]int, 0, part.Len()), part.space.Places(part.live, 0))
	for _, place := range places {
		b.Keys, b.Rows, b.Hashes = append(b.Keys, part.space.Key(place)), append(b.Rows, part.rows.at(place)), append(b.Hashes, part.hashes[place])
	}
	for i := range b.Columns {
		if text := part.columns[i].Text; text != nil {
			b.coders[i].text.AddIndex(text, places)
			continue
		}
		if values := part.columns[i].distinct(); len(b.Columns[i].Values) == 0 {
			// The first part is the largest, and the others add few values.
			b.coders[i].codes, b.Columns[i].Values = make(map[string]uint32, values+values/4), make([]string, 0, values+values/4)
		}
		copyColumn(&b.Columns[i], &part.columns[i], places, func(value string) uint32 { return b.code(i, value, false) })
	}
}

// Build returns the segment. The builder must not be used again.
func (b *Builder) Build() *Segment {
	places := numbers[int](b.Len())
	slices.SortFunc(places, func(i, j int) int { return cmp.Or(cmp.Compare(b.Keys[i], b.Keys[j]), j-i) })
	places = slices.CompactFunc(places, func(i, j int) bool { return b.Keys[i] == b.Keys[j] })

	n := len(places)
	sorted := content{Keys: make([]uint64, n), Rows: make([]int64, n), Hashes: make([]uint64, n), Columns: make([]column, len(b.Columns))}
	for i, place := range places {
		sorted.Keys[i], sorted.Rows[i], sorted.Hashes[i] = b.Keys[place], b.Rows[place], b.Hashes[place]
	}
	for i := range b.Columns {
		column, field := &sorted.Columns[i], &b.collection.Fields[i]
		if field.Type == schema.Text {
			column.Text = b.coders[i].text.Build(places)
			continue
		}
		column.Values = make([]string, 0, len(b.Columns[i].Values))
		copyColumn(column, &b.Columns[i], places, func(value string) uint32 {
			column.Values = append(column.Values, value)
			return uint32(len(column.Values) - 1)
		})
		if field.Type.Ranged() {
			sortValues(column, field)
		}
	}
	return newSegment(b.collection, sorted)
}
