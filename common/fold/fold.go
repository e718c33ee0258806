// Package fold brings stored text and queries to the one form in which they
// are compared: Unicode NFKC, lower case, simplified Chinese.
package fold

import (
	_ "embed"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// pairs has a traditional character and its simplified form on each line. It is
// written by scripts/tstable from OpenCC's TSCharacters.txt; see NOTICE.
//
//go:embed simplified.txt
var pairs string

// simplified has the simplified form of each traditional character, and 0 for any
// other. It is never written after initialisation.
var simplified = func() (table []rune) {
	for line := range strings.Lines(pairs) {
		pair := []rune(line)
		table = append(table, make([]rune, max(int(pair[0])+1-len(table), 0))...)
		table[pair[0]] = pair[1]
	}
	return table
}()

// String folds text. It works character by character, so that a part of a text
// folds as it does in the whole.
func String(text string) string {
	return strings.Map(character, norm.NFKC.String(text))
}

func character(r rune) rune {
	switch {
	case int(r) < len(simplified) && simplified[r] != 0:
		return simplified[r]
	case 0x4e00 <= r && r <= 0x9fff:
		// Most characters are these, which have no case to search for.
		return r
	}
	return unicode.ToLower(r)
}

// Span is a range of bytes, End excluded.
type Span struct{ Start, End int }

// Mapped folds text as String does, and gives for each byte of the result the
// whole characters of text that it came from.
func Mapped(text string) (folded string, origin []Span) {
	var out strings.Builder
	for start := 0; start < len(text); {
		end := start + norm.NFKC.NextBoundaryInString(text[start:], true)
		part := String(text[start:end])
		out.WriteString(part)
		for range len(part) {
			origin = append(origin, Span{start, end})
		}
		start = end
	}
	return out.String(), origin
}
