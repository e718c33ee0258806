// Package admission bounds the work and the memory that requests take at one time.
package admission

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// The ways in which a Gate refuses.
var (
	ErrFull = errors.New("the queue is full")
	ErrLate = errors.New("the wait was too long")
)

// Gate lets some callers run, and some more wait in the order in which they came.
type Gate struct {
	slots    chan struct{}
	queue    int64
	patience time.Duration
	waiting  atomic.Int64
}

// NewGate returns a gate at which up to queue callers wait for up to patience.
func NewGate(slots, queue int, patience time.Duration) *Gate {
	return &Gate{slots: make(chan struct{}, slots), queue: int64(queue), patience: patience}
}

// Enter takes a slot, or fails with ErrFull, ErrLate or the error of ctx.
func (g *Gate) Enter(ctx context.Context) error {
	// A channel hands a freed place to its first waiter, so this jumps no queue.
	select {
	case g.slots <- struct{}{}:
		return nil
	default:
	}
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.queue {
		return ErrFull
	}
	select {
	case g.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(g.patience):
		return ErrLate
	}
}

// Leave gives back the slot of an Enter that succeeded.
func (g *Gate) Leave() { <-g.slots }

// Running returns the number of slots in use.
func (g *Gate) Running() int { return len(g.slots) }

// Waiting returns the length of the queue.
func (g *Gate) Waiting() int { return int(min(g.waiting.Load(), g.queue)) }

// Pacer spaces events Gap apart once they have run Burst ahead of that rate.
type Pacer struct {
	// Most is the longest pause.
	Gap, Burst, Most time.Duration

	mu   sync.Mutex
	next time.Time
}

// Pause counts an event, and returns how long its source should rest.
func (p *Pacer) Pause(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	ahead := min(max(p.next.Sub(now), 0), p.Burst+p.Most)
	p.next = now.Add(ahead + p.Gap)
	return max(ahead-p.Burst, 0)
}

// Budget counts bytes that are held in memory. A holder is refused only once the
// others hold Limit, so that nothing is too large to ever have its turn.
type Budget struct {
	Limit int64
	held  atomic.Int64
}

// Take reports whether a holder may have more bytes, and if so adds them to own.
func (b *Budget) Take(bytes int64, own *int64) bool {
	if b.held.Add(bytes)-bytes-*own < b.Limit {
		*own += bytes
		return true
	}
	b.Give(bytes)
	return false
}

// Give returns bytes that were taken.
func (b *Budget) Give(bytes int64) { b.held.Add(-bytes) }

// Held returns the bytes that are taken.
func (b *Budget) Held() int64 { return b.held.Load() }
