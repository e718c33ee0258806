package segment

import (
	"slices"
	"strings"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/segfile"
	"bole/index/internal/textindex"
)

// Builder gathers records, in any order, into a Segment. Of two with the same
// key the later counts.
type Builder struct {
	collection    *schema.Collection
	dir           segfile.Dir
	keys, digests []uint64
	rows          []int64
	columns       []docvalues.Builder
	coders        []coder
}

// coder gives each distinct value of a field its code, and folds each once.
type coder struct {
	codes map[string]uint32
	// groups has a number for each code, the same for those that fold alike.
	groups []uint32
	folded map[string]uint32
	// lastRecord has, for each group, the last record that held it, plus one.
	lastRecord []int
	// text is used by a text field.
	text textindex.Builder
}

// NewBuilder returns an empty builder, which writes its files in dir.
func NewBuilder(collection *schema.Collection, dir segfile.Dir) *Builder {
	b := &Builder{collection: collection, dir: dir, coders: make([]coder, len(collection.Fields))}
	b.columns = make([]docvalues.Builder, len(collection.Fields))
	for i := range b.coders {
		b.coders[i] = coder{codes: map[string]uint32{}, folded: map[string]uint32{}, text: textindex.Builder{Dir: dir}}
	}
	return b
}

// Len returns how many records were added.
func (b *Builder) Len() int { return len(b.keys) }

// code copies a new value if it is borrowed, so that the row that it was cut from can be freed.
func (b *Builder) code(field int, value string, borrowed bool) uint32 {
	coder, column := &b.coders[field], &b.columns[field]
	code, known := coder.codes[value]
	if known {
		return code
	}
	code = uint32(len(column.Values))
	if borrowed {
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
	for _, value := range b.columns[field].Values[len(coder.groups):] {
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
func (b *Builder) Add(record schema.Record, digest uint64) {
	b.keys, b.rows, b.digests = append(b.keys, record.Key), append(b.rows, record.Row), append(b.digests, digest)
	for i, value := range record.Values {
		field, column := &b.collection.Fields[i], &b.columns[i]
		if field.Type == schema.Text {
			value = field.Readable(value)
			b.coders[i].text.Add(value)
			if !field.Searched() || !isShort(value) {
				value = ""
			}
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

// maxShort is the most characters in a text that could be a title or a name, and so is suggested.
const maxShort = 32

func isShort(text string) bool {
	return len(text) <= utf8.UTFMax*maxShort && utf8.RuneCountInString(text) <= maxShort && !strings.ContainsAny(text, "\n\r。")
}

// AddSegment adds the live records of a segment, whose file must stay open until Build returns.
func (b *Builder) AddSegment(from *LiveSegment) {
	docIDs := slices.AppendSeq(make([]int, 0, from.Len()), from.Space.Docs(from.Live, 0))
	for _, docID := range docIDs {
		b.keys, b.rows, b.digests = append(b.keys, from.Space.Key(docID)), append(b.rows, from.rows.At(docID)), append(b.digests, from.Digests.At(docID))
	}
	for i := range b.columns {
		field, column := &from.Fields[i], &b.columns[i]
		if field.Text != nil {
			b.coders[i].text.AddIndex(field.Text, docIDs)
		}
		if len(column.Values) == 0 {
			// The first segment is the largest, and the others add few values.
			room := field.Column.Distinct() * 5 / 4
			b.coders[i].codes, column.Values = make(map[string]uint32, room), make([]string, 0, room)
		}
		column.AppendColumn(&field.Column, docIDs, func(value string) uint32 { return b.code(i, value, false) })
	}
}
