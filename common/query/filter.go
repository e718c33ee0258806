package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"bole/common/schema"
)

// Limits on a filter. A list of a few thousand keys fits; they bound the
// parser's stack and the work that one request can ask of every shard.
const (
	MaxFilterBytes      = 65536
	MaxFilterDepth      = 64
	MaxFilterConditions = 512
)

// ParseFilter returns the condition that text puts on the collection's records. An
// empty text puts none. An error gives the position, the cause and the fix.
func ParseFilter(collection *schema.Collection, text string, clock *Clock) (Node, error) {
	switch {
	case len(text) > MaxFilterBytes:
		return Node{}, fmt.Errorf("the filter has %d bytes; the limit is %d, so shorten it", len(text), MaxFilterBytes)
	case !utf8.ValidString(text):
		return Node{}, errors.New("the filter is not UTF-8; encode it as UTF-8")
	case strings.TrimSpace(text) == "":
		return And(), nil
	}
	tokens, err := lex(text)
	if err != nil {
		return Node{}, err
	}
	p := filterParser{collection: collection, clock: clock, text: text, tokens: tokens}
	node, ok := p.disjunction()
	switch {
	case !ok || p.tokens[p.at].kind != endToken:
		return Node{}, p.syntaxError()
	case p.invalid != nil:
		return Node{}, p.invalid
	}
	return node, nil
}

// ParseOpenFilter is ParseFilter for records that have no schema. Any name is a field, and its values stay as they were written.
func ParseOpenFilter(text string) (Node, error) { return ParseFilter(nil, text, nil) }

// filterParser is a recursive-descent parser of this grammar:
//
//	disjunction = conjunction { "or" conjunction }
//	conjunction = negation { "and" negation }
//	negation    = { "not" } ( condition | [ name "has" ] "(" disjunction ")" )
//	condition   = name ( comparison value | "is" [ "not" ] "null" | [ "not" ] test )
//	test        = "in" "(" value { "," value } ")" | "between" value "and" value | ( "like" | "contains" ) string
//	value       = string | number | "now" [ ( "+" | "-" ) duration ]
//
// A rule that reports false leaves at on the token that does not fit.
type filterParser struct {
	// collection is nil for ParseOpenFilter.
	collection *schema.Collection
	clock      *Clock
	text       string
	// tokens ends with an endToken, which is never consumed.
	tokens     []token
	at         int
	conditions int
	// join is set within the brackets of its has, where collection has just the fields of its rows.
	join string
	// invalid is about the first condition that does not suit the collection.
	// Parsing goes on after it, because a syntax error takes precedence.
	invalid error
}

// accept consumes the next token if it is that keyword or punctuation.
func (p *filterParser) accept(text string) bool {
	if p.tokens[p.at].text != text {
		return false
	}
	p.at++
	return true
}

// value consumes a string or a number, and adds it to c.
func (p *filterParser) value(c *condition) bool {
	next := p.tokens[p.at]
	if next.kind != stringToken && next.kind != numberToken && !next.isNow() {
		return false
	}
	p.at++
	c.values = append(c.values, unquote(next.text))
	return true
}

func (p *filterParser) disjunction() (Node, bool) { return p.list(OpOr, p.conjunction) }

func (p *filterParser) conjunction() (Node, bool) { return p.list(OpAnd, p.negation) }

// list parses operands with op's keyword between them.
func (p *filterParser) list(op Op, operand func() (Node, bool)) (Node, bool) {
	args := make([]Node, 0, 4)
	for {
		arg, ok := operand()
		if !ok {
			return Node{}, false
		}
		args = append(args, arg)
		if !p.accept(string(op)) {
			return join(op, args), true
		}
	}
}

func (p *filterParser) negation() (node Node, ok bool) {
	negated := false
	for p.accept("not") {
		negated = !negated
	}
	if p.accept("(") {
		node, ok = p.disjunction()
		ok = ok && p.accept(")")
	} else {
		node, ok = p.condition()
	}
	if negated {
		node = Not(node)
	}
	return node, ok
}

