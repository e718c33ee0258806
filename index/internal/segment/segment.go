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
	// Texts has the indexes of the text fields.
	Texts []int

	rows  docvalues.RowIDs
	cache *postingCache
	// byRow is sortByRow, run on first use. Only a log with minimal row images needs it.
	byRow func() []int32
}

// Field is the index of one field. Of Enum, Tags, Numeric and Text, the one for its type is set.
type Field struct {
	// Column is empty for a text. Its codes are in the order of their values.
	Column docvalues.Column
	// Counts returns how many records hold each code. It and Groups are set for an enum or tags.
	Counts  func() []int
	Groups  func() Groups
	Enum    *Enum
	Tags    *Tags
	Numeric *docvalues.NumericIndex
	Text    *textindex.Index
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
)

// Open returns the segment that a Builder of the same collection wrote. It reads little of the file.
func Open(file *segfile.File, collection *schema.Collection) (s *Segment, _ error) {
	err := segfile.Recover(nil, func() error {
		s = &Segment{
			Collection: collection, File: file, Space: postings.OpenDocSpace(file), Digests: segfile.LazyArray[uint64](file, digestsSection),
			Fields: make([]Field, len(collection.Fields)), rows: docvalues.OpenRowIDs(file), cache: new(postingCache),
		}
		for i := range s.Fields {
			s.openField(i)
		}
		s.cache.budget = s.cacheBudget()
		s.byRow = sync.OnceValue(s.sortByRow)
		return nil
	})
	return s, err
}

func (s *Segment) openField(i int) {
	field, declared, name := &s.Fields[i], &s.Collection.Fields[i], strconv.Itoa(i)
	if declared.Type == schema.Text {
		s.Texts, field.Text = append(s.Texts, i), textindex.Open(s.File, name)
		return
	}
	field.Column = docvalues.OpenColumn(s.File, name)
	for direction := range field.SortOrders {
		step := shardapi.Step{Field: declared, Descending: direction == 1}
		field.SortOrders[direction] = sync.OnceValue(func() *docvalues.SortOrder {
			if len(declared.Order) > 0 {
				return field.Column.CustomOrder(step.Compare)
			}
			return field.Column.NaturalOrder(step.Descending)
		})
	}
	if declared.Type.Ranged() {
		field.Numeric = docvalues.OpenNumericIndex(s.File, name, declared, &field.Column)
		return
	}
	codes, hashes := segfile.Deferred[uint32](s.File, name+groupCodesSection), segfile.Deferred[uint64](s.File, name+groupHashesSection)
	field.Counts, field.Groups = segfile.Deferred[int](s.File, name+countsSection), func() Groups { return Groups{codes(), hashes()} }
	if declared.Type == schema.Tags {
		field.Tags = &Tags{Dict: termdict.Open(s.File, name), Postings: s.Space.OpenInverted(s.File, name)}
		return
	}
	field.Enum = &Enum{Postings: s.Space.OpenInverted(s.File, name)}
	if bits := segfile.Array[uint64](s.File, name+bitsSection); len(bits) > 0 {
		field.Enum.Bits, field.Enum.Packed = postings.Field{Shift: uint(bits[0]), Mask: bits[1]}, true
	}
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
func numbers[T int | int32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}
