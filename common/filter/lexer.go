package filter

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

const (
	keywordToken lexer.TokenType = iota + 1
	nameToken
	stringToken
	numberToken
	comparisonToken
	markToken
)

// scanner is the lexer of filters. It is written out, where the grammar is not,
// because it is on the path of every search and refuses deep nesting before the
// parser recurses.
type scanner struct {
	text      string
	at, depth int
}

func (scanner) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Keyword": keywordToken, "Name": nameToken, "String": stringToken,
		"Number": numberToken, "Comparison": comparisonToken, "Mark": markToken,
	}
}

func (s scanner) Lex(name string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	return &scanner{text: string(text)}, err
}

// Next keeps a string's quotes in its value, so that 'and' is not the keyword.
func (s *scanner) Next() (lexer.Token, error) {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.text[s.at:], unicode.IsSpace))
	token := lexer.Token{Type: lexer.EOF, Pos: lexer.Position{Offset: s.at}}
	rest := s.text[s.at:]
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return token, nil
	case first == '\'' || first == '"':
		if token.Type, size = stringToken, stringLength(rest); size < 0 {
			return token, faultAt(s.at, "this string has no closing %c; to put a quote inside a string, double it", first)
		}
	case '0' <= first && first <= '9' || first == '-':
		token.Type, size = numberToken, 1+lengthWhile(rest[1:], func(r rune) bool { return '0' <= r && r <= '9' || r == '.' })
	case isNamePart(first):
		token.Type, size = nameToken, lengthWhile(rest, isNamePart)
	case strings.ContainsRune("=!<>", first):
		token.Type, size = comparisonToken, lengthWhile(rest, func(r rune) bool { return strings.ContainsRune("=!<>", r) })
	case first == '(':
		if token.Type, s.depth = markToken, s.depth+1; s.depth > MaxDepth {
			return token, faultAt(s.at, "brackets are nested deeper than the limit of %d; flatten the filter", MaxDepth)
		}
	case first == ')':
		token.Type, s.depth = markToken, s.depth-1
	case first == ',':
		token.Type = markToken
	default:
		return token, faultAt(s.at, "unexpected %q; use and, or, not, and the half-width marks ' \" ( ) , = < >", first)
	}
	token.Value = rest[:size]
	s.at += size
	if token.Type == nameToken {
		switch word := strings.ToLower(token.Value); word {
		case "and", "or", "not", "in", "between", "like", "is", "null":
			token.Type, token.Value = keywordToken, word
		}
	}
	return token, nil
}

func isLiteral(token lexer.Token) bool {
	return token.Type == nameToken || token.Type == stringToken || token.Type == numberToken
}

// numbered gives tokens again, with each literal's number from 1 as its value.
type numbered struct {
	tokens []lexer.Token
	given  int
}

func (n *numbered) Next() (lexer.Token, error) {
	token := n.tokens[n.given]
	if n.given++; isLiteral(token) {
		token.Value = strconv.Itoa(n.given)
	}
	return token, nil
}

// IsName reports whether a filter can name a field so.
func IsName(name string) bool {
	token, err := (&scanner{text: name}).Next()
	return err == nil && token.Type == nameToken && token.Value == name
}

func isNamePart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func lengthWhile(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// stringLength returns the length of the quoted string that text starts with, or -1.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		if i++; i == len(text) || text[i] != text[0] {
			return i
		}
	}
	return -1
}

// unquote returns the text of a string or number token.
func unquote(token string) string {
	if quote := token[:1]; quote == "'" || quote == `"` {
		return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
	}
	return token
}
