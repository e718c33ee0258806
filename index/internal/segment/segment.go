// Package segment puts the index of a fixed set of records together in one file, and
// looks up the postings of a term. Package exec searches it.
//
// A segment is read as it lies in its file. So its methods can panic on damage, and belong
// inside segfile.Guard; and a string or slice that they return must be copied to be kept.
package segment

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/postings"
	"bole/index/internal/segfile"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
	"bole/index/internal/textindex"
)

// Segment is immutable, and safe for concurrent use.
type Segment struct {
	Collection *schema.Collection
	File       *segfile.File
	Space      *postings.DocSpace
	// Digests has a hash of each stored record, to tell whether a row has changed.
	Digests segfile.Lazy[uint64]
	// Fields is parallel to the collection's.
	Fields []Field
	// Searched has the indexes of the fields that typed words are looked for in, and Texts those of them that are texts.
	Searched, Texts []int

	rows   docvalues.RowIDs
	keys   docvalues.Column
	links  segfile.Lazy[uint64]
	nested map[string]func() *Nested
	cache  *postingCache
	// byRow is sortByRow, run on first use. Only a log with minimal row images needs it.
	byRow func() []int32
}

// Field is the index of one field. Of Enum, Tags, Numeric and Text, the one for its type is set.
type Field struct {
	// Column has its codes in the order of their values. That of a text has only the short ones.
	Column docvalues.Column
	// Counts returns how many records hold each code. It is not set for a number or a time.
	Counts func() []int
	// Dict has the column's folded values. It is set for tags, and for an enum or a text that is searched.
	Dict *termdict.Dict
	// Groups is set for an enum or tags, as a facet groups them. TermGroups goes by the terms of Dict.
	Groups, TermGroups func() Groups
	Enum               *Enum
	Tags               *Tags
	Numeric            *docvalues.NumericIndex
	Text               *textindex.Index
	// SortOrders has the ascending and the descending order, each made on first use.
	SortOrders [2]func() *docvalues.SortOrder
}

// Groups has a field's codes in the order of their shardapi.GroupHash, and those hashes.
type Groups struct {
	Codes  []uint32
	Hashes []uint64
}

// Enum is the index of an enum field.
type Enum struct {
	Postings postings.Inverted
	// Bits is where a posting holds the code, if Packed. The column always has it.
	Bits   postings.Field
	Packed bool
}

// A field's sections are named by its index in the collection and one of these.
const (
	digestsSection     = "digests"
	countsSection      = "/counts"
	bitsSection        = "/bits"
	groupCodesSection  = "/group-codes"
	groupHashesSection = "/group-hashes"
	termsName          = "/terms"
)

// Open returns the segment that a Builder of the same collection wrote. It reads little of the file.
func Open(file *segfile.File, collection *schema.Collection) (s *Segment, _ error) {
	err := segfile.Recover(nil, func() error {
		s = openFields(file, "", collection)
		s.Digests, s.rows, s.byRow = segfile.LazyArray[uint64](file, digestsSection), docvalues.OpenRowIDs(file), sync.OnceValue(s.sortByRow)
		if collection.KeyForms != nil {
			s.keys = docvalues.OpenColumn(file, keysName)
		}
		if file.Has(linksSection) {
			s.links = segfile.LazyArray[uint64](file, linksSection)
		}
		s.openNested()
		return nil
	})
	return s, err
}

// openFields returns what fieldsBuilder.write wrote.
func openFields(file *segfile.File, prefix string, collection *schema.Collection) *Segment {
	s := &Segment{Collection: collection, File: file, Space: postings.OpenDocSpace(file, prefix), Fields: make([]Field, len(collection.Fields)), cache: new(postingCache)}
	for i := range s.Fields {
		s.openField(i, prefix+strconv.Itoa(i))
		if s.Fields[i].Enum != nil && prefix == "" {
			s.Fields[i].Groups = s.openGroups(strconv.Itoa(i))
		}
	}
	s.cache.budget = s.cacheBudget()
	return s
}

func (s *Segment) openField(i int, name string) {
	field, declared := &s.Fields[i], &s.Collection.Fields[i]
	field.Column = docvalues.OpenColumn(s.File, name)
	for direction := range field.SortOrders {
		step := shardapi.Step{Field: declared, Descending: direction == 1}
		field.SortOrders[direction] = sync.OnceValue(func() *docvalues.SortOrder {
			switch {
			case len(declared.Order) > 0:
				return field.Column.CustomOrder(step.Compare)
			case declared.Type == schema.Enum:
				return field.Column.StoredOrder(s.File, name, step.Descending)
			}
			return field.Column.NaturalOrder(step.Descending)
		})
	}
	if declared.Type.Ranged() {
		field.Numeric = docvalues.OpenNumericIndex(s.File, name, declared, &field.Column)
		return
	}
	field.Counts = segfile.Deferred[int](s.File, name+countsSection)
	if hasDict(declared) {
		field.Dict, field.TermGroups = termdict.Open(s.File, name), s.openGroups(name+termsName)
	}
	if declared.Searched() {
		s.Searched = append(s.Searched, i)
	}
	switch declared.Type {
	case schema.Text:
		field.Text = textindex.Open(s.File, name)
		if declared.Searched() {
			s.Texts = append(s.Texts, i)
		}
		return
	case schema.Tags:
		field.Tags, field.Groups = &Tags{Postings: s.Space.OpenInverted(s.File, name)}, field.TermGroups
		return
	}
	field.Enum = &Enum{Postings: s.Space.OpenInverted(s.File, name)}
	if bits := segfile.Array[uint64](s.File, name+bitsSection); len(bits) > 0 {
		field.Enum.Bits, field.Enum.Packed = postings.Field{Shift: uint(bits[0]), Mask: bits[1]}, true
	}
}

func hasDict(field *schema.Field) bool { return field.Type == schema.Tags || field.Searched() }

func (s *Segment) openGroups(name string) func() Groups {
	codes, hashes := segfile.Deferred[uint32](s.File, name+groupCodesSection), segfile.Deferred[uint64](s.File, name+groupHashesSection)
	return func() Groups { return Groups{codes(), hashes()} }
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
	isHidden := func(field int) bool { return slices.Contains(hidden, field) }
	view.Searched, view.Texts = slices.DeleteFunc(slices.Clone(s.Searched), isHidden), slices.DeleteFunc(slices.Clone(s.Texts), isHidden)
	for _, field := range hidden {
		collection.Fields[field].Name, view.Fields[field] = "", Field{}
	}
	return &view
}

// Code returns that of an enum's value, if a record has it.
func (f *Field) Code(value string) (code uint32, found bool) {
	at, found := f.Column.Search(value, strings.Compare)
	return uint32(at), found
}

// Postings returns the records of one code of an enum, a number or a time.
func (f *Field) Postings(code uint32) postings.Set {
	if f.Numeric != nil {
		return f.Numeric.Postings(code)
	}
	return f.Enum.Postings.Set(int32(code))
}

// numbers returns 0 up to, and without, n.
func numbers[T int | int32 | uint64](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}
