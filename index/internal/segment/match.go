package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/postings"
)

// plan is a query node whose lists have been looked up.
type plan struct {
	// op is and, or, not or opRange, or else empty for a leaf.
	op   query.Op
	args []plan
	// size bounds the number of records that match.
	size int

	// set is a leaf's records, and list the term that it is of, if any.
	set  *postings.Set
	list *list
	// enum is set where a leaf can also be told by its code in the postings' bits.
	enum *enum
	code uint32
	// line is set for a range, which has the codes from code up to, and without, endCode.
	line    *line
	endCode uint32
}

const opRange query.Op = "range"

// scope says which fields a node without a Field tests.
type scope bool

const tagsOnly, tagsAndText scope = false, true

func leaf(set *postings.Set) plan { return plan{set: set, size: set.Len()} }

func (l *list) plan() plan {
	if l == nil {
		return plan{}
	}
	return plan{set: &l.Set, list: l, size: l.Len()}
}

// plan fails on a tree that no parser makes, and when ctx ends: a list that is
// not yet kept can take milliseconds to make.
func (s *Segment) plan(ctx context.Context, node *query.Node, in scope) (plan, error) {
	switch node.Op {
	case query.OpAnd, query.OpOr, query.OpNot:
		if field, sole := s.soleField(in); sole && node.Text != "" {
			found, err := s.compound(ctx, node, field)
			return found.plan(), err
		}
		return s.planGroup(ctx, node, in)
	case query.OpKeys:
		from, _ := s.space.Seek(node.Min)
		to := s.Size()
		if node.Max < math.MaxUint64 {
			to, _ = s.space.Seek(node.Max + 1)
		}
		return leaf(new(s.space.Range(from, to))), nil
	}
	if err := ctx.Err(); err != nil {
		return plan{}, err
	}
	if node.Field == "" {
		return s.planEveryField(ctx, node, in)
	}
	_, field, err := s.collection.Find(node.Field)
	if err != nil || field == schema.KeyIndex {
		return plan{}, cmp.Or(err, errors.New("the key takes only a range"))
	}
	if line := s.lines[field]; line != nil {
		if p, applies := line.plan(node); applies {
			return p, nil
		}
		return plan{}, s.misfit(node.Op, field)
	}
	if enum := s.enums[field]; enum != nil && (node.Op == query.OpIs || node.Op == query.OpNull) {
		code, known := enum.codes[node.Text]
		if !known {
			return plan{}, nil
		}
		p := leaf(new(enum.holders.Set(int32(code))))
		if enum.packed {
			p.enum, p.code = enum, code
		}
		return p, nil
	}
	found, err := s.list(ctx, term{node.Op, field, node.Text})
	return found.plan(), err
}

func (s *Segment) misfit(op query.Op, field int) error {
	return fmt.Errorf("%q does not apply to the field %s", op, s.collection.Fields[field].Name)
}

func (s *Segment) planEveryField(ctx context.Context, node *query.Node, in scope) (plan, error) {
	var p plan
	for field, vocabulary := range s.tags {
		if vocabulary == nil && (in == tagsOnly || s.columns[field].Text == nil) {
			continue
		}
		found, err := s.list(ctx, term{node.Op, field, node.Text})
		if err != nil {
			return plan{}, err
		}
		if next := found.plan(); p.size == 0 {
			p = next
		} else {
			p = plan{op: query.OpOr, args: []plan{p, next}, size: p.size + next.size}
		}
	}
	return p, nil
}

