package query

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"strings"

	"bole/common/schema"
)

// Limits on a typed query. They bound the work that one request can ask of every shard.
const (
	MaxBytes = 8192
	MaxTerms = 256
	MaxDepth = 16
	// MaxVacancyBytes takes the place of the first two under MatchAny.
	MaxVacancyBytes = 32 << 10
)

// Mode says how many of a query's words a record must hold.
type Mode int

const (
	// MatchAll needs every term.
	MatchAll Mode = iota
	// MatchAny needs one word.
	MatchAny
)

// Parser turns typed text into a Query.
type Parser struct {
	cutter     Cutter
	cuts       *memo
	synonyms   synonyms
	collection *schema.Collection
	clock      *Clock
	everywhere reach
	// title is the greatest weight of a searched text, or 0 if there is none.
	title float32
	// weights are those of a Query.
	weights []Weight
}

// NewParser returns a parser that cuts Chinese with cutter, for a collection of tags alone. It is safe for concurrent use.
func NewParser(cutter Cutter, groups []SynonymGroup) *Parser {
	p := &Parser{cutter: cutter, cuts: &memo{seed: maphash.MakeSeed()}, synonyms: newSynonyms(groups)}
	return p.For(&schema.Collection{Fields: []schema.Field{{Type: schema.Tags}}}, nil)
}

// For returns the parser of one request to a collection, which must have only the fields that the request may see.
func (p *Parser) For(collection *schema.Collection, clock *Clock) *Parser {
	own := &Parser{cutter: p.cutter, cuts: p.cuts, synonyms: p.synonyms, collection: collection, clock: clock, everywhere: reachOf(collection)}
	for i := range collection.Fields {
		if field := &collection.Fields[i]; field.Type == schema.Text && field.Searched() {
			own.title = max(own.title, fieldsOf(field).weight)
			if cmp.Or(field.Weight, 1) != 1 {
				own.weights = append(own.weights, Weight{field.Name, field.Weight})
			}
		}
	}
	return own
}

// CheckLength refuses a query that is too long for a mode.
func CheckLength(q string, mode Mode) error {
	limit := MaxBytes
	if mode == MatchAny {
		limit = MaxVacancyBytes
	}
	if len(q) > limit {
		return fmt.Errorf("the query has %d bytes; the limit is %d, so shorten it", len(q), limit)
	}
	return nil
}

// Parsed is a typed query with what a reply says of it.
type Parsed struct {
	Query
	// Readings are those of the terms that name no field and are not excluded.
	Readings []Reading
	// Excluded has each exclusion as it was typed, with its operator.
	Excluded []string
	// Vacancy says that the text was read as prose. Its Phrases are then the words that it is ranked by.
	Vacancy bool
	// Typed has the terms, and Plain those of them that could be corrected.
	Typed Typed
	Plain []PlainTerm
}

// PlainTerm is a term with the condition that it puts on a record.
type PlainTerm struct {
	*Term
	Match Node
}

// Parse fails only on text past a limit. A vacancy is not ranked by the ignored words.
func (p *Parser) Parse(q string, mode Mode, ignored ...string) (Parsed, error) {
	if err := CheckLength(q, mode); err != nil {
		return Parsed{}, err
	}
	c := &compiler{Parser: p, ranking: phrases{Parser: p, sentence: mode == MatchAny, long: len(q) > longQuery}}
	c.Weights = p.weights
	if mode == MatchAny && (len(q) > MaxBytes || hasSeveralLines(q)) {
		return c.vacancy(Typed{Text: normalize(q)}, ignored), nil
	}
	typed := p.Split(q)
	switch {
	case mode == MatchAny && (typed.count > MaxTerms || typed.depth > MaxDepth):
		return c.vacancy(Typed{Text: typed.Text}, ignored), nil
	case mode == MatchAny && readsAsVacancy(typed.Text, p.title > 0):
		return c.vacancy(typed, ignored), nil
	case typed.count > MaxTerms:
		return Parsed{}, fmt.Errorf("the query has %d terms; the limit is %d, so shorten it", typed.count, MaxTerms)
	case typed.depth > MaxDepth:
		return Parsed{}, fmt.Errorf("the query has brackets nested deeper than the limit of %d; flatten it", MaxDepth)
	case len(typed.Terms) == 0 && strings.TrimSpace(q) != "":
		return Parsed{Query: Query{Match: Or()}}, nil
	}
	c.begin(typed)
	if mode == MatchAny {
		c.Match = c.anyOf(typed.Terms)
	} else {
		c.Match = c.allOf(typed.Terms, true)
	}
	c.Phrases = c.ranking.list
	return c.Parsed, nil
}

// titleWeight is the weight of the text that tags and enums are measured against.
func (p *Parser) titleWeight() float32 { return cmp.Or(p.title, 1) }
