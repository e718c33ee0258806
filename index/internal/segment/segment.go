// Package segment holds the inverted index of a fixed set of records, and finds
// and ranks the records that match a query.
package segment

import (
	"slices"
	"strings"
	"sync"

	"bole/common/schema"
	"bole/index/internal/postings"
)

// Segment is immutable, and safe for concurrent use.
type Segment struct {
	collection *schema.Collection
	space      *postings.Space
	rows       rowIDs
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
	// readyFrom is the size from which a list's counts are kept, which are then small beside it.
	readyFrom int
	// byRow is sortByRow, run on first use. Only a log with minimal row images needs it.
	byRow func() []int32
}

// enum is the index of an enum field.
type enum struct {
	codes map[string]uint32
	// holders has the records of each code.
	holders postings.Inverted
	// bits is where postings hold the code, if it was packed; the column always has it.
	bits   postings.Field
	packed bool
	// byValue returns the codes in the order of their values, in which counts merge quickest.
	byValue func() []uint32
}

func newSegment(collection *schema.Collection, c content) *Segment {
	fields := len(c.Columns)
	s := &Segment{
		collection: collection, space: postings.NewSpace(c.Keys), rows: newRowIDs(c.Rows), hashes: c.Hashes, columns: c.Columns,
		counts: make([][]int, fields), enums: make([]*enum, fields), tags: make([]*vocabulary, fields), lines: make([]*line, fields),
		rankings: make([][2]func() ranking, fields),
	}
	// Lists copy the postings, so every attribute is packed before the first is made.
	for i, column := range s.columns {
		if collection.Fields[i].Type == schema.Enum {
			s.enums[i] = &enum{codes: make(map[string]uint32, len(column.Values))}
			s.readyFrom += 16 * len(column.Values)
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
			v, counts := newVocabulary(column, s.counts[i])
			s.tags[i], v.holders = v, s.invert(column, v.tagOf, counts)
			column.pack()
			continue
		case schema.Enum:
			for code, value := range column.Values {
				s.enums[i].codes[value] = uint32(code)
			}
			s.counts[i] = codeCounts(column)
			s.enums[i].holders = s.invert(column, nil, s.counts[i])
			s.enums[i].byValue = sync.OnceValue(func() []uint32 {
				codes := numbers[uint32](len(column.Values))
				slices.SortFunc(codes, func(a, b uint32) int { return strings.Compare(column.Values[a], column.Values[b]) })
				return codes
			})
		default:
			s.lines[i] = newLine(s, i)
		}
		for direction := range s.rankings[i] {
			s.rankings[i][direction] = sync.OnceValue(func() ranking { return s.rank(i, direction == 1) })
		}
	}
	postings.UseHugePages(s.space.Postings)
	postings.UseHugePages(s.hashes)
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

// invert returns the records of each group of codes, given how many each has. A nil
// groupOf makes each code a group. Few searches read the column after that, so it is shortened.
func (s *Segment) invert(c *column, groupOf []int32, counts []int) postings.Inverted {
	defer c.shorten()
	var groups []uint32
	return s.space.Invert(counts, func(place int) []uint32 {
		from, to := c.span(place)
		if groupOf == nil {
			return c.Codes[from:to]
		}
		groups = groups[:0]
		for _, code := range c.Codes[from:to] {
			groups = append(groups, uint32(groupOf[code]))
		}
		return groups
	})
}

// numbers returns 0 up to, and without, n.
func numbers[T int | int32 | uint32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}
