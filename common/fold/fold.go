// Package fold normalizes stored text and queries for
// comparison: Unicode NFKC, lower case, simplified Chinese, and no accents.
package fold

import (
	_ "embed"
	"strings"
	"unicode"
	"unicode/utf8"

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

// String folds text for searching. It works character by character, so that a part of a text
// folds as it does in the whole.
func String(text string) string { return apply(text, true) }

// Value folds a cell or a heading on its way into a table. It keeps the accents, invisible characters
// and radicals that String drops: content keys depend on it, so it must never change.
func Value(text string) string { return apply(text, false) }

func apply(text string, loose bool) string {
	var out strings.Builder
	// text is folded up to at, and out has that up to copied. before is where the last character starts.
	copied, before := 0, 0
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		if !mayChange(r) || plain(r) && character(r) == r {
			before, at = at, at+size
			continue
		}
		// A character that is not plain may combine with the one before, and with any up to the next that is.
		start, end := at, len(text)
		if !plain(r) {
			start = before
		}
		if rest := strings.IndexFunc(text[at+size:], plain); rest >= 0 {
			end = at + size + rest
		}
		if copied == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[copied:start])
		if plain(r) && end == at+size {
			out.WriteRune(character(r))
		} else if folded := strings.Map(character, norm.NFKC.String(text[start:end])); loose {
			out.WriteString(loosen(folded))
		} else {
			out.WriteString(folded)
		}
		copied, before, at = end, end, end
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// mayChange is false for what most tags are made of: simplified Chinese and lower-case ASCII.
func mayChange(r rune) bool {
	if r < utf8.RuneSelf {
		return 'A' <= r && r <= 'Z'
	}
	return r < 0x4e00 || r > 0x9fff || simplified[r] != 0
}

func character(r rune) rune {
	switch {
	case int(r) < len(simplified) && simplified[r] != 0:
		return simplified[r]
	case 0x4e00 <= r && r <= 0x9fff:
		// Chinese characters have no case, so the commonest input skips the lookup.
		return r
	case wide(r):
		r -= '！' - '!'
	}
	return unicode.ToLower(r)
}

func wide(r rune) bool { return '！' <= r && r <= '～' }

// plain reports whether r can skip NFKC: the function character normalizes it alike, and it
// never combines with the preceding character. Most Chinese text is all plain.
func plain(r rune) bool {
	return 0x4e00 <= r && r <= 0x9fff || r < utf8.RuneSelf || wide(r) || '〈' <= r && r <= '】' || '‘' <= r && r <= '”' || r == '、' || r == '。'
}

// Span is a range of bytes, End excluded.
type Span struct{ Start, End int }

// Mapped folds text as String does, and gives for each byte of the result the
// whole characters of text that it came from.
func Mapped(text string) (folded string, origin []Span) {
	var out strings.Builder
	out.Grow(len(text))
	origin = make([]Span, 0, len(text))
	for start := 0; start < len(text); {
		r, size := utf8.DecodeRuneInString(text[start:])
		end := start + size
		if next, _ := utf8.DecodeRuneInString(text[end:]); plain(r) && plain(next) {
			out.WriteRune(character(r))
		} else {
			end = start + norm.NFKC.NextBoundaryInString(text[start:], true)
			out.WriteString(String(text[start:end]))
		}
		for len(origin) < out.Len() {
			origin = append(origin, Span{start, end})
		}
		start = end
	}
	return out.String(), origin
}