func (p *filterParser) condition() (Node, bool) {
	name := p.tokens[p.at]
	if p.collection == nil && name.kind == stringToken {
		// A member of JSON may have any name.
		name.text = unquote(name.text)
	} else if name.kind != nameToken {
		return Node{}, false
	}
	p.at++
	// It is no keyword, so a field may have that name.
	if p.collection != nil && strings.EqualFold(p.tokens[p.at].text, "has") {
		p.at++
		return p.has(name)
	}
	c := condition{field: name.text}
	if !p.predicate(&c) {
		return Node{}, false
	}
	p.conditions++
	if p.conditions > MaxFilterConditions && p.invalid == nil {
		p.invalid = errorAt(p.text, name.offset, "the filter has more than the limit of %d conditions; put values of one field in one in (…)", MaxFilterConditions)
	}
	if p.invalid != nil {
		return Node{}, true
	}
	node, err := c.compile(p.collection, p.clock)
	if p.join != "" && !slices.ContainsFunc(p.collection.Names(), func(name string) bool { return strings.EqualFold(name, c.field) }) {
		err = fmt.Errorf("%s is no field of the rows of %s, which have %s; put its condition outside the brackets", c.field, p.join, strings.Join(p.collection.Names()[1:], ", "))
	}
	if err != nil {
		p.invalid = errorAt(p.text, name.offset, "%v", err)
	}
	if c.negated {
		node = Not(node)
	}
	return node, true
}

// predicate parses what follows a field's name into c.
func (p *filterParser) predicate(c *condition) bool {
	switch op := p.tokens[p.at].text; op {
	case "=", "<", "<=", ">", ">=":
		p.at++
		c.op = op
		return p.value(c)
	case "!=", "<>":
		p.at++
		c.op, c.negated = "=", true
		return p.value(c)
	case "is":
		p.at++
		c.op, c.negated = "null", p.accept("not")
		return p.accept("null")
	}
	c.negated = p.accept("not")
	c.op = p.tokens[p.at].text
	switch {
	case p.accept("in"):
		ok := p.accept("(") && p.value(c)
		for ok && p.accept(",") {
			ok = p.value(c)
		}
		return ok && p.accept(")")
	case p.accept("between"):
		return p.value(c) && p.accept("and") && p.value(c)
	case p.accept("like"):
		return p.tokens[p.at].kind == stringToken && p.value(c)
	case strings.EqualFold(c.op, "contains"):
		// It is no keyword, so a field may have that name.
		p.at, c.op = p.at+1, "contains"
		return p.tokens[p.at].kind == stringToken && p.value(c)
	}
	return false
}

// syntaxError describes the token that does not fit. The token before it decides what was expected.
func (p *filterParser) syntaxError() error {
	var before token
	if p.at > 0 {
		before = p.tokens[p.at-1]
	}
	unexpected := p.tokens[p.at]
	expected := "a condition, such as city = '北京'"
	switch {
	case before.kind == comparisonToken && unexpected.text == "null":
		expected = "a value; to test for an unknown one, write is null or is not null"
	case before.kind == comparisonToken, before.text == ",", before.text == "between", before.text == "like", strings.EqualFold(before.text, "contains"):
		expected = "a value, with quotes around text, such as '北京'"
	case before.text == "in":
		expected = "a list in brackets, such as ('北京', '上海')"
	case strings.EqualFold(before.text, "has") && p.at > 1 && p.tokens[p.at-2].kind == nameToken:
		expected = "a condition in brackets, such as job has (years >= 3)"
	case before.text == "is":
		expected = "null or not null"
	case before.kind == nameToken:
		expected = "one of = != < <= > >= in between like contains is"
	case before.kind == stringToken, before.kind == nowToken, before.kind == numberToken, before.text == ")", before.text == "null":
		expected = "and, or, a comma in a list, or as many ) as there are ("
	case before.text == "(":
		expected += ", or after in a value in quotes"
	}
	if unexpected.kind == endToken {
		return errorAt(p.text, unexpected.offset, "the filter ends too early; expected %s", expected)
	}
	return errorAt(p.text, unexpected.offset, "unexpected %.40s; expected %s", unexpected.text, expected)
}

// errorAt returns an error at a byte of a filter. It counts characters from 1, as a reader does.
func errorAt(filter string, offset int, format string, args ...any) error {
	return fmt.Errorf("at character %d: %s", utf8.RuneCountInString(filter[:offset])+1, fmt.Sprintf(format, args...))
}
