package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang/glog"

	"bole/common/socket"
)

const (
	// maxIdle bounds the connections that are kept to one peer after a rush.
	maxIdle = 128
	// probePause is the time between two probes of a peer that is avoided.
	probePause = 200 * time.Millisecond
)

// Peer is another node. It dials when it is first needed, and again after any
// failure, so nodes start in any order and rejoin by themselves.
type Peer struct {
	node    int
	address string
	self    Self

	// avoided holds from a failed or slow call until a probe is answered.
	avoided atomic.Bool
	prober  sync.WaitGroup
	life    context.Context
	end     context.CancelFunc

	mu   sync.Mutex
	idle []*wire
	// down says that the last call failed.
	down bool
}

// NewPeer returns the node of that number. The caller must Close it.
func NewPeer(node int, address string, self Self) *Peer {
	if self.TLS != nil {
		self.TLS = self.TLS.Clone()
		self.TLS.ServerName, _, _ = net.SplitHostPort(address)
	}
	p := &Peer{node: node, address: address, self: self}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close closes the kept connections, and ends the probing. Later calls dial each time.
func (p *Peer) Close() {
	p.mu.Lock()
	p.end()
	p.dropIdle()
	p.mu.Unlock()
	p.prober.Wait()
}

// Up reports whether the last call reached the peer, or none was made.
func (p *Peer) Up() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.down
}

// avoid makes other copies go first until the peer answers a probe.
func (p *Peer) avoid() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil || p.avoided.Swap(true) {
		return
	}
	p.prober.Go(func() {
		defer p.avoided.Store(false)
		for p.life.Err() == nil {
			if _, err := p.call(p.life, new(request), posted{}); err == nil {
				return
			}
			select {
			case <-p.life.Done():
			case <-time.After(probePause):
			}
		}
	})
}

func (p *Peer) dropIdle() {
	for _, w := range p.idle {
		_ = w.Close()
	}
	p.idle = nil
}

func (p *Peer) take() *wire {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

// succeeded keeps a connection that has just carried a whole call.
func (p *Peer) succeeded(w *wire) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down {
		p.down = false
		glog.Infof("node %d at %s answers", p.node, p.address)
	}
	if p.life.Err() != nil || len(p.idle) == maxIdle {
		_ = w.Close()
		return
	}
	p.idle = append(p.idle, w)
}

// failed drops the kept connections too, since they lead to the same process.
func (p *Peer) failed(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	err = fmt.Errorf("node %d at %s: %w", p.node, p.address, err)
	p.avoid()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropIdle(); !p.down {
		p.down = true
		glog.Warning(err)
	}
	return err
}

func (p *Peer) dial(ctx context.Context) (*wire, error) {
	conn, err := (&net.Dialer{Timeout: silence}).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	w := newWire(socket.Direct(conn), p.self.TLS, tls.Client)
	return w, w.within(ctx, func() error {
		other, err := p.self.shake(w, true)
		if err == nil && other.Node != p.node {
			err = fmt.Errorf("it is node %d; give every node the same -peers, in the same order", other.Node)
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("the handshake failed: %w", err)
		}
		return err
	})
}

// within runs an exchange, and closes the connection if that fails or ctx ends.
func (w *wire) within(ctx context.Context, exchange func() error) error {
	// Setting a deadline fails only on a connection that the exchange will find broken.
	_ = w.SetDeadline(time.Now().Add(silence))
	stop := context.AfterFunc(ctx, func() { _ = w.Close() })
	err := exchange()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		_ = w.Close()
	}
	return err
}

// posted is a request that has been sent on a kept connection, if wire is set.
type posted struct {
	*wire
	// whole says that the response can be read at once.
	whole bool
}

// post sends a request, and gives its response longCall to arrive. So one goroutine
// can ask several peers and search its own shard meanwhile.
func (p *Peer) post(call *request) posted {
	w := p.take()
	if w == nil {
		return posted{}
	}
	_ = w.SetDeadline(time.Now().Add(longCall))
	if w.send(call) != nil {
		_ = w.Close()
		return posted{}
	}
	return posted{wire: w}
}

// ended reports whether ctx has ended. A dial notices its deadline a moment before it
// does, which is no fault of the peer.
func ended(ctx context.Context) bool {
	if deadline, set := ctx.Deadline(); set && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// call fails only if the peer gives no response. It may send a request twice, so
// that must do no harm.
func (p *Peer) call(ctx context.Context, call *request, sent posted) (*response, error) {
	w := sent.wire
	if w == nil {
		w = p.take()
	}
	for ; ; w, sent = nil, (posted{}) {
		kept, reply := w != nil, new(response)
		var err error
		if !kept {
			w, err = p.dial(ctx)
		}
		if sent.whole {
			if err = w.receive(reply, maxFrame); err != nil {
				_ = w.Close()
			}
		} else if err == nil {
			err = w.within(ctx, func() error {
				if sent.wire == nil {
					if err := w.send(call); err != nil {
						return err
					}
				}
				return w.await(reply)
			})
		}
		switch {
		case err == nil:
			p.succeeded(w)
			return reply, nil
		case ended(ctx):
			return nil, ctx.Err()
		case !kept || errors.Is(err, os.ErrDeadlineExceeded):
			return nil, p.failed(err)
		}
		// The kept connection may be from before the peer's restart.
	}
}
