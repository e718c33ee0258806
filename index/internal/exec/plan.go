package exec

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
)

// plan is a query node whose postings have been looked up in one segment.
type plan struct {
	// op is and, or, not or opRange, or else empty for a leaf.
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
}

const opRange query.Op = "range"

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
	// tagsOnly says that a node without a Field tests no text field.
	tagsOnly bool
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
	}
	if err := ctx.Err(); err != nil {
		return plan{}, err
	}
	if node.Field == "" {
		return p.everyField(ctx, node)
	}
	_, field, err := p.Collection.Find(node.Field)
	if err != nil || field == schema.KeyIndex {
		return plan{}, cmp.Or(err, errors.New("the key takes only a range"))
	}
	if p.Fields[field].Numeric != nil {
		return p.numericRange(node, field)
	}
	if enum := p.Fields[field].Enum; enum != nil && (node.Op == query.OpIs || node.Op == query.OpNull) {
		code, known := enum.Codes[node.Text]
		if !known {
			return plan{}, nil
		}
		value := leaf(new(enum.Postings.Set(int32(code))))
		if enum.Packed {
			value.enum, value.code = enum, code
		}
		return value, nil
	}
	list, err := p.Postings(ctx, segment.Term{Op: node.Op, Field: field, Text: node.Text})
	return termLeaf(list), err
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
	return plan{op: opRange, numeric: index, code: uint32(from), endCode: uint32(to), cost: index.Count(uint32(from), uint32(to))}, nil
}

func (p planner) everyField(ctx context.Context, node *query.Node) (plan, error) {
	var union plan
	for i := range p.Fields {
		if field := &p.Fields[i]; field.Tags == nil && (p.tagsOnly || field.Text == nil) {
			continue
		}
		list, err := p.Postings(ctx, segment.Term{Op: node.Op, Field: i, Text: node.Text})
		if err != nil {
			return plan{}, err
		}
		if next := termLeaf(list); union.cost == 0 {
			union = next
		} else {
			union = plan{op: query.OpOr, args: []plan{union, next}, cost: union.cost + next.cost}
		}
	}
	return union, nil
}

func (p planner) group(ctx context.Context, node *query.Node) (plan, error) {
	if node.Op == query.OpNot && len(node.Args) != 1 {
		return plan{}, errors.New("not takes one argument")
	}
	group := plan{op: node.Op, args: make([]plan, len(node.Args)), cost: p.Size()}
	sum := 0
	for i := range node.Args {
		arg, err := p.plan(ctx, &node.Args[i])
		if err != nil || node.Op == query.OpAnd && arg.cost == 0 {
			return plan{}, err
		}
		group.args[i], sum = arg, sum+arg.cost
	}
	switch {
	case node.Op == query.OpOr:
		group.cost = min(sum, group.cost)
	case node.Op == query.OpAnd && len(group.args) > 0:
		// The shortest list goes first, so that each step has the least to do.
		slices.SortFunc(group.args, func(a, b plan) int { return a.cost - b.cost })
		group.cost = group.args[0].cost
	}
	return group, nil
}

// intersect returns the records of within that match the plan. If ctx ends it returns
// any set, so the caller must check ctx before it trusts one.
func (p *plan) intersect(ctx context.Context, scratch *postings.Scratch, within postings.Set) postings.Set {
	if within.Len() == 0 || p.cost == 0 || before(ctx, min(within.Len(), p.cost), perPosting) != nil {
		return postings.Set{}
	}
	switch p.op {
	case query.OpAnd:
		for i := range p.args {
			within = p.args[i].intersect(ctx, scratch, within)
		}
		return within
	case opRange:
		return p.numeric.Intersect(scratch, within, p.code, p.endCode)
	case query.OpNot:
		return scratch.AndNot(within, p.args[0].intersect(ctx, scratch, within))
	case query.OpOr:
		sets := make([]postings.Set, len(p.args))
		for i := range p.args {
			// Leaves are united as they are and intersected once, unless within is so
			// small that probing each leaf is quicker.
			if arg := &p.args[i]; arg.set != nil && !scratch.Few(within) {
				sets[i] = *arg.set
			} else {
				sets[i] = arg.intersect(ctx, scratch, within)
			}
		}
		if before(ctx, p.cost, perPosting) != nil {
			return postings.Set{}
		}
		return scratch.And(within, scratch.Or(sets))
	}
	if p.enum != nil {
		return scratch.Having(within, p.enum.Bits, p.code, *p.set)
	}
	return scratch.And(within, *p.set)
}
