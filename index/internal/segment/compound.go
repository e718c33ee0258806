package segment

import (
	"context"

	"bole/common/query"
	"bole/index/internal/postings"
)

// soleField returns the tags field that is all that a node without a Field tests, if there is one.
func (s *Segment) soleField(in scope) (field int, sole bool) {
	fields := 0
	for i, v := range s.tags {
		if v != nil {
			field, fields = i, fields+1
		}
	}
	return field, fields == 1 && (in == tagsOnly || len(s.texts) == 0)
}

// compound returns the list of a term of several words, such as 软件测试工程师, which
// is kept as a word's is. It is mostly far shorter than any of theirs.
func (s *Segment) compound(ctx context.Context, node *query.Node, field int) (*list, error) {
	// Synonyms and the dictionary decide the words, so the term's text would not name them.
	name := term{node.Op, field, node.String()}
	if kept := s.lists.find(name); kept != nil {
		return kept, nil
	}
	words, err := s.planGroup(ctx, node, tagsOnly)
	if err != nil {
		return nil, err
	}
	whole, isTag := s.tag(field, node.Text).plan().set, false
	made := s.space.Keep(func(scratch *postings.Scratch) postings.Set {
		set := narrow(ctx, scratch, s.space.All(), &words)
		// Often the term finds just the holders of the tag that it spells, whose list is there already.
		if isTag = whole != nil && whole.Len() == set.Len() && scratch.And(set, *whole).Len() == set.Len(); isTag {
			return postings.Set{}
		}
		return set
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	bytes := len(name.text) + made.Bytes()
	if isTag {
		made = *whole
	}
	return s.lists.keep(name.owned(), made, nil, bytes, words.bytes()), nil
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
