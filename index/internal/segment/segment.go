// Package segment puts the index of a fixed set of records together from its parts,
// and looks up the postings of a term. Package exec searches it.
package segment

import (
	"slices"
	"strings"
	"sync"

	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/postings"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
	"bole/index/internal/textindex"
)

// Segment is immutable, and safe for concurrent use.
type Segment struct {
	Collection *schema.Collection
	Space      *postings.DocSpace
	// Digests has a hash of each stored record, to tell whether a row has changed.
	Digests []uint64
	// Fields is parallel to the collection's.
	Fields []Field
	// Texts has the indexes of the text fields.
	Texts []int

	rows  docvalues.RowIDs
	cache *postingCache
	// byRow is sortByRow, run on first use. Only a log with minimal row images needs it.
	byRow func() []int32
}

// Field is the index of one field. Of Enum, Tags, Numeric and Text, the one for its type is set.
type Field struct {
	// Column is empty for a text.
	Column docvalues.Column
	// Counts has, for an enum or tags, how many records hold each code.
	Counts  []int
	Enum    *Enum
	Tags    *Tags
	Numeric *docvalues.NumericIndex
	Text    *textindex.Index
	// SortOrders has the ascending and the descending order, each built on first use.
	SortOrders [2]func() docvalues.SortOrder
}

// Enum is the index of an enum field.
type Enum struct {
	Codes    map[string]uint32
	Postings postings.Inverted
	// Bits is where a posting holds the code, if Packed. The column always has it.
	Bits   postings.Field
	Packed bool
	// ByValue returns the codes in the order of their values, in which counts merge quickest.
	ByValue func() []uint32
}

// Tags is the inverted index of a tags field.
type Tags struct {
	Dict     *termdict.Dict
	Postings postings.Inverted
	// byTerm maps each folded tag but the rarest to its *List.
	byTerm sync.Map
}

func newSegment(collection *schema.Collection, c content) *Segment {
	s := &Segment{
		Collection: collection, Space: postings.NewDocSpace(c.Keys), Digests: c.Hashes, Fields: make([]Field, len(c.Columns)),
		rows: docvalues.NewRowIDs(c.Rows), cache: new(postingCache),
	}
	// Lists copy the postings, so every attribute is packed before the first is made.
	for i, column := range c.Columns {
		field := &s.Fields[i]
		field.Column, field.Text = docvalues.Column{Values: column.Values, Codes: column.Codes, Ends: column.Ends}, column.Text
		if collection.Fields[i].Type == schema.Enum {
			field.Enum = &Enum{Codes: make(map[string]uint32, len(column.Values))}
			field.Enum.Bits, field.Enum.Packed = s.Space.Pack(column.Codes, len(column.Values))
		}
	}
	clear(c.Columns)
	for i := range s.Fields {
		s.index(i)
	}
	s.cache.budget = s.cacheBudget()
	s.byRow = sync.OnceValue(s.sortByRow)
	return s
}

// index derives a field's inverted index from its column.
func (s *Segment) index(i int) {
	field, column := &s.Fields[i], &s.Fields[i].Column
	switch s.Collection.Fields[i].Type {
	case schema.Text:
		s.Texts = append(s.Texts, i)
		return
	case schema.Tags:
		field.Counts = column.Counts()
		dict, docFreqs := termdict.Build(column.Values, field.Counts)
		field.Tags = &Tags{Dict: dict, Postings: s.invert(column, dict.TermOf(), docFreqs)}
		column.Pack()
		if s.Size() >= shortLivedSize {
			field.Tags.warm()
		}
		return
	case schema.Enum:
		for code, value := range column.Values {
			field.Enum.Codes[value] = uint32(code)
		}
		field.Counts = column.Counts()
		field.Enum.Postings = s.invert(column, nil, field.Counts)
		field.Enum.ByValue = sync.OnceValue(func() []uint32 { return column.SortedCodes(strings.Compare) })
	default:
		field.Numeric = docvalues.NewNumericIndex(s.Space, &s.Collection.Fields[i], column)
	}
	for direction := range field.SortOrders {
		step := shardapi.Step{Field: &s.Collection.Fields[i], Descending: direction == 1}
		field.SortOrders[direction] = sync.OnceValue(func() docvalues.SortOrder { return column.SortOrder(step.Compare) })
	}
}

// invert returns the postings of each term, given its document frequency. A nil termOf
// makes each code a term. Few searches read the column after that, so it is shortened.
func (s *Segment) invert(c *docvalues.Column, termOf []int32, docFreqs []int) postings.Inverted {
	defer c.Shorten()
	var terms []uint32
	return s.Space.Invert(docFreqs, func(docID int) []uint32 {
		from, to := c.Span(docID)
		if termOf == nil {
			return c.Codes[from:to]
		}
		terms = terms[:0]
		for _, code := range c.Codes[from:to] {
			terms = append(terms, uint32(termOf[code]))
		}
		return terms
	})
}

// Size returns the number of records that the segment was built with.
func (s *Segment) Size() int { return s.Space.Len() }

// Hiding returns the segment with some fields neither searched nor found by name.
// The others keep their indexes.
func (s *Segment) Hiding(hidden []int) *Segment {
	if len(hidden) == 0 {
		return s
	}
	view, collection := *s, *s.Collection
	view.Collection, collection.Fields, view.Fields = &collection, slices.Clone(collection.Fields), slices.Clone(s.Fields)
	view.Texts = slices.DeleteFunc(slices.Clone(s.Texts), func(field int) bool { return slices.Contains(hidden, field) })
	for _, field := range hidden {
		collection.Fields[field].Name, view.Fields[field] = "", Field{}
	}
	return &view
}

// Postings returns the records of one code of an enum, a number or a time.
func (f *Field) Postings(code uint32) postings.Set {
	if f.Numeric != nil {
		return f.Numeric.Postings(code)
	}
	return f.Enum.Postings.Set(int32(code))
}

// numbers returns 0 up to, and without, n.
func numbers[T int | int32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}
