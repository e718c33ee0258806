package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/textindex"
)

// plan is a query node whose postings have been looked up in one segment.
type plan struct {
	// op is and, or, not, opRange or opPhrase, or else empty for a leaf that is a set.
	op   query.Op
	args []plan
	// cost bounds the number of records that match.
	cost int

	// set is a leaf's records, and list the term that it is of, if any.
	set  *postings.Set
	list *segment.List
	// enum is set where a leaf can also be told by its code in the postings' bits.
	enum *segment.Enum
	code uint32
	// numeric is set for a range, which has the codes from code up to, and without, endCode.
	numeric *docvalues.NumericIndex
	endCode uint32

	// phrase is that of opPhrase. text says that the plan has one somewhere, and late is orderForUnion's.
	phrase     textindex.Phrase
	text, late bool
}

const (
	opRange  query.Op = "range"
	opPhrase query.Op = "phrase"
)

func leaf(set *postings.Set) plan { return plan{set: set, cost: set.Len()} }

func termLeaf(list *segment.List) plan {
	if list == nil {
		return plan{}
	}
	return plan{set: &list.Set, list: list, cost: list.Len()}
}

// planner makes the plans of one segment.
type planner struct {
	*segment.Segment
	text *textWork
}

// plan fails on a tree that no parser makes, and when ctx ends: a list that is
// not yet cached can take milliseconds to compute.
func (p planner) plan(ctx context.Context, node *query.Node) (plan, error) {
	switch node.Op {
	case query.OpAnd, query.OpOr, query.OpNot:
		if field, sole := p.soleField(); sole && node.Text != "" {
			list, err := p.compound(ctx, node, field)
			return termLeaf(list), err
		}
		return p.group(ctx, node)
	case query.OpKeys:
		from, _ := p.Space.Seek(node.Min)
		to := p.Size()
		if node.Max < math.MaxUint64 {
			to, _ = p.Space.Seek(node.Max + 1)
		}
		return leaf(new(p.Space.Range(from, to))), nil
	case query.OpHas:
		return p.has(ctx, node)
	}
	if err := ctx.Err(); err != nil {
		return plan{}, err
	}
	if node.Field == "" {
		return p.everyField(ctx, node)
	}
	_, field, err := p.Collection.Find(node.Field)
	if err != nil {
		return plan{}, err
	} else if field == schema.KeyIndex {
		return p.keyRange(node)
	}
	if p.Fields[field].Numeric != nil {
		return p.numericRange(node, field)
	}
	if enum := p.Fields[field].Enum; enum != nil && (node.Op == query.OpIs || node.Op == query.OpNull) {
		code, known := p.Fields[field].Code(node.Text)
		if !known {
			return plan{}, nil
		}
		value := leaf(new(enum.Postings.Set(int32(code))))
		if enum.Packed {
			value.enum, value.code = enum, code
		}
		return value, nil
	}
	if p.Fields[field].Text != nil && node.Op != query.OpNull {
		return p.inTexts(ctx, node, []int{field}, nil)
	}
	list, err := p.Postings(ctx, segment.Term{Op: node.Op, Field: field, Text: node.Text})
	return termLeaf(list), err
}

// keyRange compares a key that is no whole number.
func (p planner) keyRange(node *query.Node) (plan, error) {
	key, err := p.Collection.ParseKey(node.Text)
	if err != nil {
		return plan{}, err
	}
	atLeast, found := p.Seek(key)
	above := atLeast
	if found {
		above++
	}
	bounds, applies := map[query.Op][2]int{
		query.OpIs: {atLeast, above}, query.OpAtLeast: {atLeast, p.Size()}, query.OpAbove: {above, p.Size()}, query.OpBelow: {0, atLeast}, query.OpAtMost: {0, above},
	}[node.Op]
	if !applies {
		return plan{}, fmt.Errorf("%q does not apply to the key", node.Op)
	}
	return leaf(new(p.Space.Range(bounds[0], bounds[1]))), nil
}

// has matches the rows of a join as if they were records, and returns the records that they are of.
func (p planner) has(ctx context.Context, node *query.Node) (plan, error) {
	nested := p.Nested(node.Field)
	if nested == nil || len(node.Args) != 1 {
		return plan{}, fmt.Errorf("%q is no join that gives lists", node.Field)
	}
	// A Scratch that was never Reset has no arena, which would be as large as a dozen bitmaps of all rows.
	work := &Workspace{scratch: postings.Scratch{DocSpace: nested.Space}}
	condition, err := planner{nested.Segment, &work.text}.plan(ctx, &node.Args[0])
	if err != nil {
		return plan{}, err
	}
	rows := condition.intersect(ctx, work, nested.Space.All())
	if err := before(ctx, rows.Len(), perRecord); err != nil {
		return plan{}, err
	}
	return leaf(new(nested.Records(p.Space, rows))), nil
}