func (s *Segment) planGroup(ctx context.Context, node *query.Node, in scope) (plan, error) {
	if node.Op == query.OpNot && len(node.Args) != 1 {
		return plan{}, errors.New("not takes one argument")
	}
	p := plan{op: node.Op, args: make([]plan, len(node.Args)), size: s.Size()}
	sum := 0
	for i := range node.Args {
		var err error
		if p.args[i], err = s.plan(ctx, &node.Args[i], in); err != nil {
			return plan{}, err
		}
		if sum += p.args[i].size; node.Op == query.OpAnd && p.args[i].size == 0 {
			return plan{}, nil
		}
	}
	switch {
	case node.Op == query.OpOr:
		p.size = min(sum, p.size)
	case node.Op == query.OpAnd && len(p.args) > 0:
		// The shortest list goes first, so that each step has the least to do.
		slices.SortFunc(p.args, func(a, b plan) int { return a.size - b.size })
		p.size = p.args[0].size
	}
	return p, nil
}

// narrow returns the records of within that match p. If ctx ends it returns
// any set, so the caller must look at ctx before it trusts one.
func narrow(ctx context.Context, scratch *postings.Scratch, within postings.Set, p *plan) postings.Set {
	if within.Len() == 0 || p.size == 0 || before(ctx, min(within.Len(), p.size), perPosting) != nil {
		return postings.Set{}
	}
	switch p.op {
	case query.OpAnd:
		for i := range p.args {
			within = narrow(ctx, scratch, within, &p.args[i])
		}
		return within
	case opRange:
		return p.line.narrow(scratch, within, p)
	case query.OpNot:
		return scratch.AndNot(within, narrow(ctx, scratch, within, &p.args[0]))
	case query.OpOr:
		sets := make([]postings.Set, len(p.args))
		for i := range p.args {
			// A leaf is there already, and one intersection then serves them all. But a
			// few records are sooner tried against each.
			if arg := &p.args[i]; arg.set != nil && !scratch.Few(within) {
				sets[i] = *arg.set
			} else {
				sets[i] = narrow(ctx, scratch, within, arg)
			}
		}
		if before(ctx, p.size, perPosting) != nil {
			return postings.Set{}
		}
		return scratch.And(within, scratch.Or(sets))
	}
	if p.enum != nil {
		return scratch.Having(within, p.enum.bits, p.code, *p.set)
	}
	return scratch.And(within, *p.set)
}

// Workspace is the memory that one search at a time works in.
type Workspace struct {
	scratch postings.Scratch
	// scores is what points returns. It is all zero between searches.
	scores    []int32
	relevance []float32
	// tally has taken the matches, if tallied.
	tally   postings.Tally
	tallied bool
	counts  []int
}

// Matches is the live records of a part that match a query. It is valid until
// its Workspace is used again.
type Matches struct {
	part *Part
	work *Workspace
	set  postings.Set
	// alone is set if the query is just one term.
	alone *list
	// required has the conditions that every match meets.
	required []plan
}

// Match finds the records that node matches.
func (p *Part) Match(ctx context.Context, work *Workspace, node *query.Node) (Matches, error) {
	found, err := p.plan(ctx, node, tagsAndText)
	if err != nil {
		return Matches{}, err
	}
	work.scratch.Reset(p.space)
	work.tallied = false
	m := Matches{part: p, work: work, set: work.scratch.And(narrow(ctx, &work.scratch, p.space.All(), &found), p.live), alone: found.list}
	if found.op == query.OpAnd {
		m.required = found.args
	}
	return m, ctx.Err()
}

// narrow returns the records of some, which are matches, that also meet a condition on their tags.
func (m Matches) narrow(ctx context.Context, some postings.Set, condition *query.Node) (postings.Set, error) {
	p, err := m.part.plan(ctx, condition, tagsOnly)
	// A term of one word earns its first point by the very list that found the matches.
	if err != nil || p.list != nil && (p.list == m.alone || slices.ContainsFunc(m.required, func(r plan) bool { return r.list == p.list })) {
		return some, err
	}
	return narrow(ctx, &m.work.scratch, some, &p), ctx.Err()
}

// Release lets go of the segment that the workspace last served.
func (w *Workspace) Release() {
	w.scratch.Reset(nil)
	w.tally.Release()
}

// Len returns the number of matches.
func (m Matches) Len() int { return m.set.Len() }
