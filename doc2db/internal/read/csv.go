package read

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/common/sheet"
)

const (
	// headLines ends the search for the table's start where rows are long.
	headLines = 10000
	// noDelimiter is in no line, since lines are UTF-8.
	noDelimiter = "\xff"
)

// isPipeDelimited reports whether | may be the delimiter. It usually separates tags, so the first
// line must have no other delimiter, and the second must have as many columns as the first.
func isPipeDelimited(text *lines) bool {
	first, ok := csvRow(text, 0, "|")
	if !ok || len(first.cells) < 2 || strings.ContainsAny(strings.Join(first.cells, ""), ",\t;") {
		return false
	}
	second, ok := csvRow(text, first.lines, "|")
	return ok && len(second.cells) == len(first.cells)
}

func (s source) readCSV(text *lines) error {
	var best *grid
	var delimiter string
	// A file of one column gives no sign of its delimiter, so a comma in it is text.
	candidates := []string{noDelimiter, ",", "\t", ";"}
	if isPipeDelimited(text) {
		candidates = append(candidates, "|")
	}
	for _, candidate := range candidates {
		var head []row
		for at := 0; len(head) < headRows && at < headLines; {
			next, ok := csvRow(text, at, candidate)
			if !ok {
				break
			}
			at += next.lines
			if !next.blank() {
				head = append(head, next)
			}
		}
		g := s.newGrid(head, false)
		if best == nil || best.fit == fitNone && delimiter == noDelimiter || g.fit > best.fit || g.fit == best.fit && g.evidence > best.evidence {
			best, delimiter = g, candidate
		}
	}
	if best.err != nil {
		if text.err != nil {
			return text.err
		}
		return best.err
	}
	if err := best.announceHeader(); err != nil {
		return err
	}
	for {
		next, ok := csvRow(text, 0, delimiter)
		if !ok {
			return text.err
		}
		if all := text.ahead[:next.lines]; next.lines > 1 && best.holdsRows(all, delimiter) {
			doubt := fmt.Sprintf("a quoted value runs to line %d and holds what looks like other rows", next.line+next.lines-1)
			if best.layout.key != absent && !best.holdsProse(next) || best.isOnlyRows(all, delimiter) {
				next.err = fmt.Errorf("%s, so none of these lines is imported; look for a stray quote", doubt)
			} else if err := s.note(next.line, "%s; it is imported as one value, so look for a stray quote if it is not one", doubt); err != nil {
				return err
			}
		}
		text.drop(next.lines)
		if err := best.take(next); err != nil {
			return err
		}
	}
}

// holdsRows reports whether a row's further lines could be rows in themselves, as when two stray
// quotes pair up. With no key to know a row by, the first, the last and most lines must have a row's width.
func (g *grid) holdsRows(all []line, delimiter string) bool {
	if g.layout.key == absent {
		width := max(g.layout.width, g.maxCells)
		fits := func(l line) bool { return strings.Count(l.text, delimiter)+1 == width }
		return width > 1 && strings.Count(all[0].text, delimiter)+1 >= width && fits(all[len(all)-1]) &&
			3*countOf(all, fits) >= 2*countOf(all[1:], func(l line) bool { return filled(l.text) })
	}
	return slices.ContainsFunc(all[1:], func(l line) bool {
		cells := strings.Split(l.text, delimiter)
		return len(cells) >= g.layout.width && g.isKey(cells[g.layout.key])
	})
}

// isOnlyRows tells lines that a stray quote has joined from prose that happens to hold some delimiters.
// The first is a whole row, and the last starts as one.
func (g *grid) isOnlyRows(all []line, delimiter string) bool {
	first, last := strings.Split(all[0].text, delimiter), strings.Split(all[len(all)-1].text, delimiter)
	switch {
	case len(first) < g.layout.width:
		return false
	case g.layout.key != absent:
		return len(last) > 1 && g.hasKey(row{cells: last})
	case isSentence(row{cells: last}) && !isSentence(row{cells: first}):
		return false
	}
	alike := false
	for column, cell := range last {
		above := schema.Trim(strings.Trim(first[column], `"`))
		alike = alike || filled(cell) && above != "" && isLike(above, []string{schema.Trim(cell)}) && hasDigit(above) == hasDigit(cell)
	}
	// One delimiter in each of two lines is weak evidence by itself.
	return alike || len(last) > 2 || len(all) > 2 && !slices.ContainsFunc(all, func(l line) bool { return strings.Count(l.text, delimiter) != 1 })
}

// holdsProse reports whether a text field has a line break. Prose may quote anything, rows too.
func (g *grid) holdsProse(r row) bool {
	for i, column := range g.layout.fields {
		if g.coll.Fields[i].Type == schema.Text && strings.ContainsAny(r.cell(column), "\r\n") {
			return true
		}
	}
	return false
}

// csvRow parses the row that starts at lines ahead, and drops nothing.
//
// Unlike encoding/csv, it blames a broken quote on the row's first line alone,
// so that reading goes on from the next. It also allows spaces around a quoted
// value, and keeps a line break in one as it is.
func csvRow(text *lines, at int, delimiter string) (row, bool) {
	first, ok := text.peek(at)
	if !ok {
		return row{}, false
	}
	parsed := row{line: first.number, lines: 1}
	parsed.cells = make([]string, 0, min(strings.Count(first.text, delimiter)+1, 64))
	// A byte order mark is left where two files were joined.
	rest := strings.TrimPrefix(first.text, "\ufeff")
	for more := true; more; {
		var cell string
		if inside, quoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); quoted {
			var err error
			var after string
			cell, rest, err = unquote(inside, func() (line, bool) {
				parsed.lines++
				return text.peek(at + parsed.lines - 1)
			})
			after, rest, more = strings.Cut(rest, delimiter)
			if err == nil && schema.Trim(after) != "" {
				err = errors.New("is not closed at the value's end")
			}
			if err != nil {
				err = fmt.Errorf(`the quote before %.40q %w; within a quoted value, write a quote as ""`, strings.TrimRight(inside, "\r\n"), err)
				return row{line: first.number, lines: 1, err: err}, true
			}
		} else {
			cell, rest, more = strings.Cut(rest, delimiter)
			if !more {
				cell = strings.TrimRight(cell, "\r\n")
			}
		}
		parsed.cells = append(parsed.cells, sheet.Unguard(cell))
	}
	return parsed, true
}

// unquote reads a value from after its opening quote to its closing one.
func unquote(text string, nextLine func() (line, bool)) (value, rest string, err error) {
	var read strings.Builder
	for {
		part, after, found := strings.Cut(text, `"`)
		read.WriteString(part)
		switch {
		case found && strings.HasPrefix(after, `"`):
			read.WriteByte('"')
			text = after[1:]
		case found:
			return read.String(), after, nil
		default:
			next, ok := nextLine()
			if !ok || read.Len() > maxLineBytes {
				return "", "", errors.New("is never closed")
			}
			text = next.text
		}
	}
}
