// Package segment holds the inverted index of a fixed set of records, and finds
// and ranks the records that match a query.
package segment

import (
	"slices"
	"sync"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// Segment is immutable, and safe for concurrent use.
type Segment struct {
	collection *schema.Collection
	space      *postings.Space
	rows       []int64
	hashes     []uint64
	columns    []column
	// counts has, by field, how many records hold each code.
	counts [][]int
	// enums and tags have an entry, by field, for the fields of their type.
	enums []*enum
	tags  []*vocabulary
	lists lists
	// byRow is sortByRow, run on first use. Only a log with minimal row images needs it.
	byRow func() []int32
}

// enum is the index of an enum field.
type enum struct {
	codes map[string]uint32
	// holders has the records of each code.
	holders []postings.Set
	// bits is where postings hold the code, if it was packed; the column always has it.
	bits   postings.Field
	packed bool
	// sorted returns the codes in a sort's order, ascending and descending.
	sorted [2]func() []uint32
}

func newSegment(collection *schema.Collection, c content) *Segment {
	s := &Segment{
		collection: collection, space: postings.NewSpace(c.Keys), rows: c.Rows, hashes: c.Hashes, columns: c.Columns,
		enums: make([]*enum, len(c.Columns)), tags: make([]*vocabulary, len(c.Columns)),
	}
	// Lists copy the postings, so every attribute is packed before the first is made.
	for i, column := range s.columns {
		if collection.Fields[i].Type == schema.Enum {
			s.enums[i] = &enum{codes: make(map[string]uint32, len(column.Values))}
			s.enums[i].bits, s.enums[i].packed = s.space.Pack(column.Codes, len(column.Values))
		}
	}
	for i := range s.columns {
		column := &s.columns[i]
		s.counts = append(s.counts, codeCounts(column))
		if enum := s.enums[i]; enum != nil {
			identity := make([]int32, len(column.Values))
			for code, value := range column.Values {
				enum.codes[value], identity[code] = uint32(code), int32(code)
			}
			enum.holders = s.invert(column, identity, s.counts[i])
			for direction := range enum.sorted {
				enum.sorted[direction] = sync.OnceValue(func() []uint32 { return s.sortCodes(i, direction == 1) })
			}
			continue
		}
		s.tags[i] = newVocabulary(column, s.counts[i])
		s.tags[i].holders = s.invert(column, s.tags[i].tagOf, s.tags[i].counts)
	}
	s.lists.init(s)
	s.byRow = sync.OnceValue(s.sortByRow)
	return s
}

func codeCounts(c *column) []int {
	counts := make([]int, len(c.Values))
	for _, code := range c.Codes {
		counts[code]++
	}
	return counts
}

// invert returns the records of each group of codes, given how many each has.
func (s *Segment) invert(c *column, groupOf []int32, counts []int) []postings.Set {
	all, next := make([]uint64, len(c.Codes)), make([]uint32, len(counts)+1)
	for group, count := range counts {
		next[group+1] = next[group] + uint32(count)
	}
	for place, posting := range s.space.Postings {
		for _, code := range c.of(place) {
			group := groupOf[code]
			all[next[group]] = posting
			next[group]++
		}
	}
	sets := make([]postings.Set, len(counts))
	for group, count := range counts {
		sets[group] = s.space.NewSet(slices.Clip(all[int(next[group])-count : next[group]]))
	}
	return sets
}
