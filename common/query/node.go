// Package query holds the tree of plain data that says which records match and
// how they rank, and the two parsers that make one: Parser for what a person
// types, and ParseFilter for the filter language.
package query

import (
	"cmp"
	"fmt"

	"bole/common/schema"
)

// Op is the kind of a Node.
type Op string

// The ops that combine Args. And with no Args matches every record, and Or with
// none matches no record.
const (
	OpAnd Op = "and"
	OpOr  Op = "or"
	OpNot Op = "not"
)

// The ops that look for words. Text is folded. They test the Field, or without one every searched
// field of the kinds In. An enum's value counts as a tag, but must equal a Text of one character.
const (
	// OpEqual needs a tag equal to Text.
	OpEqual Op = "equal"
	// OpContains needs a tag or a text in which Find finds Text or, for one Latin word, two neighbours that spell it.
	OpContains Op = "contains"
	// OpWord is OpContains for one Latin word that must be written as one.
	OpWord Op = "word"
	// OpPrefix needs Find to find a Text whose last word may go on.
	OpPrefix Op = "prefix"
	// OpPhone needs one of Phones whose Number is Text, or ends in those four digits.
	OpPhone Op = "phone"
)

// LooksForWords reports whether the op is one of those.
func (op Op) LooksForWords() bool {
	return op == OpContains || op == OpEqual || op == OpWord || op == OpPrefix || op == OpPhone
}

// Kinds is a set of the types of field that hold words. Zero stands for InTags and InTexts.
type Kinds uint8

// The members of Kinds.
const (
	InTags Kinds = 1 << iota
	InTexts
	InEnums
	InAll = InTags | InTexts | InEnums
)

// Has reports whether a type of field is in the set.
func (k Kinds) Has(t schema.Type) bool { return cmp.Or(k, InTags|InTexts)&kindOf(t) != 0 }

func kindOf(t schema.Type) Kinds {
	switch t {
	case schema.Tags:
		return InTags
	case schema.Text:
		return InTexts
	case schema.Enum:
		return InEnums
	}
	return 0
}

// The other ops that test one field.
const (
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
	// OpKeys needs a key that is a whole number from Min to Max, both included. Any other is compared as a number's field is.
	OpKeys Op = "keys"
	// OpHas needs one row of the join named Field to meet its one argument. On a list, any other op needs just some member to.
	OpHas Op = "has"
)

// Node is a condition on a record. Nodes are never changed once built, so trees
// may share parts.
type Node struct {
	Op    Op     `json:"op"`
	Field string `json:"field,omitempty"`
	In    Kinds  `json:"in,omitempty"`
	// Text is what a test looks for. On OpAnd and OpOr it is the typed term that was
	// cut into the Args, and does not affect matching.
	Text string `json:"text,omitempty"`
	Min  uint64 `json:"min,omitempty"`
	Max  uint64 `json:"max,omitempty"`
	Args []Node `json:"args,omitempty"`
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

// String prints the tree, as in (and contains/gte:java (not city:is:北京)). The letters after a
// slash are the Kinds: g for tags, t for texts and e for enums.
func (n Node) String() string {
	var buffer [256]byte
	return string(n.appendTo(buffer[:0]))
}

func (n *Node) appendTo(out []byte) []byte {
	switch n.Op {
	case OpAnd, OpOr, OpNot, OpHas:
		out = append(out, '(')
		if n.Op == OpHas {
			out = append(append(out, n.Field...), ':')
		}
		out = append(out, n.Op...)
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
	if n.In != 0 {
		out = append(out, '/')
		for i, letter := range "gte" {
			if n.In>>i&1 != 0 {
				out = append(out, byte(letter))
			}
		}
	}
	if n.Text != "" {
		out = append(append(out, ':'), n.Text...)
	}
	return out
}
