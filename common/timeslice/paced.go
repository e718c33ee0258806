package timeslice

import (
	"context"
	"iter"
)

// yieldEvery is how many cheap items take about as long as a look at the clock is worth.
const yieldEvery = 256

// Paced passes on the items of a long loop, and yields the processor between them. It stops
// early if ctx ends, so the caller must check ctx before it trusts the loop's result.
func Paced[T any](ctx context.Context, items iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		passed := 0
		for item := range items {
			passed++
			if passed%yieldEvery == 0 && Yield(ctx) != nil || !yield(item) {
				return
			}
		}
	}
}
