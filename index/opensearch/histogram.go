package opensearch

import (
	"context"
	"fmt"
	"math"
	"slices"

	"bole/common/search"
)

// histogram counts a number or a time. A first search finds the least and the greatest value, and so the bars, which the next counts.
type histogram struct {
	name  string
	limit int
	// whole has a record's values. counted has one a document: it is whole, or for a list the column of its join's rows.
	whole, counted *column
	rows           *nested
	edges          []string
	tries          int
	found          search.Facet
}

// maxHistogramTries bounds the searches while writes keep changing the bars.
const maxHistogramTries = 5

func newHistogram(name string, l *layout, c *column, limit int) *histogram {
	h := &histogram{name: name, limit: limit, whole: c, counted: c, rows: l.joins[c.Rows]}
	if h.rows != nil {
		h.counted = h.rows.columns[slices.IndexFunc(h.rows.columns, func(row *column) bool { return row.index == c.index })]
	}
	return h
}

func (h *histogram) ask(aggregations object) {
	for _, direction := range []string{"asc", "desc"} {
		aggregations[h.name+direction] = object{"top_hits": object{"size": 1, "stored_fields": "_none_", "sort": []object{{h.whole.value: direction}}}}
	}
	if h.edges == nil {
		return
	}
	// OpenSearch compares doubles, so it counts what lies strictly between those of the edges. Bole places the values at an edge's.
	inner := h.edges[1 : len(h.edges)-1]
	ranges, doubles := []object{{}}, make([]float64, len(inner))
	for i, edge := range inner {
		doubles[i] = rangedOf(h.whole.Field, edge).near
		above := min(math.Nextafter(doubles[i], math.Inf(1)), math.MaxFloat64)
		ranges[i]["to"], ranges = doubles[i], append(ranges, object{"from": above})
	}
	for i := range ranges {
		ranges[i]["key"] = fmt.Sprint(i)
	}
	atEdges := byRecord(termsOf(h.counted.value, maxBuckets, maxBuckets))
	counted := allOf(exists(h.counted.number), noneOf(oneOf(h.counted.number, doubles...)))
	edges := oneOf(h.counted.number, doubles...)
	if h.rows != nil {
		// A record counts once for each of its values.
		first := noneOf(oneOf(h.rows.path+"."+repeatedField, h.counted.index))
		counted, edges = allOf(counted, first), allOf(edges, first)
	}
	both := object{
		"inside": object{"filter": counted.dsl(), "aggs": object{"bars": object{"range": object{"field": h.counted.number, "ranges": ranges, "keyed": true}}}},
		"edges":  object{"filter": edges.dsl(), "aggs": object{"values": atEdges}},
	}
	aggregations[h.name] = object{"filter": everything().dsl(), "aggs": both}
	if h.rows != nil {
		aggregations[h.name] = object{"nested": object{"path": h.rows.path}, "aggs": both}
	}
}

// bound returns the value that sorts first in a direction, or nothing.
func (h *histogram) bound(a *reply, direction string) (string, error) {
	var top reply
	if err := a.aggregation(h.name+direction, &top); err != nil || len(top.Hits.Hits) == 0 {
		return "", err
	}
	if values := top.Hits.Hits[0].Sort; len(values) == 1 && !isNull(values[0]) {
		return rangedValue(h.whole.Field, decoded[string](values[0])), nil
	}
	return "", nil
}

func (h *histogram) take(a *reply) (sure bool, err error) {
	h.found = search.Facet{}
	if h.found.Min, err = h.bound(a, "asc"); err != nil {
		return false, err
	}
	if h.found.Max, err = h.bound(a, "desc"); err != nil || h.found.Max == "" {
		return true, err
	}
	if edges := search.Edges(h.whole.Field, h.found.Min, h.found.Max, h.limit); !slices.Equal(edges, h.edges) {
		h.edges = edges
		h.tries++
		if h.tries == maxHistogramTries {
			return false, errChanged
		}
		return false, nil
	}
	var counts struct {
		Inside struct {
			Bars struct{ Buckets map[string]bucket }
		}
		Edges struct{ Values buckets }
	}
	if err := a.aggregation(h.name, &counts); err != nil {
		return false, err
	} else if counts.Edges.Values.Others > 0 {
		return false, unanswerable("over %d values of %s differ from a bar's edge only past their 16th digit; narrow the search", maxBuckets, h.whole.Name)
	}
	for i, from := range h.edges[:len(h.edges)-1] {
		h.found.Bars = append(h.found.Bars, search.Bar{From: from, To: h.edges[i+1], Count: counts.Inside.Bars.Buckets[fmt.Sprint(i)].Count})
	}
	for _, b := range counts.Edges.Values.Buckets {
		at, onEdge := slices.BinarySearchFunc(h.edges[1:len(h.edges)-1], rangedValue(h.whole.Field, b.Key), h.whole.Compare)
		if onEdge {
			at++
		}
		h.found.Bars[at].Count += b.Count
	}
	return true, nil
}

func (h *histogram) result(context.Context) (search.Facet, error) { return h.found, nil }
