package segment

import (
	"context"
	"iter"
	"time"

	"bole/common/timeslice"
)

// About how long a step takes for each thing that it goes over. These only decide when
// a search queues, so they need be no more than roughly right.
const (
	perPosting = time.Nanosecond
	perRecord  = 10 * time.Nanosecond
	perValue   = 200 * time.Nanosecond
)

// briefStep is not worth a look at the clock.
const briefStep = 20 * time.Microsecond

// before comes before a pass over some things. Its only error is that of ctx.
func before(ctx context.Context, things int, each time.Duration) error {
	if step := time.Duration(things) * each; step >= briefStep {
		return timeslice.Before(ctx, step)
	}
	return ctx.Err()
}

// yieldEvery is how many values are tried between two yields.
const yieldEvery = 256

// paced yields some values until ctx ends, which the caller must then look at.
func paced(ctx context.Context, some iter.Seq[int32]) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		tried := 0
		for id := range some {
			tried++
			if tried%yieldEvery == 0 && timeslice.Yield(ctx) != nil || !yield(id) {
				return
			}
		}
	}
}
