package read

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bole/common/schema"
)

var (
	// totalLabel and remarkLabel match the first cell of a row, as ExactHeading gives it.
	totalLabel  = regexp.MustCompile(`^((合|总|小|共|累) ?计|总 ?和|总 ?数|(sub|grand )?totals?|sum) ?:?( ?\(.*\))?$`)
	remarkLabel = regexp.MustCompile(`^((备 ?注|附?注|注意(事项)?|(填[表写报])?说 ?明|(数据|资料)?来源|[填制]表(人|日期|时间)?|审核人?|负责人|联系(人|电话)|导出(时间|日期)|` +
		`notes?|sources?|remarks?) ?\d? ?:|[*※]|注 ?\d|(合|总|共)计? ?:? ?\d|(generated|exported|printed) (on|at|by)\b|\(?\d+ (rows?|records?)\b)`)
)

// minSummed is how many rows must stand above one that is known as their sum only by its figures.
const minSummed = 3

// margins recognises totals and footnotes among the records, from the records read so far.
type margins struct {
	rows int
	sums []float64
	last row
	// ended is set from a row of totals or a footnote to the next record.
	ended bool
}

func (m *margins) add(r row) {
	m.rows, m.last, m.ended = m.rows+1, r, false
	for column, cell := range r.cells {
		if column == len(m.sums) {
			m.sums = append(m.sums, 0)
		}
		if number, ok := summand(cell); ok {
			m.sums[column] += number
		}
	}
}

func summand(cell string) (float64, bool) {
	// Fast path: parsing a cell that is no number would allocate an error.
	if cell == "" || strings.Trim(cell, "0123456789.,-") != "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
	return number, err == nil
}

// areSums reports whether each filled cell from a column on is the sum of those above it.
func (m *margins) areSums(r row, from int) bool {
	for column := from; column < min(len(r.cells), len(m.sums)); column++ {
		number, ok := summand(r.cells[column])
		if filled(r.cells[column]) && (!ok || number == 0 || math.Abs(number-m.sums[column]) > 0.01) {
			return false
		}
	}
	return m.rows > 0 && len(r.cells) <= len(m.sums)
}

// margin says what a row without a key is, if it is within the table but no record.
func (g *grid) margin(r row) string {
	h := g.header
	if h == nil || g.layout.width < 2 {
		return ""
	}
	same := func(other row) bool { return slices.Equal(r.cells, other.cells) }
	inHeader := slices.ContainsFunc(h.rows, func(own row) bool { return own.line == g.start })
	switch {
	case inHeader && slices.ContainsFunc(h.units, same):
		return "a row of units or of remarks on the columns"
	case inHeader && len(h.rows) > 1 && h.isPart(r) && g.asHeader(r) == nil:
		return "a part of the header"
	case inHeader && slices.ContainsFunc(h.titles, same):
		return "a title"
	case g.isTotal(r):
		g.margins.ended = true
		return "a row of totals"
	case g.isRemark(r):
		g.margins.ended = true
		return "a remark"
	}
	return ""
}

// isTotal knows the row by its label, or else by its figures. A full row that starts with Total may be a company's.
func (g *grid) isTotal(r row) bool {
	from, to, count := r.span()
	// A cell that is merged over a group's rows also stands before their subtotal.
	for from < min(len(r.merged), to-1) && (!filled(r.cells[from]) || r.cells[from] == g.margins.last.cell(from) && !totalLabel.MatchString(r.cells[from])) {
		from++
	}
	first := r.cells[from]
	if _, isNumber := summand(first); isNumber {
		left := slices.IndexFunc(g.names, filled)
		return from > left && !filled(r.cell(left)) && 2*count <= g.layout.width && g.margins.rows >= minSummed && g.margins.areSums(r, from)
	}
	isText := func(cell string) bool {
		return filled(cell) && !isAmount(cell) && strings.Trim(cell, "-—/ 人名元") != ""
	}
	if len(first) > proseChars || count == 1 && !hasHan(first) || slices.ContainsFunc(r.cells[from+1:], isText) {
		return false
	}
	label := ExactHeading(first)
	return totalLabel.MatchString(label) &&
		(count < g.layout.width || hasHan(label) || from == g.layout.key || g.margins.areSums(r, from+1))
}

// isRemark knows a footnote, a signature or the banner of a section.
func (g *grid) isRemark(r row) bool {
	from, _, count := r.span()
	if 2*count > g.layout.width || from > max(0, slices.IndexFunc(g.names, filled)) {
		return false
	}
	first := schema.Trim(r.cells[from])
	if remarkLabel.MatchString(ExactHeading(first)) {
		return !slices.ContainsFunc(r.cells[from+1:], func(cell string) bool { return filled(cell) && !strings.ContainsAny(cell, ":：") }) ||
			strings.HasSuffix(ExactHeading(first), ":")
	}
	spans := countOf(r.merged, func(start int) bool { return start == from })
	switch {
	case count > 1, isFigure(first):
		return false
	case spans > 1 && 2*spans > g.layout.width, g.margins.ended && (chars(first) > labelChars || hasDigit(first[:1])):
		return true
	}
	// Words alone in a column of numbers are no record. A short line of text may be a piece of one, and is rejected.
	whole := g.ragged || len(r.cells) >= g.layout.width
	return whole && g.layout.width > 2 && !isAmount(first) && most(columnOf(g.header.body, from), isFigure)
}
