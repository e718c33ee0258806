package query

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
)

// Run is a Latin word or a run of Chinese characters, as bytes of a folded text.
type Run struct {
	Start, End int
	// Stem is where a Latin word ends without its version number, or else End.
	Stem    int
	Chinese bool
}

// minStem is how many letters must stand before digits for those to be a
// version number: html5 has one, and s3 has none.
const minStem = 3

// Runs yields the Latin words and the runs of Chinese in a folded text. Letters
// of every script but Han count as Latin.
func Runs(text string) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for at := 0; at < len(text); {
			r, size := utf8.DecodeRuneInString(text[at:])
			var run Run
			switch {
			case IsChinese(r):
				end := skipChinese(text, at)
				run = Run{Start: at, End: end, Stem: end, Chinese: true}
			case isLetter(r) || unicode.IsNumber(r):
				run = latinWord(text, at)
			default:
				at += size
				continue
			}
			if !yield(run) {
				return
			}
			at = run.End
		}
	}
}

func latinWord(text string, start int) Run {
	letters := skip(text, start, isLetter)
	end := skip(text, letters, func(r rune) bool {
		return isLetter(r) || unicode.IsNumber(r) && !IsChinese(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
	})
	if strings.HasPrefix(text[end:], "++") {
		end += 2
	} else if strings.HasPrefix(text[end:], "#") {
		end++
	}
	if letters < end && skip(text, letters, unicode.IsDigit) == end && utf8.RuneCountInString(text[start:letters]) >= minStem {
		return Run{Start: start, End: end, Stem: letters}
	}
	return Run{Start: start, End: end, Stem: end}
}

// skip returns where the characters from at on stop passing the test.
func skip(text string, at int, test func(rune) bool) int {
	for i, r := range text[at:] {
		if !test(r) {
			return at + i
		}
	}
	return len(text)
}

// skipChinese is skip for IsChinese. It tells the commonest characters, U+4E00 to U+9FFF, by their first bytes.
func skipChinese(text string, at int) int {
	for at+2 < len(text) && (text[at]-0xe5 <= 0xe9-0xe5 || text[at] == 0xe4 && text[at+1] >= 0xb8) && text[at+1]&0xc0 == 0x80 && text[at+2]&0xc0 == 0x80 {
		at += 3
	}
	return skip(text, at, IsChinese)
}

// IsChinese reports whether r is a Han character.
func IsChinese(r rune) bool {
	return r >= 0x2e80 && (0x4e00 <= r && r <= 0x9fff || unicode.Is(unicode.Han, r))
}

func isLetter(r rune) bool { return unicode.IsLetter(r) && !IsChinese(r) }

// Find returns the first offset, from the byte from on, where the folded term
// stands in the folded tag and cuts none of its Latin words, or -1. It may end
// before a version number, or anywhere if it is a prefix.
func Find(tag, term string, prefix bool, from int) int {
	// No word reaches over bound, so none is read twice however often the term stands in it.
	for bound := 0; from <= len(tag); {
		i := strings.Index(tag[from:], term)
		if i < 0 {
			break
		}
		start := from + i
		around, splits := splitWord(tag[bound:], start-bound, start-bound+len(term), prefix)
		if !splits {
			return start
		}
		from = start + 1
		if bound+around.Start <= start {
			bound += around.End
			from = bound
		}
	}
	return -1
}

// splitWord returns the first Latin word that a span of a text cuts, if it cuts one.
func splitWord(tag string, start, end int, prefix bool) (_ Run, splits bool) {
	first, _ := utf8.DecodeRuneInString(tag[start:])
	if last, _ := utf8.DecodeLastRuneInString(tag[:end]); IsChinese(first) && IsChinese(last) {
		return Run{}, false
	}
	// No word reaches over a space or a Chinese character, so the scan can start at the last of those.
	before := max(strings.LastIndexFunc(tag[:start], func(r rune) bool { return r == ' ' || IsChinese(r) }), 0)
	tag, start, end = tag[before:], start-before, end-before
	for word := range Runs(tag) {
		switch {
		case word.Start >= end:
			return Run{}, false
		case word.Chinese:
		case word.Start < start && start < word.End, !prefix && end < word.End && end != word.Stem:
			return Run{Start: before + word.Start, End: before + word.End}, true
		}
	}
	return Run{}, false
}

// Squeeze makes one space of each stretch of white space, as text fields are searched.
func Squeeze(text string) string {
	for i := range len(text) {
		// No byte between these starts a space, and most of a text's are between.
		if b := text[i]; b > ' ' && b < 0xc2 || b > 0xe3 {
			continue
		}
		if r, _ := utf8.DecodeRuneInString(text[i:]); unicode.IsSpace(r) && (r != ' ' || i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return strings.Join(strings.Fields(text), " ")
		}
	}
	return text
}

// Like compiles an SQL pattern for use on folded text: % is any text, _ is one
// character, and a backslash makes the next character plain.
func Like(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile("(?s)^" + RewriteLike(pattern, regexp.QuoteMeta, ".*", ".") + "$")
}

// RewriteLike returns such a pattern in another syntax, given how that quotes folded text and what it has for % and for _.
func RewriteLike(pattern string, quote func(string) string, anyText, anyCharacter string) string {
	var expression, plain strings.Builder
	flush := func(next string) {
		expression.WriteString(quote(fold.String(plain.String())) + next)
		plain.Reset()
	}
	escaped := false
	for i, r := range pattern {
		switch {
		case escaped:
			plain.WriteRune(r)
			escaped = false
		case r == '\\' && i+1 < len(pattern):
			escaped = true
		case r == '%':
			flush(anyText)
		case r == '_':
			flush(anyCharacter)
		default:
			plain.WriteRune(r)
		}
	}
	flush("")
	return expression.String()
}
