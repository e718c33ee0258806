package textindex

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/query"
)

// Pattern is the terms of a phrase. It is the same for every index.
type Pattern struct {
	text  string
	terms []patternTerm
	// alternatives is set in place of terms for a phrase that can be tokenized in several ways, or has synonyms.
	alternatives []Pattern
}

type termKind uint8

const (
	// pairTerm stands for two characters, and singleTerm for one.
	pairTerm termKind = iota
	singleTerm
	// wordTerm is just the word, stemTerm may have a version number, and prefixTerm may go on.
	wordTerm
	stemTerm
	// splitTerm is a stemTerm that may also be written as two words.
	splitTerm
	prefixTerm
)

// patternTerm must stand offset positions into the phrase.
type patternTerm struct {
	kind   termKind
	key    pairKey
	offset uint32
	word   string
}

// Compiler makes Patterns, which are valid until Reset. The zero Compiler is ready.
type Compiler struct {
	tokens []token
	terms  []patternTerm
}

// Reset frees the patterns.
func (c *Compiler) Reset() {
	clear(c.tokens[:cap(c.tokens)])
	clear(c.terms)
	c.terms = c.terms[:0]
}

// Compile returns the pattern that finds a folded phrase where query.Holds does.
func (c *Compiler) Compile(op query.Op, phrase string) Pattern {
	prefix := op == query.OpPrefix
	switch {
	case op == query.OpPhone:
		return c.oneTerm(wordTerm, phoneMark+phrase)
	case op == query.OpContains && query.IsLatinWord(phrase):
		return c.oneTerm(splitTerm, phrase)
	case prefix && strings.HasSuffix(phrase, "+") && !strings.HasSuffix(phrase, "++"):
		// The word c++ starts with c+, though their tokens differ.
		return Pattern{text: phrase, alternatives: []Pattern{c.compile(phrase, false), c.compile(phrase+"+", false)}}
	}
	return c.compile(phrase, prefix)
}

// CompilePhrase returns the pattern of a phrase that is ranked by, with its synonyms.
func (c *Compiler) CompilePhrase(phrase *query.Phrase) Pattern {
	own := c.Compile(cmp.Or(phrase.Op, query.OpContains), phrase.Text)
	if phrase.Synonyms == "" {
		return own
	}
	all := Pattern{text: "\n" + phrase.Text + "\n" + phrase.Synonyms, alternatives: []Pattern{own}}
	for synonym := range strings.SplitSeq(phrase.Synonyms, "\n") {
		all.alternatives = append(all.alternatives, c.Compile(query.OpContains, synonym))
	}
	all.alternatives = slices.DeleteFunc(all.alternatives, func(p Pattern) bool { return !p.Positional() })
	return all
}

func (c *Compiler) oneTerm(kind termKind, word string) Pattern {
	c.terms = append(c.terms, patternTerm{kind: kind, word: word})
	return Pattern{text: word, terms: slices.Clip(c.terms[len(c.terms)-1:])}
}

func (c *Compiler) compile(phrase string, prefix bool) Pattern {
	c.tokens = tokenize(c.tokens[:0], query.Squeeze(phrase))
	first := len(c.terms)
	for i, t := range c.tokens {
		term, final := patternTerm{kind: singleTerm, key: t.key, offset: uint32(i), word: t.word}, i == len(c.tokens)-1
		switch {
		case t.kind == pairToken:
			term.kind = pairTerm
		case t.kind == lastToken && !t.startsRun:
			// The pair before has the character.
			continue
		case t.kind == lastToken && final && i == 0:
			term.key |= anySecond
		case t.kind == lastToken && final:
			term.key |= runStart
		case t.kind == latinToken && final && prefix:
			term.kind = prefixTerm
		case t.kind == latinToken && final:
			term.kind = stemTerm
		case t.word != "":
			term.kind = wordTerm
		}
		c.terms = append(c.terms, term)
	}
	return Pattern{text: phrase, terms: c.terms[first:len(c.terms):len(c.terms)]}
}

// Terms returns how many terms the pattern has in any index.
func (p *Pattern) Terms() int {
	if p.alternatives != nil {
		return 1
	}
	return len(p.terms)
}

// Positional reports whether the pattern's positions can be read. Those of a lone Chinese character cannot.
func (p *Pattern) Positional() bool {
	return p.alternatives != nil || len(p.terms) > 0 && p.terms[0].key.second() != anySecond
}
