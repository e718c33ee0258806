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
	// counts has, for each enum and tags field, how many records hold each code.
	counts [][]int
	// enums, tags and lines have an entry, by field, for the fields of their type.
	enums []*enum
	tags  []*vocabulary
	lines []*line
	// texts has the indexes of the text fields.
	texts []int
	// rankings has, by field, its codes in a sort's order, ascending and descending.
	rankings [][2]func() ranking
	lists    *lists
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
}

func newSegment(collection *schema.Collection, c content) *Segment {
	fields := len(c.Columns)
	s := &Segment{
		collection: collection, space: postings.NewSpace(c.Keys), rows: c.Rows, hashes: c.Hashes, columns: c.Columns,
		counts: make([][]int, fields), enums: make([]*enum, fields), tags: make([]*vocabulary, fields), lines: make([]*line, fields),
		rankings: make([][2]func() ranking, fields),
	}
	// Lists copy the postings, so every attribute is packed before the first is made.
	for i, column := range s.columns {
		if collection.Fields[i].Type == schema.Enum {
			s.enums[i] = &enum{codes: make(map[string]uint32, len(column.Values))}
			s.enums[i].bits, s.enums[i].packed = s.space.Pack(column.Codes, len(column.Values))
		}
	}
	for i := range s.columns {
		switch column := &s.columns[i]; collection.Fields[i].Type {
		case schema.Text:
			s.texts = append(s.texts, i)
			continue
		case schema.Tags:
			s.counts[i] = codeCounts(column)
			s.tags[i] = newVocabulary(column, s.counts[i])
			for id, set := range s.invert(column, s.tags[i].tagOf, s.tags[i].counts) {
				s.tags[i].holders[id] = list{Set: set, tag: id}
			}
			continue
		case schema.Enum:
			for code, value := range column.Values {
				s.enums[i].codes[value] = uint32(code)
			}
			s.counts[i] = codeCounts(column)
			s.enums[i].holders = s.invert(column, nil, s.counts[i])
		default:
			s.lines[i] = newLine(s, i)
		}
		for direction := range s.rankings[i] {
			s.rankings[i][direction] = sync.OnceValue(func() ranking { return s.rank(i, direction == 1) })
		}
	}
	s.lists = new(lists)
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

// group returns the postings of each group of codes in turn, given how many each
// has, and where each group's start. A nil groupOf makes each code a group.
func (s *Segment) group(c *column, groupOf []int32, counts []int) (all []uint64, starts []uint32) {
	// starts[group+1] moves from the group's start to its end as it is filled.
	all, starts = make([]uint64, len(c.Codes)), make([]uint32, len(counts)+2)
	for group, count := range counts {
		starts[group+2] = starts[group+1] + uint32(count)
	}
	for place, posting := range s.space.Postings {
		for _, group := range c.of(place) {
			if groupOf != nil {
				group = uint32(groupOf[group])
			}
			all[starts[group+1]] = posting
			starts[group+1]++
		}
	}
	return all, starts[:len(counts)+1]
}

// invert is group with a set for each.
func (s *Segment) invert(c *column, groupOf []int32, counts []int) []postings.Set {
	all, starts := s.group(c, groupOf, counts)
	sets := make([]postings.Set, len(counts))
	for group := range sets {
		sets[group] = s.space.NewSet(slices.Clip(all[starts[group]:starts[group+1]]))
	}
	return sets
}

// numbers returns 0 up to, and without, n.
func numbers[T int | int32 | uint32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}