func (p planner) numericRange(node *query.Node, field int) (plan, error) {
	index := p.Fields[field].Numeric
	from, to := index.FirstKnown, p.Fields[field].Column.Distinct()
	switch {
	case node.Op == query.OpNull:
		from, to = 0, index.FirstKnown
	case node.Text == "":
		return plan{}, p.Inapplicable(node.Op, field)
	case node.Op == query.OpIs:
		from, to = index.Seek(node.Text)
	case node.Op == query.OpAtLeast:
		from, _ = index.Seek(node.Text)
	case node.Op == query.OpAbove:
		_, from = index.Seek(node.Text)
	case node.Op == query.OpBelow:
		to, _ = index.Seek(node.Text)
	case node.Op == query.OpAtMost:
		_, to = index.Seek(node.Text)
	default:
		return plan{}, p.Inapplicable(node.Op, field)
	}
	switch to - from {
	case 0:
		return plan{}, nil
	case 1:
		return leaf(new(index.Postings(uint32(from)))), nil
	}
	return plan{op: opRange, numeric: index, code: uint32(from), endCode: uint32(to), cost: min(index.Count(uint32(from), uint32(to)), p.Size())}, nil
}

func (p planner) everyField(ctx context.Context, node *query.Node) (plan, error) {
	if !node.Op.LooksForWords() {
		return plan{}, fmt.Errorf("%q needs a field", node.Op)
	}
	// One letter would be the start of too many values.
	_, size := utf8.DecodeRuneInString(node.Text)
	skipEnums := node.Op == query.OpPrefix && size == len(node.Text)
	var union plan
	for _, i := range p.Searched {
		if kind := p.Collection.Fields[i].Type; kind == schema.Text || !node.In.Has(kind) || kind == schema.Enum && skipEnums {
			continue
		}
		list, err := p.Postings(ctx, segment.Term{Op: node.Op, Field: i, Text: node.Text})
		if err != nil {
			return plan{}, err
		}
		if next := termLeaf(list); union.cost == 0 {
			union = next
		} else if next.cost > 0 {
			union = plan{op: query.OpOr, args: []plan{union, next}, cost: union.cost + next.cost}
		}
	}
	switch {
	case !node.In.Has(schema.Text) || len(p.Texts) == 0 || node.Op == query.OpEqual:
		return union, nil
	case union.cost == 0:
		return p.inTexts(ctx, node, p.Texts, nil)
	}
	return p.inTexts(ctx, node, p.Texts, []plan{union})
}

// inTexts returns the union of some plans and of a node in some text fields.
func (p planner) inTexts(ctx context.Context, node *query.Node, fields []int, args []plan) (plan, error) {
	if !node.Op.LooksForWords() || node.Op == query.OpEqual {
		return plan{}, p.Inapplicable(node.Op, fields[0])
	}
	pattern := p.text.compiler.Compile(node.Op, node.Text)
	args = slices.Grow(args, len(fields))
	for _, field := range fields {
		leaf, err := p.text.textLeaf(ctx, p.Segment, field, &pattern)
		if err != nil {
			return plan{}, err
		}
		args = append(args, leaf)
	}
	return p.textUnion(args), nil
}

// textUnion returns the or of some plans, as one flat list of those that can match.
func (p planner) textUnion(args []plan) plan {
	union := plan{op: query.OpOr, text: true}
	args = slices.DeleteFunc(args, func(arg plan) bool { return arg.cost == 0 })
	for i := 0; i < len(args); i++ {
		for args[i].op == query.OpOr && args[i].text {
			inner := args[i].args
			args = append(args, inner[1:]...)
			args[i] = inner[0]
		}
		union.cost = min(union.cost+args[i].cost, p.Size())
	}
	if len(args) == 1 {
		return args[0]
	}
	orderForUnion(args)
	union.args = args
	return union
}

func (p planner) group(ctx context.Context, node *query.Node) (plan, error) {
	if node.Op == query.OpNot && len(node.Args) != 1 {
		return plan{}, errors.New("not takes one argument")
	}
	group := plan{op: node.Op, cost: p.Size()}
	var first plan
	sum := 0
	for i := range node.Args {
		arg, err := p.plan(ctx, &node.Args[i])
		if err != nil || node.Op == query.OpAnd && arg.cost == 0 {
			return plan{}, err
		}
		if node.Op == query.OpOr && arg.cost == 0 {
			continue
		}
		if node.Op == query.OpOr && sum == 0 {
			// An or of a term's spellings and fields mostly has one argument left, and then needs no list.
			first, sum = arg, arg.cost
			continue
		}
		if group.args == nil {
			group.args = make([]plan, 0, len(node.Args))
			if node.Op == query.OpOr {
				group.args, group.text = append(group.args, first), first.text
			}
		}
		group.args, group.text, sum = append(group.args, arg), group.text || arg.text, sum+arg.cost
	}
	switch {
	case node.Op == query.OpOr && group.args == nil:
		return first, nil
	case node.Op == query.OpOr && group.text:
		return p.textUnion(group.args), nil
	case node.Op == query.OpOr:
		group.cost = min(sum, group.cost)
	case node.Op == query.OpAnd && len(group.args) > 0:
		// The shortest list goes first, so that each step has the least to do.
		slices.SortFunc(group.args, func(a, b plan) int { return a.cost - b.cost })
		group.cost = group.args[0].cost
	}
	return group, nil
}
