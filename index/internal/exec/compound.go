package exec

import (
	"context"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
)

// soleField returns the tags field that is all that a term's words are looked for in, if there is one.
func (p planner) soleField() (field int, sole bool) {
	fields := 0
	for _, i := range p.Searched {
		if p.Fields[i].Tags != nil {
			field, fields = i, fields+1
		}
	}
	return field, fields == 1 && len(p.Texts) == 0
}

// compound returns the list of a term of several words, such as 软件测试工程师. It is
// cached as a word's is, and is mostly far shorter than any of theirs.
func (p planner) compound(ctx context.Context, node *query.Node, field int) (*segment.List, error) {
	// Synonyms and the dictionary decide the words, so the term's own text would not do as a key.
	key := segment.Term{Op: node.Op, Field: field, Text: node.String()}
	if cached := p.Cached(key); cached != nil {
		return cached, nil
	}
	words, err := p.group(ctx, node)
	if err != nil {
		return nil, err
	}
	tag, isTag := p.Tag(field, node.Text), false
	set := p.Space.Materialize(func(scratch *postings.Scratch) postings.Set {
		set := words.intersectSets(ctx, scratch, nil, p.Space.All())
		// Often the term finds just the records of the tag that it spells, whose list can be shared.
		isTag = tag != nil && tag.Len() == set.Len() && scratch.And(set, tag.Set).Len() == set.Len()
		if isTag {
			return postings.Set{}
		}
		return set
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	union := postings.Union{Set: set, Added: set.Bytes(), Read: words.bytes()}
	if isTag {
		union.Set = tag.Set
	}
	return p.Cache(key, union), nil
}

// bytes returns the size of all the lists in a plan.
func (p *plan) bytes() (sum int) {
	if p.set != nil {
		return p.set.Bytes()
	}
	for i := range p.args {
		sum += p.args[i].bytes()
	}
	return sum
}
