package exec

import (
	"context"
	"time"

	"bole/common/timeslice"
)

// About how long a step takes for each thing that it goes over. These only decide when
// a search queues, so they need be no more than roughly right.
const (
	perPosting = time.Nanosecond
	perRecord  = 10 * time.Nanosecond
	// perHit is the time to make a hit, send it and merge it.
	perHit   = time.Microsecond
	perValue = 200 * time.Nanosecond
)

// briefStep is not worth a look at the clock.
const briefStep = 20 * time.Microsecond

// before asks the scheduler for a turn before a pass over some things. Its only error is that of ctx.
func before(ctx context.Context, things int, each time.Duration) error {
	if step := time.Duration(things) * each; step >= briefStep {
		return timeslice.Before(ctx, step)
	}
	return ctx.Err()
}
