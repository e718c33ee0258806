package read

import (
	"errors"
	"fmt"
	"strings"

	"bole/common/schema"
	"bole/common/sheet"
)

// maxQuotedLines bounds the search for a closing quote.
const maxQuotedLines = 10000

func (s source) readCSV(text *lines) error {
	var best *grid
	var delimiter string
	for _, candidate := range []string{",", "\t", ";"} {
		var head []row
		for at := 0; len(head) < headRows && at < maxQuotedLines; {
			next, ok := csvRow(text, at, candidate)
			if !ok {
				break
			}
			if at += next.lines; !next.blank() {
				head = append(head, next)
			}
		}
		if g := s.newGrid(head, false); best == nil || g.fit > best.fit {
			best, delimiter = g, candidate
		}
	}
	if best.err != nil {
		if text.err != nil {
			return text.err
		}
		return best.err
	}
	for {
		next, ok := csvRow(text, 0, delimiter)
		if !ok {
			return text.err
		}
		if next.lines > 1 && best.swallowsRows(text.ahead[1:next.lines], delimiter) {
			next.err = fmt.Errorf("a quoted value runs to line %d and holds what looks like other rows, so none of these lines is imported; look for a stray quote", next.line+next.lines-1)
		}
		text.drop(next.lines)
		if err := best.take(next); err != nil {
			return err
		}
	}
}

// swallowsRows reports whether a line within a quoted value is a row in itself,
// as when two stray quotes pair up.
func (g *grid) swallowsRows(inner []line, delimiter string) bool {
	for _, l := range inner {
		if cells := strings.Split(l.text, delimiter); len(cells) >= g.layout.width && g.isKey(cells[g.layout.key]) {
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
			if after, rest, more = strings.Cut(rest, delimiter); err == nil && schema.Trim(after) != "" {
				err = errors.New("is not closed at the value's end")
			}
			if err != nil {
				err = fmt.Errorf(`the quote before %.40q %w; within a quoted value, write a quote as ""`, strings.TrimRight(inside, "\r\n"), err)
				return row{line: first.number, lines: 1, err: err}, true
			}
		} else if cell, rest, more = strings.Cut(rest, delimiter); !more {
			cell = strings.TrimRight(cell, "\r\n")
		}
		parsed.cells = append(parsed.cells, sheet.Unguard(cell))
	}
	return parsed, true
}

// unquote reads a value from after its opening quote to its closing one.
func unquote(text string, nextLine func() (line, bool)) (value, rest string, err error) {
	var read strings.Builder
	for lines := 1; ; {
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
			if lines++; !ok || lines > maxQuotedLines || read.Len() > maxLineBytes {
				return "", "", errors.New("is never closed")
			}
			text = next.text
		}
	}
}
