package rpc

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"bole/index/internal/shardapi"
)

// Pending is a request that Post has taken, and that must be passed to Call for its response.
type Pending struct {
	to   shardapi.Name
	text []byte
	// alone says that it shares no frame.
	alone bool
	// link is nil while it queues. The peer's mu guards it.
	link *link
	// news is signalled when the call is late, and when it is done.
	news            chan struct{}
	done, abandoned atomic.Bool

	// mu guards the use of arena, which ends when the call is abandoned.
	mu    sync.Mutex
	arena *shardapi.Arena
	reply *Response
	err   error
}

// A frame has at most maxCalls. One of up to smallFrame bytes fits a socket's buffer, so writing it never waits.
const (
	maxCalls   = 16
	smallFrame = 12 << 10
)

// Post sends a request or queues it, and does not wait. So one goroutine can ask several
// peers and search its own shard meanwhile. A call queues only behind others.
func (p *Peer) Post(call *Request) *Pending {
	sent := &Pending{to: call.Name, arena: call.arena(), news: make(chan struct{}, 1)}
	var err error
	sent.text, err = call.encode()
	if err != nil {
		sent.finish(Failure(err), nil)
		return sent
	}
	sent.alone = !call.shares() || len(sent.text) > smallFrame
	p.mu.Lock()
	if sent.alone {
		d := p.launch([]*Pending{sent})
		p.mu.Unlock()
		p.depart(d)
		return sent
	}
	p.queue = append(p.queue, sent)
	p.dispatchAndUnlock()
	return sent
}

// dispatchAndUnlock sends the calls that queue, as far as there is room in the window or they fill a frame.
func (p *Peer) dispatchAndUnlock() {
	launched := make([]departure, 0, 2)
	for len(p.queue) > 0 && (p.flying < p.window || len(p.queue) >= maxCalls) {
		count := min(len(p.queue), maxCalls)
		launched = append(launched, p.launch(p.queue[:count]))
		p.queue = slices.Delete(p.queue, 0, count)
	}
	p.mu.Unlock()
	for _, d := range launched {
		p.depart(d)
	}
}

func (sent *Pending) signal() {
	select {
	case sent.news <- struct{}{}:
	default:
	}
}

func (sent *Pending) finish(reply *Response, err error) {
	sent.reply, sent.err = reply, err
	sent.done.Store(true)
	sent.signal()
}

// Wait gives the response a moment to arrive.
func (sent *Pending) Wait() { <-sent.news }

// Ready reports whether Call will not block. A nil Pending is not.
func (sent *Pending) Ready() bool { return sent != nil && sent.done.Load() }

func (p *Peer) await(ctx context.Context, sent *Pending) (*Response, error) {
	for !sent.Ready() {
		select {
		case <-sent.news:
		case <-ctx.Done():
			p.abandon(sent)
			return nil, ctx.Err()
		}
	}
	return sent.reply, sent.err
}

func (p *Peer) abandon(sent *Pending) {
	sent.mu.Lock()
	sent.abandoned.Store(true)
	sent.mu.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if sent.link != nil {
		sent.link.hangUpIfUnwanted()
	} else {
		p.queue = slices.DeleteFunc(p.queue, func(other *Pending) bool { return other == sent })
	}
}
