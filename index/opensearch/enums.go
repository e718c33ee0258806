package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/search"
)

// valueLookup asks which spellings the searched enums have of some folded texts. Most have none, or just the text
// itself, which two counts tell.
type valueLookup struct {
	columns []*column
	texts   []string
}

// valueLookup returns nil if there is nothing to ask.
func (r *reader) valueLookup(texts []string) *valueLookup {
	if len(texts) == 0 {
		return nil
	}
	columns := slices.DeleteFunc(slices.Clone(r.searched()), func(c *column) bool { return c.Type != schema.Enum })
	if len(columns) == 0 {
		return nil
	}
	return &valueLookup{columns, slices.Compact(slices.Sorted(slices.Values(texts)))}
}

// search counts, for each column and text, the records that have it, and those that have just that spelling.
func (l *valueLookup) search(visible clause) object {
	var holders []clause
	counted := object{}
	for i, text := range l.texts {
		term := termOf(text)
		for _, c := range l.columns {
			holders = append(holders, oneOf(c.term, term))
			counted[fmt.Sprint(c.term, "_", i)], counted[fmt.Sprint(c.value, "_", i)] = oneOf(c.term, term).dsl(), oneOf(c.value, clip(text)).dsl()
		}
	}
	return object{"size": 0, "query": allOf(visible, anyOf(holders...)).dsl(), "aggs": object{"counts": object{"filters": object{"filters": counted}}}}
}

// values returns what a search.Result has of a lookup, given the reply to its search.
func (r *reader) values(ctx context.Context, l *valueLookup, a *reply) (values []search.Value, _ error) {
	var counts struct{ Buckets map[string]bucket }
	if err := a.aggregation("counts", &counts); err != nil {
		return nil, err
	}
	for _, c := range l.columns {
		respelled := &spellingLookup{columns: []*column{c}}
		for i, text := range l.texts {
			switch all := counts.Buckets[fmt.Sprint(c.term, "_", i)].Count; {
			case all == 0:
			case all == counts.Buckets[fmt.Sprint(c.value, "_", i)].Count && !c.List():
				values = append(values, search.Value{Field: c.Name, Folded: text, Value: text})
			default:
				respelled.terms = append(respelled.terms, termOf(text))
			}
		}
		if respelled.terms == nil {
			continue
		}
		spellings, err := r.spellings(ctx, respelled, r.visible)
		if err != nil {
			return nil, err
		}
		for _, count := range spellings[0] {
			values = append(values, search.Value{Field: c.Name, Folded: fold.String(count.Value), Value: count.Value})
		}
	}
	slices.SortFunc(values, func(a, b search.Value) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Value, b.Value))
	})
	return values, nil
}
