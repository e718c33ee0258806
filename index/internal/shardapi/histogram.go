package shardapi

import (
	"slices"

	"bole/common/schema"
	"bole/common/search"
)

// Histogram returns at most limit bars, or two if limit is less, for the Counts of
// a number or a time. It also returns the least value.
func (c Counts) Histogram(field *schema.Field, limit int) (bars []search.Bar, least string) {
	if len(c.List) == 0 {
		return nil, ""
	}
	least = slices.MinFunc(c.List, func(a, b Count) int { return field.Compare(a.Value, b.Value) }).Value
	edges := search.Edges(field, least, c.Greatest, limit)
	for i, from := range edges[:len(edges)-1] {
		bars = append(bars, search.Bar{From: from, To: edges[i+1]})
	}
	for _, count := range c.List {
		at, onEdge := slices.BinarySearchFunc(edges[1:len(edges)-1], count.Value, field.Compare)
		if onEdge {
			at++
		}
		bars[at].Count += count.Count
	}
	return bars, least
}

// AddBars adds another segment's or shard's Counts of a number or a time.
func (c *Counts) AddBars(field *schema.Field, other Counts) {
	c.List = append(c.List, other.List...)
	if c.Greatest == "" || other.Greatest != "" && field.Compare(other.Greatest, c.Greatest) > 0 {
		c.Greatest = other.Greatest
	}
}
