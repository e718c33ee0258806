package search

import (
	"context"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/query"
)

// Completion asks for up to Limit ways to finish the last term of Q.
type Completion struct {
	Q       string
	Mode    query.Mode
	Filter  query.Node
	Limit   int
	Partial bool
}

// Completions returns whole queries, each with the total that it finds under the filter, the greatest first
// or, for an exclusion, the least.
func Completions(ctx context.Context, backend Backend, parser *query.Parser, wanted *Completion) (*SuggestResult, error) {
	c := completer{backend: backend, parser: parser, Completion: wanted}
	typed := parser.Split(strings.TrimSpace(wanted.Q))
	terms := typed.Terms
	var err error
	if !slices.ContainsFunc(terms, hasOperator) {
		// A tag may have spaces, so all that is typed may be the start of one.
		err = c.complete(ctx, "", &query.Term{Text: fold.String(typed.Text)}, "")
	}
	if last := len(terms) - 1; err == nil && last >= 0 && (last > 0 || hasOperator(terms[0])) && terms[last].End == len(typed.Text) && terms[last].Group == nil {
		first := last
		for first > 0 && terms[first].Alternative {
			first--
		}
		err = c.complete(ctx, typed.Text[:terms[last].Body], &terms[last], typed.Text[:terms[first].Start])
	}
	if err != nil {
		return nil, err
	}
	return c.count(ctx)
}

func hasOperator(term query.Term) bool { return !term.Plain() || term.Alternative }

type completer struct {
	backend Backend
	parser  *query.Parser
	*Completion
	// tags has the folded tags that were found, and result a query for each.
	tags   []string
	result SuggestResult
	// excluding says that the last term is an exclusion.
	excluding bool
}

func (c *completer) cover(other Coverage) {
	union := func(a, b []int) []int { return slices.Compact(slices.Sorted(slices.Values(append(a, b...)))) }
	c.result.Missing, c.result.Behind = union(c.result.Missing, other.Missing), union(c.result.Behind, other.Behind)
}

// complete adds the queries that have a tag after head in place of a term, from the records that others matches.
func (c *completer) complete(ctx context.Context, head string, term *query.Term, others string) error {
	request := SuggestRequest{Mode: Complete, Text: term.Text, Limit: c.Limit, Partial: c.Partial}
	if term.Field != nil {
		request.Field = term.Field.Name
	}
	among := c.Filter
	if c.Mode == query.MatchAll && strings.TrimSpace(others) != "" {
		// Split has no operator to give AND at the end, and would take it for a word.
		parsed, err := c.parser.Parse(strings.TrimSuffix(strings.TrimSpace(others), " AND"), query.MatchAll)
		if err != nil {
			return nil //nolint:nilerr // No completion of a query that is past a limit could be searched.
		}
		among = query.And(parsed.Match, among)
	}
	if among.Op != query.OpAnd || len(among.Args) > 0 {
		request.Among = &among
	}
	found, err := c.backend.Suggest(ctx, &request)
	if err != nil {
		return err
	}
	c.cover(found.Coverage)
	typedAlready := c.parser.Split(others).Terms
	var texts []string
	for _, tag := range found.Tags {
		// After other terms, the word 开发 completes 开 better than the tag Java开发 does.
		if word := c.parser.WordAround(fold.String(tag.Value), term.Text); word != "" && len(typedAlready) > 0 && !hasOperator(*term) {
			texts = append(texts, word)
		}
		texts = append(texts, tag.Value)
	}
	c.excluding = term.Excluded
	for _, text := range texts {
		folded := fold.String(text)
		if slices.Contains(c.tags, folded) || slices.ContainsFunc(typedAlready, func(t query.Term) bool { return t.Text == folded }) {
			continue
		}
		switch parts := c.parser.Split(text).Terms; {
		case term.Quoted:
			text = query.Quote(text)
		case hasOperator(*term), slices.ContainsFunc(parts, hasOperator), len(parts) != len(strings.Fields(text)):
			text = c.parser.AsTerm(text)
		}
		c.tags, c.result.Tags = append(c.tags, folded), append(c.result.Tags, Count{Value: head + text})
	}
	return nil
}

// count gives each query its total, and drops those that find nothing.
func (c *completer) count(ctx context.Context) (*SuggestResult, error) {
	queries := c.result.Tags
	if len(queries) == 0 {
		return &c.result, nil
	}
	each := make([]query.Node, len(queries))
	for i := range queries {
		each[i] = query.Or()
		if parsed, err := c.parser.Parse(queries[i].Value, c.Mode); err == nil {
			each[i] = parsed.Match
		}
	}
	found, err := c.backend.Count(ctx, &CountRequest{Within: c.Filter, Each: each, Partial: c.Partial})
	if err != nil {
		return nil, err
	}
	c.cover(found.Coverage)
	for i := range queries {
		queries[i].Count = found.Counts[i]
	}
	queries = slices.DeleteFunc(queries, func(q Count) bool { return q.Count == 0 })
	slices.SortStableFunc(queries, func(a, b Count) int {
		if c.excluding {
			return a.Count - b.Count
		}
		return b.Count - a.Count
	})
	c.result.Tags = queries[:min(c.Limit, len(queries))]
	return &c.result, nil
}
