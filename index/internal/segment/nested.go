package segment

import (
	"strings"
	"sync"

	"bole/common/schema"
	"bole/index/internal/postings"
	"bole/index/internal/segfile"
)

// Nested indexes the rows of a join that gives lists, each as if it were a record, for the conditions that
// one row must meet. They are in the order of their records. It lies in the same file, and has no keys.
type Nested struct {
	*Segment
	// ends has where the rows of each record end.
	ends func() []uint32
}

const endsSection = "ends"

// nestedPrefix begins the names of its sections.
func nestedPrefix(join string) string { return "nested/" + join + "/" }

// nestedJoins returns the names of the joins whose rows some field lists.
func nestedJoins(collection *schema.Collection) (joins []string) {
	for _, j := range collection.Joins {
		if rows, _ := collection.RowsOf(j.Name); j.Rows == j.Name && rows.Fields != nil {
			joins = append(joins, j.Name)
		}
	}
	return joins
}

// nestedShare is how much less a Nested caches than a segment of as many records.
const nestedShare = 8

func (s *Segment) openNested() {
	s.nested = map[string]func() *Nested{}
	for _, join := range nestedJoins(s.Collection) {
		s.nested[join] = sync.OnceValue(func() *Nested {
			rows, _ := s.Collection.RowsOf(join)
			nested := &Nested{openFields(s.File, nestedPrefix(join), rows), segfile.Deferred[uint32](s.File, nestedPrefix(join)+endsSection)}
			nested.cache.budget /= nestedShare
			return nested
		})
	}
}

// Nested returns the rows of a join, or nil if no field lists them.
func (s *Segment) Nested(join string) *Nested {
	if open := s.nested[join]; open != nil {
		return open()
	}
	return nil
}

// Records returns those of a space that have any of some rows.
func (n *Nested) Records(space *postings.DocSpace, rows postings.Set) postings.Set {
	var list []uint64
	ends, docID, end := n.ends(), -1, 0
	for row := range n.Space.Docs(rows, 0) {
		if row >= end {
			for end <= row {
				docID++
				end = int(ends[docID])
			}
			list = append(list, space.Postings[docID])
		}
	}
	return space.NewSet(list)
}

type nestedBuilder struct {
	fieldsBuilder
	join string
	// lists has the index of each field among the record's.
	lists []int
	// ends is by the index at which a record was added.
	ends      []uint32
	row, rest []string
}

func newNestedBuilder(records *fieldsBuilder, join string, dir segfile.Dir) *nestedBuilder {
	rows, lists := records.collection.RowsOf(join)
	b := &nestedBuilder{fieldsBuilder: newFieldsBuilder(rows, dir), join: join, lists: lists, row: make([]string, len(lists)), rest: make([]string, len(lists))}
	for n, i := range lists {
		b.coders[n].valueCodes = records.coders[i].valueCodes
	}
	return b
}

// addRows takes the values of a record, whose lists line up.
func (b *nestedBuilder) addRows(values []string) {
	for n, i := range b.lists {
		b.rest[n] = values[i]
	}
	for b.rest[0] != "" {
		for n := range b.row {
			b.row[n], b.rest[n], _ = strings.Cut(b.rest[n], schema.MemberEnd)
		}
		b.add(b.row)
	}
	b.ends = append(b.ends, uint32(b.count))
}

// selectRows returns the rows of some records, and appends where each one's end, counted from first.
func selectRows(ends []uint32, records []int, first int, selectedEnds []uint32) (rows []int, _ []uint32) {
	for _, record := range records {
		start := uint32(0)
		if record > 0 {
			start = ends[record-1]
		}
		for row := start; row < ends[record]; row++ {
			rows = append(rows, int(row))
		}
		selectedEnds = append(selectedEnds, uint32(first+len(rows)))
	}
	return rows, selectedEnds
}

func (b *nestedBuilder) addRowsOf(from *Nested, docIDs []int) {
	var rows []int
	rows, b.ends = selectRows(from.ends(), docIDs, b.count, b.ends)
	b.addSegment(from.Segment, rows)
}

// writeRows takes the records in the order of their docIDs.
func (b *nestedBuilder) writeRows(w *segfile.Writer, records []int) error {
	rows, ends := selectRows(b.ends, records, 0, nil)
	segfile.Put(w, nestedPrefix(b.join)+endsSection, ends)
	return b.write(w, nestedPrefix(b.join), postings.NewDocSpace(numbers[uint64](len(rows))), rows)
}
