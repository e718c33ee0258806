package exec

import (
	"context"

	"bole/common/query"
	"bole/index/internal/postings"
)

// intersect returns the records of within that match the plan. If ctx ends it returns
// any set, so the caller must check ctx before it trusts one.
func (p *plan) intersect(ctx context.Context, w *Workspace, within postings.Set) postings.Set {
	return p.intersectSets(ctx, &w.scratch, w, within)
}

// intersectSets is intersect for which w may be nil, if the plan has no text.
func (p *plan) intersectSets(ctx context.Context, scratch *postings.Scratch, w *Workspace, within postings.Set) postings.Set {
	if within.Len() == 0 || p.cost == 0 || before(ctx, min(within.Len(), p.cost), perPosting) != nil {
		return postings.Set{}
	}
	switch p.op {
	case query.OpAnd:
		for i := range p.args {
			within = p.args[i].intersectSets(ctx, scratch, w, within)
		}
		return within
	case opRange:
		return p.numeric.Intersect(scratch, within, p.code, p.endCode)
	case opPhrase:
		return w.holding(ctx, &p.phrase, within)
	case query.OpNot:
		return scratch.AndNot(within, p.args[0].intersectSets(ctx, scratch, w, within))
	case query.OpOr:
		if p.text {
			return p.uniteText(ctx, w, within)
		}
		sets := make([]postings.Set, len(p.args))
		for i := range p.args {
			// Leaves are united as they are and intersected once, unless within is so
			// small that probing each leaf is quicker.
			if arg := &p.args[i]; arg.set != nil && !scratch.Few(within) {
				sets[i] = *arg.set
			} else {
				sets[i] = arg.intersectSets(ctx, scratch, w, within)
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
