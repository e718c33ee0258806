package opensearch

import (
	"context"
	"maps"
	"slices"

	"bole/common/schema"
	"bole/common/search"
)

// distinctPages returns a search for the first hit of each value, and one for the records that have none, which
// OpenSearch would make one group. The first counts facets over all matches.
func (s *selection) distinctPages(field string, size int) ([]object, error) {
	c, err := s.layout.find(field)
	if err != nil {
		return nil, err
	}
	// Most of the hits may lie before the offset, so their records are read later.
	grouped, alone := s.page(size, nil, stampField), s.page(size, nil, stampField)
	grouped["post_filter"], grouped["collapse"] = c.known().dsl(), object{"field": c.value}
	alone["post_filter"] = noneOf(c.known()).dsl()
	return []object{grouped, alone}, nil
}

// sizeGroups counts the matches that have each hit's value.
func (s *selection) sizeGroups(ctx context.Context, field string, hits []search.Hit) error {
	c, err := s.layout.find(field)
	if err != nil || len(hits) == 0 {
		return err
	}
	values, err := s.valuesOf(ctx, c, hits)
	if err != nil {
		return err
	}
	body := counting(allOf(s.matches, oneOf(c.value, slices.Collect(maps.Values(values))...)))
	body["aggs"] = object{"groups": termsOf(c.value, len(hits), len(hits))}
	replies, err := s.search(ctx, body)
	if err != nil {
		return err
	}
	var groups buckets
	err = replies[0].aggregation("groups", &groups)
	sizes := map[string]int{"": 1}
	for _, b := range groups.Buckets {
		sizes[b.Key] = b.Count
	}
	for i := range hits {
		hits[i].GroupSize = sizes[values[hits[i].Key]]
	}
	return err
}

// valuesOf returns the keyword of each hit that has one in an enum, which its projection may have left out.
func (s *selection) valuesOf(ctx context.Context, c *column, hits []search.Hit) (map[schema.Key]string, error) {
	keys := make([]any, len(hits))
	for i := range hits {
		keys[i] = keyValue(s.layout.collection, hits[i].Key)
	}
	matches := allOf(oneOf(keyField, keys...), c.known())
	replies, err := s.search(ctx, object{"size": len(keys), "query": matches.dsl(), "sort": []string{c.value, keyField}, "stored_fields": "_none_"})
	if err != nil {
		return nil, err
	}
	values := map[schema.Key]string{}
	for _, h := range replies[0].Hits.Hits {
		key, err := s.layout.keyOf(&h)
		if err != nil {
			return nil, err
		}
		values[key] = decoded[string](h.Sort[0])
	}
	return values, nil
}
