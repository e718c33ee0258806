// Package query holds the tree of plain data that says which records match and
// how they rank, and the two parsers that make one: Parser for what a person
// types, and ParseFilter for the filter language.
package query

import "fmt"

// Op is the kind of a Node.
type Op string

// The ops that combine Args. And with no Args matches every record, and Or with
// none matches no record.
const (
	OpAnd Op = "and"
	OpOr  Op = "or"
	OpNot Op = "not"
)

// The ops that test one field. For the first three, Text is folded, and an empty
// Field means any tags or text field; in a Bonus, any tags field.
const (
	// OpEqual needs a tag equal to Text.
	OpEqual Op = "equal"
	// OpContains needs a tag or a text in which Find finds Text.
	OpContains Op = "contains"
	// OpPrefix is OpContains for a Text whose last word may go on.
	OpPrefix Op = "prefix"
	// OpLike needs a tag or an enum value that fits the SQL pattern in Text.
	OpLike Op = "like"
	// OpIs needs the enum value, number or time in Text.
	OpIs Op = "is"
	// OpBelow, OpAtMost, OpAtLeast and OpAbove compare a number or a time with Text.
	OpBelow   Op = "below"
	OpAtMost  Op = "at_most"
	OpAtLeast Op = "at_least"
	OpAbove   Op = "above"
	// OpNull needs an unknown value, no tags or no text.
	OpNull Op = "null"
	// OpKeys needs a key from Min to Max, both included.
	OpKeys Op = "keys"
)

// Node is a condition on a record. Nodes are never changed once built, so trees
// may share parts.
type Node struct {
	Op    Op     `json:"op"`
	Field string `json:"field,omitempty"`
	// Text is what a test looks for. On OpAnd and OpOr it is the typed term that was
	// cut into the Args, and does not affect matching.
	Text string `json:"text,omitempty"`
	Min  uint64 `json:"min,omitempty"`
	Max  uint64 `json:"max,omitempty"`
	Args []Node `json:"args,omitempty"`
}

// Bonus adds Points to the score of each record that When matches.
type Bonus struct {
	When   Node `json:"when"`
	Points int  `json:"points"`
}

// Query matches the records of Match. A record's score is Base plus its Bonuses
// and what its Phrases add.
type Query struct {
	Match   Node     `json:"match"`
	Base    int      `json:"base,omitempty"`
	Bonuses []Bonus  `json:"bonuses,omitempty"`
	Phrases []Phrase `json:"phrases,omitempty"`
}

// Where returns the query narrowed by a filter, which changes no score.
func (q Query) Where(filter Node) Query {
	q.Match = And(q.Match, filter)
	return q
}

// And matches the records that all of args match.
func And(args ...Node) Node { return join(OpAnd, args) }

// Or matches the records that any of args matches.
func Or(args ...Node) Node { return join(OpOr, args) }

// join flattens arguments of the same op, unless they are terms, and unwraps a lone one.
func join(op Op, args []Node) Node {
	if len(args) == 1 {
		return args[0]
	}
	flat := make([]Node, 0, len(args))
	for _, arg := range args {
		if arg.Op == op && arg.Text == "" {
			flat = append(flat, arg.Args...)
		} else {
			flat = append(flat, arg)
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return Node{Op: op, Args: flat}
}

// Not matches the records that arg does not.
func Not(arg Node) Node {
	if arg.Op == OpNot {
		return arg.Args[0]
	}
	return Node{Op: OpNot, Args: []Node{arg}}
}

// String prints the tree, as in (and contains:java (not city:is:北京)).
func (n Node) String() string {
	var buffer [256]byte
	return string(n.appendTo(buffer[:0]))
}

func (n *Node) appendTo(out []byte) []byte {
	switch n.Op {
	case OpAnd, OpOr, OpNot:
		out = append(append(out, '('), n.Op...)
		for i := range n.Args {
			out = n.Args[i].appendTo(append(out, ' '))
		}
		return append(out, ')')
	case OpKeys:
		return append(out, fmt.Sprintf("keys:%d-%d", n.Min, n.Max)...)
	}
	if n.Field != "" {
		out = append(append(out, n.Field...), ':')
	}
	out = append(out, n.Op...)
	if n.Text != "" {
		out = append(append(out, ':'), n.Text...)
	}
	return out
}
