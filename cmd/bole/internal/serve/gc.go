package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// minHeadroom is the least heap growth, in bytes, that is allowed between two garbage collections.
const minHeadroom = 64 << 20

// paceGC tunes the GC percentage until ctx ends, unless GOGC is set. Go's default lets
// the heap double between collections. An index is mostly pointer-free arrays, which the garbage
// collector need not scan, so the headroom is sized by the scannable heap instead.
func paceGC(ctx context.Context) {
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
		metrics.Read(heap)
		if heap[0].Value.Uint64() != last {
			last = heap[0].Value.Uint64()
			headroom := max(minHeadroom, heap[1].Value.Uint64(), last/32)
			debug.SetGCPercent(int(min(100, 100*headroom/last+1)))
		}
	}
}
