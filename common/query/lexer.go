package query

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota
	keywordToken
	nameToken
	stringToken
	numberToken
	// nowToken is now with an offset. Alone it is a nameToken, as a field may have that name.
	nowToken
	comparisonToken
	punctuationToken
)

// token is one token of a filter.
type token struct {
	kind tokenKind
	// text is in lower case for a keyword. A string keeps its quotes, so that 'and' is not the keyword.
	text string
	// offset and end count bytes from the start of the filter.
	offset, end int
}

func (t token) isNow() bool {
	return t.kind == nowToken || t.kind == nameToken && strings.EqualFold(t.text, "now")
}

// lex returns a filter's tokens, of which the last is an endToken. It refuses
// deep nesting, so the parser's recursion is bounded.
func lex(filter string) ([]token, error) {
	tokens := make([]token, 0, min(len(filter)/6+2, 32))
	for at, depth := 0, 0; ; {
		next, err := readToken(filter, skip(filter, at, unicode.IsSpace))
		if err != nil {
			return nil, err
		}
		switch next.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth > MaxFilterDepth {
			return nil, errorAt(filter, next.offset, "brackets are nested deeper than the limit of %d; flatten the filter", MaxFilterDepth)
		}
		tokens = append(tokens, next)
		if next.kind == endToken {
			return tokens, nil
		}
		at = next.end
	}
}

func readToken(filter string, start int) (token, error) {
	t := token{offset: start}
	first, size := utf8.DecodeRuneInString(filter[start:])
	switch {
	case size == 0:
		return t, nil
	case first == '\'' || first == '"':
		length := stringLength(filter[start:])
		if length < 0 {
			return t, errorAt(filter, start, "this string has no closing %c; to put a quote inside a string, double it", first)
		}
		t.kind, t.end = stringToken, start+length
	case '0' <= first && first <= '9' || first == '-':
		t.kind, t.end = numberToken, skip(filter, start+1, func(r rune) bool { return '0' <= r && r <= '9' || r == '.' })
	case (first == 'n' || first == 'N') && shiftedNow.MatchString(filter[start:]):
		t.kind, t.end = nowToken, start+len(shiftedNow.FindString(filter[start:]))
	case isNamePart(first):
		t.kind, t.end = nameToken, skip(filter, start, isNamePart)
	case isComparisonPart(first):
		t.kind, t.end = comparisonToken, skip(filter, start, isComparisonPart)
	case first == '(' || first == ')' || first == ',':
		t.kind, t.end = punctuationToken, start+1
	default:
		return t, errorAt(filter, start, "unexpected %q; use and, or, not, and the half-width marks ' \" ( ) , = < >", first)
	}
	t.text = filter[start:t.end]
	if t.kind == nameToken {
		switch word := strings.ToLower(t.text); word {
		case "and", "or", "not", "in", "between", "like", "is", "null":
			t.kind, t.text = keywordToken, word
		}
	}
	return t, nil
}

// IsFieldName reports whether a filter can refer to a field by this name.
func IsFieldName(name string) bool {
	t, err := readToken(name, 0)
	return err == nil && t.kind == nameToken && t.text == name
}

func isNamePart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func isComparisonPart(r rune) bool { return r == '=' || r == '!' || r == '<' || r == '>' }

// stringLength returns the length of the quoted string that text starts with, or -1.
// A doubled quote does not end the string.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		i++
		if i == len(text) || text[i] != text[0] {
			return i
		}
	}
	return -1
}

// unquote returns the value of a string or number token.
func unquote(text string) string {
	if quote := text[:1]; quote == "'" || quote == `"` {
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	return text
}
