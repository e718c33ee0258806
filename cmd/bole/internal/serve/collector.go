package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// leastHeadroom is the garbage that may always gather between two collections.
const leastHeadroom = 20 << 20

// paceCollector runs until ctx ends, unless GOGC is set. By default Go lets garbage
// grow as large as all that is live. But an index is mostly arrays without pointers, which
// cost a collection nothing. So the headroom here follows what must be traced.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	for ticks, last := time.Tick(250*time.Millisecond), uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if metrics.Read(heap); heap[0].Value.Uint64() != last {
			last = heap[0].Value.Uint64()
			headroom := max(leastHeadroom, heap[1].Value.Uint64(), last/32)
			debug.SetGCPercent(int(min(100, 100*headroom/last+1)))
		}
	}
}
