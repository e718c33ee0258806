package query

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"bole/common/fold"
	"bole/common/schema"
)

// Term is one term of a typed query, without its operators, or a group of terms in brackets.
type Term struct {
	// Text is folded. Group is set in its place for a group.
	Text  string
	Group []Term
	// Start and End are the bytes of Typed.Text that the term was typed as. Body is
	// where it goes on after NOT, a minus and a field's name.
	Start, Body, End int
	// Field is set if the term names one.
	Field *schema.Field
	// comparison is set if the term compares that field with a value.
	comparison *Node
	unfolded   string

	Quoted, Excluded, Prefix bool
	// Alternative says that OR joins the term to the one before.
	Alternative bool
}

// Plain reports whether the term is words without an operator, and so takes synonyms and corrections.
func (t Term) Plain() bool { return t.takesSynonyms() && t.Field == nil }

func (t Term) takesSynonyms() bool {
	return !t.Quoted && !t.Excluded && !t.Prefix && t.Group == nil && t.comparison == nil
}

// Typed is a query cut into its terms.
type Typed struct {
	// Text is the query in NFKC, where full-width operators are the plain ones.
	Text  string
	Terms []Term
	// count has the terms inside groups too, and depth is that of the deepest group.
	count, depth int
}

// quotes are the marks that open or close a quoted term. Any closes any other,
// since an input method alternates “ and ” whatever the text.
const quotes = `"“”„「」『』〝〞`

// IsQuote reports whether r opens or closes a quoted term.
func IsQuote(r rune) bool { return strings.ContainsRune(quotes, r) }

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(",;、|", r)
}

// normalize returns a query as Typed.Text has it.
func normalize(q string) string {
	return strings.Map(func(r rune) rune {
		if fold.Ignorable(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(strings.ToValidUTF8(q, "\ufffd")))
}

// Split cuts a query that names no field into terms.
func Split(q string) Typed { return (&Parser{collection: new(schema.Collection)}).Split(q) }

// Split cuts a query into terms. Nothing is a syntax error: an open quote runs to the end, an
// operator that lacks a side is a word, and punctuation that stands alone is no term.
func (p *Parser) Split(q string) Typed {
	s := splitter{Parser: p, Typed: Typed{Text: normalize(q)}}
	s.pairBrackets()
	s.Terms = s.terms(0, len(s.Text), nil, 0)
	return s.Typed
}

type splitter struct {
	*Parser
	Typed
	// closers has the offset of each opening bracket's closing one.
	closers map[int]int
}

func (s *splitter) pairBrackets() {
	if !strings.Contains(s.Text, "(") {
		return
	}
	s.closers = map[int]int{}
	var open []int
	quoted := false
	for at, r := range s.Text {
		switch {
		case IsQuote(r):
			quoted = !quoted
		case quoted:
		case r == '(':
			open = append(open, at)
		case r == ')' && len(open) > 0:
			s.closers[open[len(open)-1]], open = at, open[:len(open)-1]
		}
	}
}

// terms reads those between two offsets. field is the one that their group names, if any.
func (s *splitter) terms(from, to int, field *schema.Field, depth int) (terms []Term) {
	text := s.Text[:to]
	s.depth = max(s.depth, depth)
	for at := skip(text, from, isSeparator); at < to && depth <= MaxDepth; at = skip(text, at, isSeparator) {
		term := s.read(text, at, field, depth)
		at = term.End
		if term.Group != nil || searchable(term.Text) {
			terms = append(terms, term)
		}
	}
	terms = s.applyOperators(terms)
	for i := range terms {
		if terms[i].Group == nil {
			s.count++
		}
	}
	return terms
}

// applyOperators takes OR, AND and NOT out of a list of terms.
func (s *splitter) applyOperators(terms []Term) []Term {
	kept := terms[:0]
	for i := range terms {
		term, word := terms[i], ""
		if i+1 < len(terms) {
			word = s.Text[term.Start:term.End]
		}
		switch {
		case word == "OR" && len(kept) > 0:
			terms[i+1].Alternative = true
		case word == "AND" && len(kept) > 0:
			terms[i+1].Alternative = term.Alternative
		case word == "NOT":
			next := &terms[i+1]
			next.Start, next.Excluded, next.Alternative = term.Start, !next.Excluded, term.Alternative
		default:
			kept = append(kept, term)
		}
	}
	return kept
}

// read returns the term that starts at an offset.
func (s *splitter) read(text string, start int, field *schema.Field, depth int) Term {
	term := Term{Start: start, Body: start, Field: field}
	if text[start] == '-' {
		term.Excluded = true
		term.Body++
	}
	unnamed := term
	colon := skip(text, term.Body, func(r rune) bool { return r != ':' && r != '(' && !isSeparator(r) && !IsQuote(r) })
	if colon > term.Body && strings.HasPrefix(text[colon:], ":") {
		if field := named(s.collection, text[term.Body:colon]); field != nil {
			term.Field, term.Body = field, skip(text, colon+1, func(r rune) bool { return r == ' ' })
		}
	}
	if closer, opens := s.closers[term.Body]; opens && closer < len(text) {
		term.Group, term.End = s.terms(term.Body+1, closer, term.Field, depth+1), closer+1
		return term
	}
	term.readBody(text)
	if term.Field == nil {
		return term
	}
	term.comparison = s.compareNamed(&term)
	if term.comparison != nil || term.Field.Searched() && searchable(term.Text) {
		return term
	}
	// What follows the name does not suit the field, so all of it is plain text.
	unnamed.Field = nil
	unnamed.readBody(text)
	return unnamed
}

// readBody reads the words of a term, with its quotes and its star.
func (t *Term) readBody(text string) {
	start := t.Body
	first, size := utf8.DecodeRuneInString(text[start:])
	closes := func(r rune) bool { return IsQuote(r) || isSeparator(r) }
	switch {
	case IsQuote(first):
		t.Quoted, closes = true, IsQuote
	case first == '‘':
		t.Quoted, closes = true, func(r rune) bool { return r == '’' }
	}
	if t.Quoted {
		start += size
	}
	t.End = skip(text, start, func(r rune) bool { return !closes(r) })
	body := text[start:t.End]
	if t.Quoted {
		_, size = utf8.DecodeRuneInString(text[t.End:])
		stars := t.End + size
		t.End = skip(text, stars, func(r rune) bool { return r == '*' })
		t.Prefix = t.End > stars
	} else if stem := strings.TrimRight(body, "*"); stem != body {
		t.Prefix, body = true, stem
	}
	t.unfolded = strings.TrimSpace(body)
	t.Text = fold.String(t.unfolded)
}

// AsTerm returns a tag as one term of a query, in quotes if it needs them.
func (p *Parser) AsTerm(tag string) string {
	if terms := p.Split(tag).Terms; len(terms) == 1 && terms[0].Plain() && tag != "OR" && tag != "AND" && tag != "NOT" {
		return tag
	}
	return Quote(tag)
}

// Quote returns the quoted term that finds a tag.
func Quote(tag string) string {
	return `"` + strings.Join(strings.FieldsFunc(tag, IsQuote), `" "`) + `"`
}

// searchable reports whether text has a word, or a symbol such as an emoji.
func searchable(text string) bool {
	for range Runs(text) {
		return true
	}
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.So, r) })
}
