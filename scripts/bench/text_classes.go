package main

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"bole/common/testkit/corpus"
)

const (
	textPageSize = 10
	// leastTextQueries of a class leave some to warm up on and some to time.
	leastTextQueries = 10
)

// textMatch is how the parts of a text query must occur.
type textMatch int

const (
	allWords textMatch = iota
	exactPhrase
	anyWord
)

// textQuery without parts matches every text.
type textQuery struct {
	match textMatch
	parts []string
}

type textClass struct {
	name  string
	match textMatch
	parts func(corpus.TextQueries) [][]string
}

func textClasses() []textClass {
	single := func(texts []string) (parts [][]string) {
		for _, text := range texts {
			parts = append(parts, []string{text})
		}
		return parts
	}
	return []textClass{
		{"words", allWords, func(q corpus.TextQueries) [][]string { return q.Words }},
		{"phrase", exactPhrase, func(q corpus.TextQueries) [][]string { return single(q.Phrase) }},
		{"question", anyWord, func(q corpus.TextQueries) [][]string { return single(q.Question) }},
		{"pasted", anyWord, func(q corpus.TextQueries) [][]string { return single(q.Pasted) }},
	}
}

func (c textClass) queries(all corpus.TextQueries) (queries []textQuery) {
	for _, parts := range c.parts(all) {
		q := textQuery{match: c.match}
		for _, part := range parts {
			q.parts = append(q.parts, withoutOperators(part))
		}
		queries = append(queries, q)
	}
	return queries
}

// withoutOperators returns a text that Bole reads as words alone. OpenSearch's analyzer drops
// the same marks and lowers the case, so both engines are sent the result.
func withoutOperators(text string) string {
	const marks = `"“”„「」『』〝〞‘-*`
	// Bole reads operators after NFKC, which also turns full-width ones into these.
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if strings.ContainsRune(marks, r) {
			return ' '
		}
		return r
	}, norm.NFKC.String(text)), "OR", "or")
}
