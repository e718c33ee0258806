package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/shardapi"
)

// facet is counted beside a search, which is repeated until every facet is sure. So a reply's hits and counts are of one moment.
type facet interface {
	// ask adds aggregations.
	ask(aggregations object)
	// take reads them, and reports whether they are exact. If not, the next ask differs.
	take(a *reply) (sure bool, _ error)
	result(ctx context.Context) (search.Facet, error)
}

func (s *selection) facets(names []string, limit int) ([]facet, error) {
	facets := make([]facet, len(names))
	for i, name := range names {
		c, err := s.layout.find(name)
		switch {
		case err != nil:
			return nil, err
		case c.Type.Ranged():
			facets[i] = newHistogram(fmt.Sprint("f", i), s.layout, c, limit)
		default:
			facets[i] = &valueFacet{selection: s, name: fmt.Sprint("f", i), column: c, limit: limit, depth: firstDepth(limit)}
		}
	}
	return facets, nil
}

// searchWithFacets has the first of some searches count the facets.
func (r *reader) searchWithFacets(ctx context.Context, bodies []object, facets []facet) ([]reply, error) {
	for {
		if len(facets) > 0 {
			aggregations := object{}
			for _, f := range facets {
				f.ask(aggregations)
			}
			bodies[0]["aggs"] = aggregations
		}
		replies, err := r.search(ctx, bodies...)
		all := true
		for i := 0; i < len(facets) && err == nil; i++ {
			var sure bool
			sure, err = facets[i].take(&replies[0])
			all = all && sure
		}
		if all || err != nil {
			return replies, err
		}
	}
}

const (
	// maxBuckets is the most values that one field is asked for. OpenSearch allows 65,535 for a whole search by default.
	maxBuckets = 20_000
	// Each of its shards sends shardShare times as many, at least minShardSize and at most maxShardSize.
	shardShare, minShardSize, maxShardSize = 4, 1024, 4 << 20
	// deeper is how many times as many values are asked for when the leaders are in doubt.
	deeper = 16
)

// firstDepth usually shows who leads, and that no other ties.
func firstDepth(limit int) int { return limit + limit/2 + 8 }

func termsOf(field string, size, depth int) object {
	return object{"terms": object{"field": field, "size": size, "shard_size": max(shardShare*depth, minShardSize), "show_term_doc_count_error": true}}
}

// including narrows termsOf to a list of keys, or to a regular expression.
func including(aggregation object, keys any) object {
	aggregation["terms"].(object)["include"] = keys
	return aggregation
}

// byRecord makes termsOf read the values of each match, and spares numbering all values of the field after each write.
func byRecord(aggregation object) object {
	aggregation["terms"].(object)["execution_hint"] = "map"
	return aggregation
}

// buckets is the answer to termsOf, by count and then key.
type buckets struct {
	// Error bounds the count of a value that no shard sent.
	Error   int `json:"doc_count_error_upper_bound"`
	Others  int `json:"sum_other_doc_count"`
	Buckets []bucket
}

type bucket struct {
	Key   string
	Count int `json:"doc_count"`
	// Error bounds what the shards that did not send the value would add.
	Error int `json:"doc_count_error_upper_bound"`
}

// rest bounds the count of any value that is not listed.
func (b *buckets) rest() int {
	if b.Others == 0 || len(b.Buckets) == 0 {
		return b.Others
	}
	return b.Buckets[len(b.Buckets)-1].Count + b.Error
}

// most bounds the count of a listed value.
func (b *buckets) most(one bucket) int {
	if b.Others == 0 || b.Error == 0 {
		return one.Count
	}
	return one.Count + one.Error
}

// valueFacet counts an enum or tags.
type valueFacet struct {
	*selection
	name         string
	column       *column
	limit, depth int
	repeated     bool
	// leaders has the exact counts of all that could be shown. respelled says that the shown form of some may differ from its key.
	leaders   []bucket
	respelled bool
}

func (f *valueFacet) ask(aggregations object) {
	if f.column.Type == schema.Enum {
		terms := termsOf(f.column.value, min(f.depth, maxBuckets), f.depth)
		// Most enums have so few values that each shard sends all, and an error for each would double the reply.
		terms["terms"].(object)["show_term_doc_count_error"] = f.repeated
		aggregations[f.name] = terms
		return
	}
	aggregations[f.name] = termsOf(f.column.term, min(f.depth, maxBuckets), f.depth)
	aggregations[f.name+"s"] = object{"filter": exists(f.column.spelling).dsl()}
}

func (f *valueFacet) take(a *reply) (bool, error) {
	var counts buckets
	var respelled bucket
	err := a.aggregation(f.name, &counts)
	if err == nil && f.column.Type == schema.Tags {
		err = a.aggregation(f.name+"s", &respelled)
	}
	if err != nil || f.limit == 0 {
		return true, err
	}
	if f.column.Type == schema.Enum && !f.repeated && counts.Others > 0 && counts.Error > 0 {
		f.repeated = true
		return false, nil
	}
	least := 1
	if len(counts.Buckets) >= f.limit {
		least = counts.Buckets[f.limit-1].Count
	}
	f.respelled = respelled.Count > 0
	// OpenSearch breaks ties by key, which is right unless a tag is shown in another spelling.
	sure := counts.rest() < least || counts.Error == 0 && !f.respelled
	f.leaders = slices.DeleteFunc(counts.Buckets, func(b bucket) bool { return counts.most(b) < least })
	switch {
	case sure && !slices.ContainsFunc(f.leaders, func(b bucket) bool { return counts.most(b) > b.Count }):
		return true, nil
	case f.depth >= maxBuckets && counts.Error == 0, shardShare*f.depth >= maxShardSize:
		return false, unanswerable("too many values of %s tie for the last place of its facet; narrow the search, or lower facet_limit", f.column.Name)
	}
	f.depth = min(deeper*f.depth, maxShardSize/shardShare)
	return false, nil
}

func (f *valueFacet) result(ctx context.Context) (search.Facet, error) {
	spelled := map[string]string{}
	if f.respelled && len(f.leaders) > 0 {
		lookup := &spellingLookup{columns: []*column{f.column}}
		for _, b := range f.leaders {
			lookup.terms = append(lookup.terms, b.Key)
		}
		counts, err := f.spellings(ctx, lookup, f.matches)
		if err != nil {
			return search.Facet{}, err
		}
		for _, count := range (shardapi.Counts{List: counts[0]}).Shown(nil) {
			spelled[termOf(fold.String(count.Value))] = count.Value
		}
	}
	values := make([]search.Count, len(f.leaders))
	for i, b := range f.leaders {
		value, err := f.unclip(ctx, f.column, f.keyword(b))
		if err != nil {
			return search.Facet{}, err
		}
		values[i] = search.Count{Value: cmp.Or(spelled[b.Key], value), Count: b.Count}
	}
	slices.SortFunc(values, byCount)
	return search.Facet{Values: values[:min(f.limit, len(values))]}, nil
}

// keyword returns a bucket's value, or its folded tag.
func (f *valueFacet) keyword(b bucket) string {
	if f.column.Type == schema.Enum {
		return b.Key
	}
	return foldedOf(b.Key)
}

// foldedOf returns the first part of a term or a spelling.
func foldedOf(keyword string) string {
	folded, _, _ := strings.Cut(keyword, partEnd)
	return folded
}

func byCount(a, b search.Count) int {
	return cmp.Or(b.Count-a.Count, strings.Compare(a.Value, b.Value))
}
