package segment

import (
	"iter"
	"slices"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/postings"
)

// line is the index of a number or a time. Its column's codes are in the order of
// their values, unknown first, so a range of values is a range of codes.
type line struct {
	field  *schema.Field
	column *column
	// byCode has the postings of each code in turn, and starts where each code's begin.
	byCode []uint64
	starts []uint32
	// known is the first code that is not unknown.
	known int
}

func newLine(s *Segment, field int) *line {
	l := &line{field: &s.collection.Fields[field], column: &s.columns[field]}
	// starts[code+1] moves from the code's start to its end as it is filled.
	counts := codeCounts(l.column)
	l.byCode, l.starts = make([]uint64, s.Size()), make([]uint32, len(counts)+2)
	for code, count := range counts {
		l.starts[code+2] = l.starts[code+1] + uint32(count)
	}
	for place, code := range l.column.Codes {
		l.byCode[l.starts[code+1]] = s.space.Postings[place]
		l.starts[code+1]++
	}
	if len(l.column.Values) > 0 && l.column.Values[0] == "" {
		l.known = 1
	}
	return l
}

// sortValues puts a column's codes in the order that a line needs.
func sortValues(c *column, field *schema.Field) {
	codes := numbers[uint32](len(c.Values))
	slices.SortFunc(codes, func(a, b uint32) int {
		if c.Values[a] == "" || c.Values[b] == "" {
			return len(c.Values[a]) - len(c.Values[b])
		}
		return field.Compare(c.Values[a], c.Values[b])
	})
	values, recoded := make([]string, len(codes)), make([]uint32, len(codes))
	for next, code := range codes {
		values[next], recoded[code] = c.Values[code], uint32(next)
	}
	for i, code := range c.Codes {
		c.Codes[i] = recoded[code]
	}
	c.Values = values
}

func (l *line) holders(code uint32) postings.Set {
	return postings.ListSet(l.byCode[l.starts[code]:l.starts[code+1]])
}

// seek returns the first code whose value is at least value, and the first whose value is more.
func (l *line) seek(value string) (atLeast, above int) {
	at, found := slices.BinarySearchFunc(l.column.Values[l.known:], value, l.field.Compare)
	if at += l.known; found {
		return at, at + 1
	}
	return at, at
}

// plan reports false for an op that does not apply.
func (l *line) plan(node *query.Node) (plan, bool) {
	from, to := l.known, len(l.column.Values)
	switch {
	case node.Op == query.OpNull:
		from, to = 0, l.known
	case node.Text == "":
		return plan{}, false
	case node.Op == query.OpIs:
		from, to = l.seek(node.Text)
	case node.Op == query.OpAtLeast:
		from, _ = l.seek(node.Text)
	case node.Op == query.OpAbove:
		_, from = l.seek(node.Text)
	case node.Op == query.OpBelow:
		to, _ = l.seek(node.Text)
	case node.Op == query.OpAtMost:
		_, to = l.seek(node.Text)
	default:
		return plan{}, false
	}
	switch to - from {
	case 0:
		return plan{}, true
	case 1:
		return leaf(new(l.holders(uint32(from)))), true
	}
	return plan{op: opRange, line: l, code: uint32(from), endCode: uint32(to), size: int(l.starts[to] - l.starts[from])}, true
}

// narrow returns the records of within whose codes are in a plan's range.
func (l *line) narrow(scratch *postings.Scratch, within postings.Set, p *plan) postings.Set {
	if p.size < within.Len() {
		return scratch.And(within, scratch.Unsorted(l.byCode[l.starts[p.code]:l.starts[p.endCode]]))
	}
	return scratch.Between(within, l.column.Codes, p.code, p.endCode)
}

// Bars counts the matches' values of a number or a time, for a histogram of limit
// bars. Each Count is a bar, and has the least value in it.
func (m Matches) Bars(field, limit int) search.Counts {
	l, held := m.part.lines[field], m.codes(field)
	least, greatest := len(l.column.Values), -1
	for code := range held {
		if code >= l.known {
			least, greatest = min(least, code), max(greatest, code)
		}
	}
	if greatest < 0 {
		return search.Counts{}
	}
	edges := search.Edges(l.field, l.column.Values[least], l.column.Values[greatest], limit)
	ends := make([]int, len(edges)-2)
	for i := range ends {
		ends[i], _ = l.seek(edges[i+1])
	}
	counts, leasts := make([]int, len(edges)-1), slices.Repeat([]int{greatest}, len(edges)-1)
	for code, count := range held {
		if code >= l.known {
			bar, _ := slices.BinarySearch(ends, code+1)
			counts[bar], leasts[bar] = counts[bar]+count, min(leasts[bar], code)
		}
	}
	bars := search.Counts{Greatest: l.column.Values[greatest]}
	for bar, count := range counts {
		bars.List = m.part.appendCount(bars.List, field, uint32(leasts[bar]), count)
	}
	return bars
}

// codes yields the matches' codes with counts that add up, by the way that takes fewer steps.
func (m Matches) codes(field int) iter.Seq2[int, int] {
	column := &m.part.columns[field]
	var counts []int
	if len(column.Values) < m.Len() {
		counts = m.counts(field)
	}
	return func(yield func(code, count int) bool) {
		for code, count := range counts {
			if count > 0 && !yield(code, count) {
				return
			}
		}
		if counts != nil {
			return
		}
		for place := range m.part.space.Places(m.set, 0) {
			if !yield(int(column.Codes[place]), 1) {
				return
			}
		}
	}
}
