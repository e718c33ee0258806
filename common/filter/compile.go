package filter

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

// compiler turns the syntax of one filter into the query tree.
type compiler struct {
	collection *schema.Collection
	tokens     []lexer.Token
	conditions int
}

// text returns a name or a value by its number.
func (c *compiler) text(number int) string { return unquote(c.tokens[number-1].Value) }

// each compiles every item.
func each[T any](items []T, compile func(T) (query.Node, error)) ([]query.Node, error) {
	nodes := make([]query.Node, len(items))
	for i, item := range items {
		var err error
		if nodes[i], err = compile(item); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (c *compiler) disjunction(d *disjunction) (query.Node, error) {
	args, err := each(d.Args, func(and *conjunction) (query.Node, error) {
		args, err := each(and.Args, c.negation)
		return query.And(args...), err
	})
	return query.Or(args...), err
}

func (c *compiler) negation(n *negation) (node query.Node, err error) {
	negate := len(n.Nots)%2 == 1
	if n.Group != nil {
		node, err = c.disjunction(n.Group)
	} else {
		if node, err = c.condition(n.Condition); err != nil {
			err = faultAt(c.tokens[n.Condition.Field-1].Pos.Offset, "%v", err)
		}
		negate = negate != n.Condition.negated()
	}
	if negate {
		node = query.Not(node)
	}
	return node, err
}

func (c *condition) negated() bool {
	return c.Not || c.IsNot || c.Comparison == "!=" || c.Comparison == "<>"
}

// condition compiles the positive form of cond.
func (c *compiler) condition(cond *condition) (query.Node, error) {
	if c.conditions++; c.conditions > MaxConditions {
		return query.Node{}, fmt.Errorf("the filter has more than the limit of %d conditions; put values of one field in one in (…)", MaxConditions)
	}
	field, _, err := c.collection.Find(c.text(cond.Field))
	if err != nil {
		return query.Node{}, err
	}
	switch {
	case cond.Null && field.Type == schema.Key:
		return query.Or(), nil
	case cond.Null:
		return query.Node{Op: query.OpNull, Field: field.Name}, nil
	case field.Type == schema.Text:
		return query.Node{}, fmt.Errorf("%s is text, so a filter can only ask whether it is null; search it with q, or make it an enum or tags", field.Name)
	case cond.Like != 0 && (field.Type == schema.Key || field.Type.Ranged()):
		return query.Node{}, fmt.Errorf("%s is a number or a time, so like does not apply; use =, in or between", field.Name)
	case cond.Like != 0:
		return query.Node{Op: query.OpLike, Field: field.Name, Text: c.text(cond.Like)}, nil
	case cond.In != nil:
		args, err := each(cond.In, func(value int) (query.Node, error) { return compare(field, "=", c.text(value)) })
		return query.Or(args...), err
	case cond.Between != nil:
		from, err := compare(field, ">=", c.text(cond.Between[0]))
		if err != nil {
			return query.Node{}, err
		}
		to, err := compare(field, "<=", c.text(cond.Between[1]))
		return query.And(from, to), err
	case cond.negated():
		return compare(field, "=", c.text(cond.Value))
	}
	return compare(field, cond.Comparison, c.text(cond.Value))
}

// Equal returns the condition field = value, for a tags or an enum field.
func Equal(field *schema.Field, value string) query.Node {
	node := query.Node{Op: query.OpIs, Field: field.Name}
	if field.Type == schema.Tags {
		node.Op, node.Text = query.OpEqual, fold.String(schema.Trim(value))
	} else {
		node.Text = field.Normalize(value)
	}
	if node.Text == "" {
		node.Op = query.OpNull
	}
	return node
}

func compare(field *schema.Field, op, value string) (query.Node, error) {
	switch {
	case field.Type == schema.Key:
		return compareKey(field, op, value)
	case field.Type.Ranged():
		return compareRanged(field, op, value)
	case op == "=":
		return Equal(field, value), nil
	case len(field.Order) == 0:
		return query.Node{}, fmt.Errorf("%s has no order; use =, !=, in or like", field.Name)
	}
	bound := slices.Index(field.Order, field.Normalize(value))
	if bound < 0 {
		return query.Node{}, fmt.Errorf("%.40q has no place in the order of %s; compare with one of %s, or use = or in",
			value, field.Name, strings.Join(field.Order, " < "))
	}
	var values []query.Node
	for i, ordered := range field.Order {
		if i < bound && op[0] == '<' || i > bound && op[0] == '>' || i == bound && strings.HasSuffix(op, "=") {
			values = append(values, Equal(field, ordered))
		}
	}
	return query.Or(values...), nil
}

func compareRanged(field *schema.Field, op, text string) (query.Node, error) {
	value, err := field.Parse(text)
	if err == nil && value == "" {
		err = fmt.Errorf("%s is compared with an empty value; to test for an unknown one, write is null", field.Name)
	}
	ops := map[string]query.Op{"=": query.OpIs, "<": query.OpBelow, "<=": query.OpAtMost, ">=": query.OpAtLeast, ">": query.OpAbove}
	return query.Node{Op: ops[op], Field: field.Name, Text: value}, err
}

// compareKey takes any whole number, also one that no key can be.
func compareKey(field *schema.Field, op, value string) (query.Node, error) {
	bound, ok := new(big.Int).SetString(value, 10)
	if !ok {
		return query.Node{}, fmt.Errorf("%s is a whole number, and %.40q is not; write it in digits", field.Name, value)
	}
	switch op {
	case "<":
		bound.Sub(bound, big.NewInt(1))
	case ">":
		bound.Add(bound, big.NewInt(1))
	}
	keys := query.Node{Op: query.OpKeys, Max: math.MaxUint64}
	below, above := op[0] == '<', op[0] == '>'
	if !bound.IsUint64() {
		if negative := bound.Sign() < 0; negative && above || !negative && below {
			return keys, nil
		}
		return query.Or(), nil
	}
	if !below {
		keys.Min = bound.Uint64()
	}
	if !above {
		keys.Max = bound.Uint64()
	}
	return keys, nil
}
