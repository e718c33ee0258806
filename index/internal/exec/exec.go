// Package exec runs a query on segments. Matching turns the query's tree into a plan and the
// plan into a set of docIDs; collectors then count, rank and facet that set.
package exec

import (
	"context"
	"slices"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// Collector gathers one result from the matches of each segment in turn.
type Collector interface {
	// Collect must not keep m, nor any set that it made from it.
	Collect(ctx context.Context, m *Matches) error
}

// Search gives the matches of each segment to every collector. After an error the workspace must not be used again.
func Search(ctx context.Context, work *Workspace, segments []*segment.LiveSegment, node *query.Node, collectors ...Collector) error {
	for _, s := range segments {
		matches, err := match(ctx, work, s, node)
		if err != nil {
			return err
		}
		for _, collector := range collectors {
			if err := collector.Collect(ctx, matches); err != nil {
				return err
			}
		}
	}
	return nil
}

// Count is the Collector of the number of matches.
type Count struct{ Total int }

// Collect implements Collector.
func (c *Count) Collect(_ context.Context, m *Matches) error {
	c.Total += m.Len()
	return nil
}

// CountEach is the Collector of how many matches meet each of some conditions.
type CountEach struct {
	Conditions []query.Node
	Counts     []int
}

// Collect implements Collector.
func (c *CountEach) Collect(ctx context.Context, m *Matches) error {
	for i := range c.Conditions {
		mark := m.work.scratch.Mark()
		met, err := m.meeting(ctx, m.set, &c.Conditions[i])
		if err != nil {
			return err
		}
		c.Counts[i] += met.Len()
		m.work.scratch.Rewind(mark)
	}
	return nil
}

// Workspace is the reusable memory of one search at a time.
type Workspace struct {
	// Arena takes the results. It may be nil.
	Arena *shardapi.Arena

	scratch postings.Scratch
	matches Matches
	// scores is what points returns. It is all zero between searches.
	scores  []uint32
	counter postings.Counter
	counts  []int

	text      textWork
	relevance relevance
	ranker    ranker
	// weights is what phraseWeights returns.
	weights []float64
}

// Release ends a search, and lets go of the segments that the workspace served.
func (w *Workspace) Release() {
	w.scratch.Reset(nil)
	w.counter.Release()
	w.text.release()
	w.relevance.release()
	w.Arena, w.matches, w.weights = nil, Matches{}, w.weights[:0]
}

// Matches is the live records of one segment that match a query.
type Matches struct {
	segment *segment.LiveSegment
	work    *Workspace
	set     postings.Set
	// loneTerm is set if the query is just one term.
	loneTerm *segment.List
	// required has the conditions that every match meets.
	required []plan
	// counted says that the workspace's counter has read the matches.
	counted bool
}

// Len returns the number of matches.
func (m *Matches) Len() int { return m.set.Len() }

func match(ctx context.Context, work *Workspace, s *segment.LiveSegment, node *query.Node) (*Matches, error) {
	root, err := planner{s.Segment, &work.text}.plan(ctx, node)
	if err != nil {
		return nil, err
	}
	work.scratch.Reset(s.Space)
	set := work.scratch.And(root.intersect(ctx, work, s.Space.All()), s.Live)
	work.matches = Matches{segment: s, work: work, set: set, loneTerm: root.list}
	if root.op == query.OpAnd {
		work.matches.required = root.args
	}
	return &work.matches, ctx.Err()
}

func (m *Matches) plan(ctx context.Context, condition *query.Node) (plan, error) {
	return planner{m.segment.Segment, &m.work.text}.plan(ctx, condition)
}

// meeting returns those of some matches that also meet a condition.
func (m *Matches) meeting(ctx context.Context, some postings.Set, condition *query.Node) (postings.Set, error) {
	p, err := m.plan(ctx, condition)
	if err != nil {
		return some, err
	}
	return m.narrow(ctx, some, &p), ctx.Err()
}

// narrow is meeting for a plan. The caller must check ctx before it trusts the set.
func (m *Matches) narrow(ctx context.Context, some postings.Set, p *plan) postings.Set {
	// A term of one word earns its first point by the very list that found the matches.
	if p.list != nil && (p.list == m.loneTerm || slices.ContainsFunc(m.required, func(r plan) bool { return r.list == p.list })) {
		return some
	}
	return p.intersect(ctx, m.work, some)
}
