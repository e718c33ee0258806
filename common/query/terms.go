package query

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"bole/common/fold"
)

// Term is one term of a typed query, without its operators.
type Term struct {
	// Text is folded.
	Text string
	// Start and End are the bytes of Typed.Text that the term was typed as.
	Start, End int

	Quoted, Excluded, Prefix bool
	// Alternative says that OR joins the term to the one before.
	Alternative bool
}

// Typed is a query cut into its terms.
type Typed struct {
	// Text is the query in NFKC, where full-width operators are the plain ones.
	Text  string
	Terms []Term
}

// quotes are the marks that open or close a quoted term. Any closes any other,
// since an input method alternates “ and ” whatever the text.
const quotes = `"“”„「」『』〝〞`

func isQuote(r rune) bool { return strings.ContainsRune(quotes, r) }

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(",;、|\u200b\ufeff", r)
}

// Split cuts a query into terms. Nothing is a syntax error: an open quote runs
// to the end, an OR with no term on one side is a word, and punctuation that
// stands alone is no term.
func Split(q string) Typed {
	typed := Typed{Text: norm.NFKC.String(strings.ToValidUTF8(q, "\ufffd"))}
	var terms []Term
	for at := skip(typed.Text, 0, isSeparator); at < len(typed.Text); at = skip(typed.Text, at, isSeparator) {
		term := readTerm(typed.Text, at)
		at = term.End
		if searchable(term.Text) {
			terms = append(terms, term)
		}
	}
	isOr := func(term Term) bool { return typed.Text[term.Start:term.End] == "OR" }
	for i := 0; i < len(terms); i++ {
		if isOr(terms[i]) && i > 0 && i+1 < len(terms) {
			terms[i+1].Alternative = true
			continue
		}
		typed.Terms = append(typed.Terms, terms[i])
	}
	return typed
}

func readTerm(text string, start int) Term {
	term := Term{Start: start}
	if text[start] == '-' {
		term.Excluded = true
		start++
	}
	first, size := utf8.DecodeRuneInString(text[start:])
	closes := func(r rune) bool { return isQuote(r) || isSeparator(r) }
	switch {
	case isQuote(first):
		term.Quoted, closes = true, isQuote
	case first == '‘':
		term.Quoted, closes = true, func(r rune) bool { return r == '’' }
	}
	if term.Quoted {
		start += size
	}
	term.End = skip(text, start, func(r rune) bool { return !closes(r) })
	body := text[start:term.End]
	if term.Quoted {
		_, size = utf8.DecodeRuneInString(text[term.End:])
		stars := term.End + size
		term.End = skip(text, stars, func(r rune) bool { return r == '*' })
		term.Prefix = term.End > stars
	} else if stem := strings.TrimRight(body, "*"); stem != body {
		term.Prefix, body = true, stem
	}
	term.Text = fold.String(strings.TrimSpace(body))
	return term
}

// AsTerm returns a tag as one term of a query, in quotes if it needs them.
func AsTerm(tag string) string {
	if terms := Split(tag).Terms; len(terms) == 1 && terms[0].Plain() && tag != "OR" {
		return tag
	}
	return `"` + strings.Join(strings.FieldsFunc(tag, isQuote), `" "`) + `"`
}

// searchable reports whether text has a word, or a symbol such as an emoji.
func searchable(text string) bool {
	for range Runs(text) {
		return true
	}
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.So, r) })
}
