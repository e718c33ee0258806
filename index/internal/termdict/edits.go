package termdict

import (
	"math"
	"slices"
	"strings"

	"bole/common/query"
	"bole/index/internal/segfile"
)

// letter returns a character's symbol. Those past the basic plane, such as emoji, all count as one.
func letter(r rune) uint16 { return uint16(min(r+1, math.MaxUint16)) }

// writeLetters writes a trie of the terms without Chinese.
func writeLetters(w *segfile.Writer, name string, terms []string) {
	var b trieBuilder
	for id, term := range terms {
		if strings.ContainsFunc(term, query.IsChinese) {
			continue
		}
		b.beginKey(id)
		for _, r := range term {
			b.symbols = append(b.symbols, letter(r))
		}
		b.symbols = append(b.symbols, endOfKey)
	}
	b.write(w, name)
}

// MaxEdits is the most slips that WithinEdits allows.
const MaxEdits = 2

// WithinEdits looks up the terms without Chinese that are so many typing slips from a text.
// A slip adds, drops or changes a letter, or swaps it with the next.
func (d *Dict) WithinEdits(text string, edits int) Lookup {
	if d.letters != nil {
		return Lookup{candidates: ascending(d.letters.walk(nil, newLevenshtein(text, edits).step))}
	}
	return Lookup{d, d.ids(), IsWithinEdits(text, edits)}
}

// IsWithinEdits returns the test that WithinEdits looks terms up by. It is for one goroutine.
func IsWithinEdits(text string, edits int) func(term string) bool {
	l := newLevenshtein(text, edits)
	return func(term string) bool {
		depth := 0
		for _, r := range term {
			if query.IsChinese(r) || l.step(depth, letter(r)) == reject {
				return false
			}
			depth++
		}
		return l.step(depth, endOfKey) == acceptWhole
	}
}

// levenshtein is the automaton of the optimal string alignment distance from a text.
type levenshtein struct {
	text  []uint16
	edits int
	// rows has one for each depth on the path from the root.
	rows []editRow
}

// editRow is the diagonal band of one row of the matrix of distances.
type editRow struct {
	// cells[k] is the distance between the path and the first depth+k-MaxEdits letters of the
	// text, or any greater number if that is more than MaxEdits. The last cell is always so.
	cells [2*MaxEdits + 2]uint8
	least uint8
	// symbol is the path's last.
	symbol uint16
}

const tooFar = MaxEdits + 1

func newLevenshtein(text string, edits int) *levenshtein {
	l := &levenshtein{edits: edits, rows: make([]editRow, 1, 16)}
	for _, r := range text {
		l.text = append(l.text, letter(r))
	}
	for k := range l.rows[0].cells {
		l.rows[0].cells[k] = tooFar
		if length := k - MaxEdits; length >= 0 && length <= len(l.text) {
			l.rows[0].cells[k] = uint8(length)
		}
	}
	return l
}

func (l *levenshtein) step(depth int, symbol uint16) verdict {
	above := &l.rows[depth]
	if symbol == endOfKey {
		if k := len(l.text) - depth + MaxEdits; k >= 0 && k < len(above.cells) && int(above.cells[k]) <= l.edits {
			return acceptWhole
		}
		return reject
	}
	// With no slip to spare, only a letter that the text has near here can follow.
	near := l.text[min(max(depth-l.edits, 0), len(l.text)):min(depth+l.edits+1, len(l.text))]
	if int(above.least) == l.edits && !slices.Contains(near, symbol) {
		return reject
	}
	row, left := editRow{least: tooFar, symbol: symbol}, uint8(tooFar)
	for k := range row.cells {
		length, cell := depth+1+k-MaxEdits, uint8(tooFar)
		if length >= 0 && length <= len(l.text) && k+1 < len(row.cells) {
			cell = min(left, above.cells[k], above.cells[k+1]) + 1
			if length > 0 && l.text[length-1] == symbol {
				cell = min(cell, above.cells[k])
			}
			if length > 1 && depth > 0 && l.text[length-2] == symbol && l.text[length-1] == above.symbol {
				cell = min(cell, l.rows[depth-1].cells[k]+1)
			}
		}
		row.cells[k], row.least, left = cell, min(row.least, cell), cell
	}
	if int(row.least) > l.edits {
		return reject
	}
	l.rows = append(l.rows[:depth+1], row)
	return descend
}
