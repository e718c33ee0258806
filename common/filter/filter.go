// Package filter parses the filter language into the query tree.
package filter

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"bole/common/query"
	"bole/common/schema"
)

// Limits on a filter. A list of a few thousand keys fits; they bound the
// parser's stack and the work that one request can ask of every shard.
const (
	MaxBytes      = 65536
	MaxDepth      = 64
	MaxConditions = 512
)

type disjunction struct {
	Args []*conjunction `parser:"@@ ('or' @@)*"`
}

type conjunction struct {
	Args []*negation `parser:"@@ ('and' @@)*"`
}

type negation struct {
	Nots      []string     `parser:"@'not'*"`
	Condition *condition   `parser:"( @@"`
	Group     *disjunction `parser:"| '(' @@ ')' )"`
}

// condition has the numbers of its names and values, which count the tokens from 1.
type condition struct {
	Field      int    `parser:"@Name"`
	Comparison string `parser:"( @('=' | '!=' | '<>' | '<' | '<=' | '>' | '>=')"`
	Value      int    `parser:"  @(String | Number)"`
	IsNot      bool   `parser:"| 'is' @'not'?"`
	Null       bool   `parser:"  @'null'"`
	Not        bool   `parser:"| @'not'?"`
	In         []int  `parser:"  ( 'in' '(' @(String | Number) (',' @(String | Number))* ')'"`
	Between    []int  `parser:"  | 'between' @(String | Number) 'and' @(String | Number)"`
	Like       int    `parser:"  | 'like' @String ) )"`
}

// Parser reads filters. It is safe for concurrent use.
type Parser struct {
	grammar *participle.Parser[disjunction]
	// shapes maps a filter without its names and values to its syntax. Programs send
	// few shapes, and the grammar takes longer than a narrow search.
	shapes sync.Map
	kept   atomic.Int32
}

const maxShapes, maxShapeBytes = 1024, 256

// NewParser builds the grammar, which takes long enough to do it once.
func NewParser() *Parser {
	return &Parser{grammar: participle.MustBuild[disjunction](participle.Lexer(scanner{}), participle.UseLookahead(0))}
}

// Parse returns the condition that text puts on the collection's records. An
// empty text puts none. An error gives the position, the cause and the mend.
func (p *Parser) Parse(collection *schema.Collection, text string) (query.Node, error) {
	switch {
	case len(text) > MaxBytes:
		return query.Node{}, fmt.Errorf("the filter has %d bytes; the limit is %d, so shorten it", len(text), MaxBytes)
	case !utf8.ValidString(text):
		return query.Node{}, errors.New("the filter is not UTF-8; encode it as UTF-8")
	case strings.TrimSpace(text) == "":
		return query.And(), nil
	}
	node, err := p.parse(collection, text)
	var syntax participle.Error
	if errors.As(err, &syntax) {
		err = explain(text, syntax.Position().Offset)
	}
	if located := (*fault)(nil); errors.As(err, &located) {
		err = fmt.Errorf("at character %d: %s", utf8.RuneCountInString(text[:located.offset])+1, located.cause)
	}
	return node, err
}

func (p *Parser) parse(collection *schema.Collection, text string) (query.Node, error) {
	source := scanner{text: text}
	tokens, shape := make([]lexer.Token, 0, 16), make([]byte, 0, maxShapeBytes)
	for {
		token, err := source.Next()
		if err != nil {
			return query.Node{}, err
		}
		if tokens = append(tokens, token); token.EOF() {
			break
		}
		if shape = append(shape, byte(token.Type)); !isLiteral(token) {
			shape = append(shape, token.Value...)
		}
	}
	tree, err := p.syntax(string(shape), tokens)
	if err != nil {
		return query.Node{}, err
	}
	return (&compiler{collection: collection, tokens: tokens}).disjunction(tree)
}

func (p *Parser) syntax(shape string, tokens []lexer.Token) (*disjunction, error) {
	if tree, known := p.shapes.Load(shape); known {
		return tree.(*disjunction), nil
	}
	peeking, err := lexer.Upgrade(&numbered{tokens: tokens})
	if err != nil {
		return nil, err
	}
	tree, err := p.grammar.ParseFromLexer(peeking)
	if err == nil && len(shape) <= maxShapeBytes {
		if p.kept.Add(1)%maxShapes == 0 {
			p.shapes.Clear()
		}
		p.shapes.Store(shape, tree)
	}
	return tree, err
}

// fault is a mistake at a byte of the filter.
type fault struct {
	offset int
	cause  string
}

func (f *fault) Error() string { return f.cause }

func faultAt(offset int, format string, args ...any) error {
	return &fault{offset, fmt.Sprintf(format, args...)}
}

// explain words a syntax error by the token at offset and the one before it.
func explain(text string, offset int) error {
	var before, token lexer.Token
	for tokens := (&scanner{text: text}); ; before = token {
		// The whole text has been scanned once, so Next cannot fail.
		if token, _ = tokens.Next(); token.EOF() || token.Pos.Offset >= offset {
			break
		}
	}
	mend := "a condition, such as city = '北京'"
	switch {
	case before.Type == comparisonToken && token.Value == "null":
		mend = "a value; to test for an unknown one, write is null or is not null"
	case before.Type == comparisonToken, before.Value == ",", before.Value == "between", before.Value == "like":
		mend = "a value, with quotes around text, such as '北京'"
	case before.Value == "in":
		mend = "a list in brackets, such as ('北京', '上海')"
	case before.Value == "is":
		mend = "null or not null"
	case before.Type == nameToken:
		mend = "one of = != < <= > >= in between like is"
	case before.Type == stringToken, before.Type == numberToken, before.Value == ")", before.Value == "null":
		mend = "and, or, a comma in a list, or as many ) as there are ("
	case before.Value == "(":
		mend += ", or after in a value in quotes"
	}
	if token.EOF() {
		return faultAt(token.Pos.Offset, "the filter ends too early; expected %s", mend)
	}
	return faultAt(token.Pos.Offset, "unexpected %.40s; expected %s", token.Value, mend)
}
