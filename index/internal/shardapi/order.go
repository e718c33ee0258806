package shardapi

import (
	"cmp"
	"slices"

	"bole/common/schema"
	"bole/common/search"
)

// Order compares hits in the same way on every shard and node. With no steps the
// best score is first. The key, ascending, breaks every tie.
type Order []Step

// Step is a SortKey bound to its field.
type Step struct {
	Field *schema.Field
	// Index is the field's index in the collection, or schema.KeyIndex.
	Index      int
	Descending bool
}

// NewOrder checks keys against the collection.
func NewOrder(collection *schema.Collection, keys []search.SortKey) (Order, error) {
	if err := search.CheckOrder(collection, keys); err != nil {
		return nil, err
	}
	var order Order
	for _, key := range keys {
		field, index, _ := collection.Find(key.Field)
		order = append(order, Step{field, index, key.Descending})
	}
	return order, nil
}

// Compare is negative when a comes before b.
func (o Order) Compare(a, b Hit) int {
	if len(o) == 0 && a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	for i, step := range o {
		if step.Index == schema.KeyIndex {
			return step.direct(cmp.Compare(a.Key, b.Key))
		}
		if c := step.Compare(a.Sort[i], b.Sort[i]); c != 0 {
			return c
		}
	}
	return cmp.Compare(a.Key, b.Key)
}

// Compare orders two values of a field. In either direction the values that the
// field's Order lists come first, then the others, and the empty value last.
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
	}
	return s.direct(s.Field.Compare(a, b))
}

func (s Step) direct(comparison int) int {
	if s.Descending {
		return -comparison
	}
	return comparison
}

// Merge returns the first limit hits of lists that are each in order. It
// consumes lists.
func (o Order) Merge(lists [][]Hit, limit int) []Hit {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	for _, list := range lists {
		if len(list) == total {
			return list[:min(total, limit)]
		}
	}
	merged := make([]Hit, min(total, limit))
	for i := range merged {
		best := -1
		for j, list := range lists {
			if len(list) > 0 && (best < 0 || o.Compare(list[0], lists[best][0]) < 0) {
				best = j
			}
		}
		merged[i], lists[best] = lists[best][0], lists[best][1:]
	}
	return merged
}
