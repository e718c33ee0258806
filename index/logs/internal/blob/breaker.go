package blob

import (
	"fmt"
	"sync"
	"time"
)

// After tripAfter failures in a row, one request is let through in each probePause, and the others fail at once.
const (
	tripAfter  = 5
	probePause = 2 * time.Second
)

type breaker struct {
	mu       sync.Mutex
	failures int
	last     error
	probeAt  time.Time
}

func (b *breaker) admit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures < tripAfter {
		return nil
	}
	if time.Now().Before(b.probeAt) {
		return fmt.Errorf("the store keeps failing, and is left alone for a moment: %w", b.last)
	}
	b.probeAt = time.Now().Add(probePause)
	return nil
}

func (b *breaker) note(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last, b.probeAt = err, time.Now().Add(probePause)
	b.failures++
	if err == nil {
		b.failures = 0
	}
}
