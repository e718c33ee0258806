package query

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
)

// condition is a filter's test of one field, as it was written.
type condition struct {
	field string
	// op is one of = < <= > >= in between like contains null.
	op      string
	values  []string
	negated bool
}

// compile checks the condition against the collection, and returns its node without the negation.
func (c *condition) compile(collection *schema.Collection, clock *Clock) (Node, error) {
	if collection == nil {
		return c.open(), nil
	}
	field, _, err := collection.Find(c.field)
	if err != nil {
		return Node{}, err
	}
	switch {
	case c.op == "null" && field.Type == schema.KeyType:
		return Or(), nil
	case c.op == "null":
		return Node{Op: OpNull, Field: field.Name}, nil
	case c.op == "contains" && field.Type != schema.Text && field.Type != schema.Tags:
		return Node{}, fmt.Errorf("%s is no text and no tags, so contains does not apply; use = or like", field.Name)
	case c.op == "contains":
		return Containing(field, c.values[0]), nil
	case field.Type == schema.Text:
		return Node{}, fmt.Errorf("%s is text, so a filter can only ask whether it is null or contains '…'; search it with q, or make it an enum or tags", field.Name)
	case c.op == "like" && field.Type == schema.KeyType:
		return Node{}, fmt.Errorf("%s is the key, so like does not apply; use =, in or between", field.Name)
	case c.op == "like" && field.Type.Ranged():
		return Node{}, fmt.Errorf("%s is a number or a time, so like does not apply; use =, in or between", field.Name)
	case c.op == "like":
		return Node{Op: OpLike, Field: field.Name, Text: c.values[0]}, nil
	case c.op == "in":
		args := make([]Node, len(c.values))
		for i, value := range c.values {
			args[i], err = compare(collection, field, "=", value, clock)
			if err != nil {
				return Node{}, err
			}
		}
		return Or(args...), nil
	case c.op == "between":
		from, err := compare(collection, field, ">=", c.values[0], clock)
		if err != nil {
			return Node{}, err
		}
		to, err := compare(collection, field, "<=", c.values[1], clock)
		if field.List() {
			return Node{Op: OpHas, Field: field.Rows, Args: []Node{And(from, to)}}, err
		}
		return And(from, to), err
	}
	return compare(collection, field, c.op, c.values[0], clock)
}

// open returns the node of a condition on a field of no known type.
func (c *condition) open() Node {
	test := func(op Op, value string) Node { return Node{Op: op, Field: c.field, Text: value} }
	switch c.op {
	case "null":
		return test(OpNull, "")
	case "like", "contains":
		return test(Op(c.op), c.values[0])
	case "between":
		return And(test(OpAtLeast, c.values[0]), test(OpAtMost, c.values[1]))
	case "in":
		args := make([]Node, len(c.values))
		for i, value := range c.values {
			args[i] = test(OpIs, value)
		}
		return Or(args...)
	}
	return test(opOf(c.op), c.values[0])
}

// Containing returns the condition that a text or a tag holds what a quoted term would find.
func Containing(field *schema.Field, text string) Node {
	text = fold.String(strings.TrimSpace(text))
	if !searchable(text) {
		return Or()
	}
	return Or(append(otherSpellings(text), contains(text))...).in(fields{name: field.Name})
}

// Equal returns the condition field = value, for a tags or an enum field.
func Equal(field *schema.Field, value string) Node {
	node := Node{Op: OpIs, Field: field.Name}
	if field.Type == schema.Tags {
		node.Op, node.Text = OpEqual, fold.String(schema.Trim(value))
	} else {
		node.Text = field.Normalize(value)
	}
	if node.Text == "" {
		node.Op = OpNull
	}
	return node
}

func compare(collection *schema.Collection, field *schema.Field, op, value string, clock *Clock) (Node, error) {
	switch {
	case field.Type == schema.KeyType:
		return compareKey(collection, op, value)
	case field.Type.Ranged():
		return compareRanged(field, op, value, clock)
	case op == "=":
		return Equal(field, value), nil
	case len(field.Order) == 0:
		return Node{}, fmt.Errorf("%s has no order; use =, !=, in or like", field.Name)
	}
	bound := slices.Index(field.Order, field.Normalize(value))
	if bound < 0 {
		return Node{}, fmt.Errorf("%.40q has no place in the order of %s; compare with one of %s, or use = or in",
			value, field.Name, strings.Join(field.Order, " < "))
	}
	var values []Node
	for i, ordered := range field.Order {
		if i < bound && op[0] == '<' || i > bound && op[0] == '>' || i == bound && strings.HasSuffix(op, "=") {
			values = append(values, Equal(field, ordered))
		}
	}
	return Or(values...), nil
}

func compareRanged(field *schema.Field, op, text string, clock *Clock) (Node, error) {
	if field.Type == schema.Time {
		var err error
		text, err = clock.Resolve(text)
		if err != nil {
			return Node{}, err
		}
	}
	value, err := field.Parse(text)
	if err == nil && value == "" {
		err = fmt.Errorf("%s is compared with an empty value; to test for an unknown one, write is null", field.Name)
	}
	return Node{Op: opOf(op), Field: field.Name, Text: value}, err
}

func opOf(comparison string) Op {
	return map[string]Op{"=": OpIs, "<": OpBelow, "<=": OpAtMost, ">=": OpAtLeast, ">": OpAbove}[comparison]
}

// KeyIs returns the condition that a record has a key.
func KeyIs(collection *schema.Collection, key schema.Key) Node {
	if collection.KeyForms == nil {
		return Node{Op: OpKeys, Min: key.Number, Max: key.Number}
	}
	return Node{Op: OpIs, Field: collection.Key.Name, Text: collection.KeyText(key)}
}

// compareKey takes any whole number, also one that no key can be.
func compareKey(collection *schema.Collection, op, value string) (Node, error) {
	compared := Node{Op: opOf(op), Field: collection.Key.Name, Text: value}
	if collection.KeyForms != nil {
		_, err := collection.ParseKey(value)
		return compared, err
	}
	bound, ok := new(big.Int).SetString(value, 10)
	if !ok && collection.Unbound {
		return compared, nil
	} else if !ok {
		return Node{}, fmt.Errorf("%s is a whole number, and %.40q is not; write it in digits", collection.Key.Name, value)
	}
	switch op {
	case "<":
		bound.Sub(bound, big.NewInt(1))
	case ">":
		bound.Add(bound, big.NewInt(1))
	}
	keys := Node{Op: OpKeys, Max: math.MaxUint64}
	below, above := op[0] == '<', op[0] == '>'
	if !bound.IsUint64() {
		if negative := bound.Sign() < 0; negative && above || !negative && below {
			return keys, nil
		}
		return Or(), nil
	}
	if !below {
		keys.Min = bound.Uint64()
	}
	if !above {
		keys.Max = bound.Uint64()
	}
	return keys, nil
}
