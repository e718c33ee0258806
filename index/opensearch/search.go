package opensearch

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"bole/common/query"
	"bole/common/search"
)

// selection is a query's matches in their order.
type selection struct {
	*reader
	matches clause
	ranking *ranking
	order   order
	stats   *stats
}

// selectHits uses the stats of an earlier page, if they fit. With no hits wanted, nothing is scored.
func (r *reader) selectHits(ctx context.Context, q *query.Query, keys []search.SortKey, earlier *stats, wanted bool) (s *selection, err error) {
	s = &selection{reader: r}
	if s.matches, err = r.matching(ctx, &q.Match); err != nil {
		return nil, err
	}
	if !wanted {
		q = new(query.Query)
	} else if len(keys) > 0 && !slices.ContainsFunc(keys, func(key search.SortKey) bool { return key.Score }) {
		// Tiers only order, and a hit's score does not show them.
		q = new(*q)
		q.Tiers = nil
	}
	if len(q.Phrases) > 0 {
		s.stats = earlier
		if !earlier.fits(q, len(r.texts())) {
			s.stats, err = r.stats(ctx, q.Phrases)
		}
	}
	if err == nil {
		s.ranking, err = r.rank(ctx, s.matches, q, s.stats)
	}
	if err == nil {
		s.order, err = r.layout.orderOf(keys, s.ranking.scored)
	}
	return s, err
}

// page returns a search for some hits, with one of their doc values.
func (s *selection) page(size int, after []json.RawMessage, field string) object {
	if size == 0 {
		return counting(s.matches)
	}
	body := object{"size": size, "query": s.ranking.query, "sort": s.order.dsl(), "track_total_hits": true, "stored_fields": "_none_", "docvalue_fields": []string{field}}
	if s.ranking.scored {
		body["track_scores"] = true
	}
	if after != nil {
		body["search_after"] = after
	}
	return body
}

// Search implements search.Backend.
func (b backend) Search(ctx context.Context, wanted *search.Request) (*search.Result, error) {
	// The two searches of distinct must see the same records.
	result, err := b.search(ctx, wanted, wanted.Distinct != "" && wanted.Limit > 0)
	if errors.Is(err, errChanged) {
		return b.search(ctx, wanted, true)
	}
	return result, err
}

func (b backend) search(ctx context.Context, wanted *search.Request, pinned bool) (*search.Result, error) {
	from, err := decodeCursor(wanted.Cursor, wanted.Fingerprint)
	if err != nil {
		return nil, err
	}
	r, err := b.open(ctx, wanted.Partial)
	if err != nil {
		return nil, err
	}
	s, err := r.selectHits(ctx, &wanted.Query, wanted.Order, from.Stats, wanted.Limit > 0)
	if err != nil {
		return nil, err
	}
	if from.After != nil && wanted.Limit > 0 && !s.order.takes(from.After) {
		return nil, search.ErrForeignCursor
	}
	if pinned {
		if err := r.pin(ctx); err != nil {
			return nil, err
		}
		defer r.unpin(ctx)
	}
	result := new(search.Result)
	hits, err := s.find(ctx, wanted, from.After, result)
	if err != nil {
		return nil, err
	}
	if result.Hits, err = s.read(ctx, hits, wanted.Projection, wanted.Meter); err != nil {
		return nil, err
	}
	if wanted.Distinct != "" {
		err = s.sizeGroups(ctx, wanted.Distinct, result.Hits)
	} else if result.More {
		result.NextCursor = (&cursor{hits[len(hits)-1].Sort, wanted.Fingerprint, s.stats}).encode()
	}
	if s.stats != nil {
		result.Worth = s.stats.worth(wanted.Query.Phrases)
		for i, holders := range s.stats.DocFreq {
			result.Worth[i] *= float64(min(holders, 1))
		}
	}
	result.Coverage = r.Coverage
	return result, err
}

// find returns the page's hits, and gives the result all that needs no record.
func (s *selection) find(ctx context.Context, wanted *search.Request, after []json.RawMessage, result *search.Result) ([]hit, error) {
	facets, err := s.facets(wanted.Facets, wanted.FacetLimit)
	if err != nil {
		return nil, err
	}
	bodies, distinct := []object{s.page(wanted.Limit, after, recordField)}, wanted.Distinct != "" && wanted.Limit > 0
	switch {
	case distinct:
		if bodies, err = s.distinctPages(wanted.Distinct, wanted.Offset+wanted.Limit+1); err != nil {
			return nil, err
		}
	case wanted.Limit > 0 && after != nil:
		// The total does not tell whether more follow a cursor.
		bodies[0]["size"] = wanted.Limit + 1
	case wanted.Limit > 0 && wanted.Offset > 0:
		bodies[0]["from"] = wanted.Offset
	}
	pages, values := len(bodies), s.valueLookup(wanted.Values)
	if values != nil {
		bodies = append(bodies, values.search(s.visible))
	}
	replies, err := s.searchWithFacets(ctx, bodies, facets)
	if err != nil {
		return nil, err
	}
	for _, f := range facets {
		facet, err := f.result(ctx)
		if err != nil {
			return nil, err
		}
		result.Facets = append(result.Facets, facet)
	}
	if values != nil {
		if result.Values, err = s.values(ctx, values, &replies[pages]); err != nil {
			return nil, err
		}
	}
	var hits []hit
	for i := range pages {
		result.Total, hits = result.Total+replies[i].Hits.Total.Value, append(hits, replies[i].Hits.Hits...)
	}
	if distinct {
		slices.SortFunc(hits, s.order.compare)
		hits = hits[min(wanted.Offset, len(hits)):]
	}
	result.More = len(hits) > wanted.Limit || !distinct && after == nil && len(hits) > 0 && result.Total > wanted.Offset+len(hits)
	return hits[:min(wanted.Limit, len(hits))], nil
}
