package segment

import (
	"slices"

	"bole/common/schema"
	"bole/index/internal/segfile"
)

// Builder gathers records, in any order, into a Segment. Of two with the same
// key the later counts.
type Builder struct {
	fieldsBuilder
	dir segfile.Dir
	// numbers has the keys, or else texts.
	numbers []uint64
	texts   []string
	digests []uint64
	rows    []int64
	// links has a link in the upper half, and the index of its record in the lower.
	links  []uint64
	nested []*nestedBuilder
}

// NewBuilder returns an empty builder, which writes its files in dir.
func NewBuilder(collection *schema.Collection, dir segfile.Dir) *Builder {
	b := &Builder{fieldsBuilder: newFieldsBuilder(collection, dir), dir: dir}
	for _, join := range nestedJoins(collection) {
		b.nested = append(b.nested, newNestedBuilder(&b.fieldsBuilder, join, dir))
	}
	return b
}

// Len returns how many records were added.
func (b *Builder) Len() int { return b.count }

func (b *Builder) addKey(key schema.Key, row int64, digest uint64) {
	if b.collection.KeyForms == nil {
		b.numbers = append(roomy(b.numbers), key.Number)
	} else {
		b.texts = append(b.texts, key.Text)
	}
	b.rows, b.digests = append(roomy(b.rows), row), append(roomy(b.digests), digest)
}

// Add adds a record with its digest.
func (b *Builder) Add(record schema.Record, digest uint64) {
	b.addKey(record.Key, record.Row, digest)
	for _, link := range record.Links {
		b.links = append(roomy(b.links), uint64(link)<<32|uint64(b.count))
	}
	b.add(record.Values)
	for _, nested := range b.nested {
		nested.addRows(record.Values)
	}
}

// AddSegment adds the live records of a segment, whose file must stay open until Build returns.
func (b *Builder) AddSegment(from *LiveSegment) {
	docIDs := slices.AppendSeq(make([]int, 0, from.Len()), from.Space.Docs(from.Live, 0))
	for _, docID := range docIDs {
		b.addKey(from.Key(docID), from.rows.At(docID), from.Digests.At(docID))
	}
	if from.links.Len() > 0 {
		b.links = renumberLinks(b.links, from.links.All(), inverse(docIDs, from.Size(), b.count))
	}
	b.addSegment(from.Segment, docIDs)
	for _, nested := range b.nested {
		nested.addRowsOf(from.Nested(nested.join), docIDs)
	}
}
