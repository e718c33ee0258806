package termdict

import (
	"context"
	"iter"
	"slices"

	"bole/common/timeslice"
)

// Lookup is the terms near a text.
type Lookup struct {
	dict       *Dict
	candidates []int32
	// test decides among the candidates, unless it is nil.
	test func(term string) bool
}

// Terms yields the terms, the most used first. It stops early if ctx ends.
func (l Lookup) Terms(ctx context.Context) iter.Seq[int32] {
	if l.test == nil {
		return slices.Values(l.candidates)
	}
	return l.dict.Filter(timeslice.Paced(ctx, slices.Values(l.candidates)), l.test)
}
