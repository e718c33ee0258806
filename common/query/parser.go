package query

import (
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// Limits on a typed query. A pasted job description fits; they bound the work
// that one request can ask of every shard.
const (
	MaxBytes = 8192
	MaxTerms = 256
)

// Mode says how many of a query's words a record must hold.
type Mode int

const (
	// MatchAll needs every term.
	MatchAll Mode = iota
	// MatchAny needs one word, and where there are only tags ranks first by the number held.
	MatchAny
)

// Parser turns typed text into a Query. It is safe for concurrent use.
type Parser struct {
	cutter   Cutter
	synonyms synonyms
	// text says that a word may be found in a text field, where it earns no tag's points,
	// and noTags that it can be found nowhere else.
	text, noTags bool
}

// NewParser returns a parser that cuts Chinese with cutter, and widens each term
// of a group of synonyms to the others.
func NewParser(cutter Cutter, groups [][]string) *Parser {
	return &Parser{cutter: cutter, synonyms: newSynonyms(groups)}
}

// For returns the parser for a collection.
func (p *Parser) For(collection *schema.Collection) *Parser {
	text := collection.Has(schema.Text)
	noTags := text && !collection.Has(schema.Tags)
	if text == p.text && noTags == p.noTags {
		return p
	}
	return &Parser{cutter: p.cutter, synonyms: p.synonyms, text: text, noTags: noTags}
}

// CheckLength refuses a query past MaxBytes.
func CheckLength(q string) error {
	if len(q) > MaxBytes {
		return fmt.Errorf("the query has %d bytes; the limit is %d, so shorten it", len(q), MaxBytes)
	}
	return nil
}

// clause is a term with its alternatives. A record earns one point for each of three
// levels: it has the term's words (match), a tag contains the term (contains), and
// a tag equals it (equal). Each level implies the one before.
type clause struct {
	match, contains, equal []Node
	// words are the conditions of its single words, of which MatchAny needs one.
	words []Node
	// excludes has the alternatives that are exclusions, which score nothing.
	excludes []Node
}

// Parse fails only on text past a limit.
func (p *Parser) Parse(q string, mode Mode) (Query, error) {
	if err := CheckLength(q); err != nil {
		return Query{}, err
	}
	terms := Split(q).Terms
	switch {
	case len(terms) > MaxTerms:
		return Query{}, fmt.Errorf("the query has %d terms; the limit is %d, so shorten it", len(terms), MaxTerms)
	case len(terms) == 0 && strings.TrimSpace(q) != "":
		return Query{Match: Or()}, nil
	}
	clauses := make([]clause, 0, len(terms))
	synonyms := p.synonyms.of(terms)
	ranking := phrases{cutter: p.cutter, sentence: mode == MatchAny, long: len(q) > longQuery}
	for i, term := range terms {
		if !term.Alternative {
			clauses = append(clauses, clause{})
		}
		p.add(&clauses[len(clauses)-1], &ranking, term, synonyms[i])
	}
	parsed := p.allOf
	if mode == MatchAny {
		parsed = p.anyOf
	}
	result := parsed(clauses)
	result.Phrases = ranking.list
	if p.noTags {
		result.Bonuses = nil
	}
	return result, nil
}

// add makes a term and its synonyms further alternatives of c.
func (p *Parser) add(c *clause, ranking *phrases, term Term, synonyms []string) {
	found := contains(term.Text)
	if term.Prefix {
		found.Op = OpPrefix
	}
	var words []Node
	switch {
	case term.Excluded:
		c.excludes = append(c.excludes, Not(found))
		return
	case term.Quoted:
		words = []Node{found}
	case term.Prefix:
		// The words of c+* do not find c++, though it starts so.
		words = p.words(term.Text, true)
		if len(words) > 1 || words[0].Text != term.Text {
			words = orAny(words, []Node{found})
		}
	default:
		// A tag that contains the term holds each of its words too.
		words = p.widenedWords(term.Text)
	}
	others := p.matchEach(synonyms)
	if p.text {
		ranking.addTerm(term, words, others)
	}
	if len(c.match) > 0 {
		// Alternatives count as their best one, not as their sum.
		c.words = []Node{Or(slices.Concat(c.words, words, others)...)}
	} else {
		c.words = orAny(words, others)
	}
	all := And(words...)
	if term.Plain() && len(all.Args) > 0 {
		all.Text = term.Text
	}
	c.match = append(append(c.match, all), others...)
	for _, text := range append(synonyms, term.Text) {
		c.contains = append(c.contains, contains(text))
		c.equal = append(c.equal, Node{Op: OpEqual, Text: text})
	}
}

func (c *clause) tiers() []Bonus {
	if len(c.match) == 0 {
		return nil
	}
	return []Bonus{{Or(c.contains...), 1}, {Or(c.equal...), 1}}
}

func (p *Parser) allOf(clauses []clause) Query {
	var q Query
	match := make([]Node, 0, len(clauses))
	for _, c := range clauses {
		match = append(match, Or(append(c.excludes, c.match...)...))
		if len(c.excludes) == 0 && !p.text {
			q.Base++
		} else if len(c.match) > 0 {
			q.Bonuses = append(q.Bonuses, Bonus{Or(c.match...), 1})
		}
		q.Bonuses = append(q.Bonuses, c.tiers()...)
	}
	q.Match = And(match...)
	return q
}

func (p *Parser) anyOf(clauses []clause) Query {
	var q Query
	var required, enough []Node
	seen := map[string]bool{}
	// With tags only, matching one more word outweighs all the tiers' points.
	// With a text field it must not, since BM25 ranks better than a count of words.
	perWord := 2*len(clauses) + 1
	if p.text {
		perWord = 1
	}
	for _, c := range clauses {
		if len(c.match) == 0 {
			required = append(required, Or(c.excludes...))
			continue
		}
		enough = append(enough, c.excludes...)
		for _, word := range c.words {
			if name := word.String(); !seen[name] {
				seen[name] = true
				enough = append(enough, word)
				q.Bonuses = append(q.Bonuses, Bonus{word, perWord})
			}
		}
		q.Bonuses = append(q.Bonuses, c.tiers()...)
	}
	if len(enough) > 0 {
		required = append(required, Or(enough...))
	}
	q.Match = And(required...)
	return q
}
