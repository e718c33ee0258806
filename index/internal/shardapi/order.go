package shardapi

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/pinyin"
)

// Order compares hits in the same way on every shard and node. With no steps the
// best tier and score are first. The key, ascending, breaks every tie.
type Order []Step

// Step is a SortKey bound to its field.
type Step struct {
	Field *schema.Field
	// Index is the field's index in the collection, schema.KeyIndex or ScoreIndex.
	Index      int
	Descending bool
}

// ScoreIndex is the Index of a step that has no Field, and sorts by tier and score.
const ScoreIndex = schema.KeyIndex - 1

// NewOrder checks keys against the collection.
func NewOrder(collection *schema.Collection, keys []search.SortKey) (Order, error) {
	if err := search.CheckOrder(collection, keys); err != nil {
		return nil, err
	}
	var order Order
	for _, key := range keys {
		if key.Score {
			order = append(order, Step{nil, ScoreIndex, key.Descending})
			continue
		}
		field, index, _ := collection.Find(key.Field)
		order = append(order, Step{field, index, key.Descending})
	}
	return order, nil
}

// ByScore reports whether the order depends on scores.
func (o Order) ByScore() bool {
	return len(o) == 0 || slices.ContainsFunc(o, func(s Step) bool { return s.Index == ScoreIndex })
}

// ByList reports whether some step is a list.
func (o Order) ByList() bool {
	return slices.ContainsFunc(o, func(s Step) bool { return s.Field != nil && s.Field.List() })
}

func compareScores(a, b *Hit) int {
	if a.Tier != b.Tier {
		return int(a.Tier - b.Tier)
	}
	return cmp.Compare(a.Score, b.Score)
}

// Compare is negative when a comes before b.
func (o Order) Compare(a, b *Hit) int {
	if len(o) == 0 {
		if c := compareScores(b, a); c != 0 {
			return c
		}
	}
	for i, step := range o {
		var c int
		switch step.Index {
		case schema.KeyIndex:
			c = step.direct(a.Key.Compare(b.Key))
		case ScoreIndex:
			c = step.direct(compareScores(a, b))
		default:
			c = step.Compare(a.Sort[i], b.Sort[i])
		}
		if c != 0 {
			return c
		}
	}
	return a.Key.Compare(b.Key)
}

// Compare orders two values of a field. In either direction the values that the
// field's Order lists come first, then the others, and the empty value last. An enum's go by pinyin.
func (s Step) Compare(a, b string) int {
	if a == b {
		return 0
	}
	i, j := slices.Index(s.Field.Order, a), slices.Index(s.Field.Order, b)
	switch {
	case i >= 0 && j >= 0:
		return s.direct(cmp.Compare(i, j))
	case i >= 0 || b == "":
		return -1
	case j >= 0 || a == "":
		return 1
	case s.Field.Type == schema.Enum:
		return s.direct(cmp.Or(strings.Compare(pinyin.SortKey(a), pinyin.SortKey(b)), strings.Compare(a, b)))
	}
	return s.direct(s.Field.Compare(a, b))
}

func (s Step) direct(comparison int) int {
	if s.Descending {
		return -comparison
	}
	return comparison
}

// Merge returns the first limit hits of lists that are each in order, and of those that have
// a Group only the first of each. It consumes lists.
func (o Order) Merge(arena *Arena, lists [][]Hit, limit int) []Hit {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	for _, list := range lists {
		if len(list) == total {
			return list[:min(total, limit)]
		}
	}
	merged := arena.Hits(min(total, limit))[:0]
	var seen map[string]bool
	for ; total > 0 && len(merged) < limit; total-- {
		best := -1
		for j, list := range lists {
			if len(list) > 0 && (best < 0 || o.Compare(&list[0], &lists[best][0]) < 0) {
				best = j
			}
		}
		hit := &lists[best][0]
		lists[best] = lists[best][1:]
		if hit.Group != "" {
			if seen[hit.Group] {
				continue
			}
			if seen == nil {
				seen = map[string]bool{}
			}
			seen[hit.Group] = true
		}
		merged = append(merged, *hit)
	}
	return merged
}
