package rpc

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
	idle []*frameConn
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

// Close closes the idle connections, and ends the probing. Later calls dial each time.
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

// Avoided reports whether other copies should be asked first.
func (p *Peer) Avoided() bool { return p.avoided.Load() }

// Avoid makes the peer Avoided until it answers a probe.
func (p *Peer) Avoid() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil || p.avoided.Swap(true) {
		return
	}
	p.prober.Go(func() {
		defer p.avoided.Store(false)
		for p.life.Err() == nil {
			if _, err := p.Call(p.life, new(Request), Pending{}); err == nil {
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

func (p *Peer) takeIdle() *frameConn {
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
func (p *Peer) succeeded(w *frameConn) {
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

// failed drops the idle connections too, since they lead to the same process.
func (p *Peer) failed(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	err = fmt.Errorf("node %d at %s: %w", p.node, p.address, err)
	p.Avoid()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropIdle()
	if !p.down {
		p.down = true
		glog.Warning(err)
	}
	return err
}

func (p *Peer) dial(ctx context.Context) (*frameConn, error) {
	conn, err := (&net.Dialer{Timeout: PeerTimeout}).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	w := newFrameConn(socket.Direct(conn), p.self.TLS, tls.Client)
	return w, w.guarded(ctx, func() error {
		other, err := p.self.handshake(w, true)
		if err == nil && other.Node != p.node {
			err = fmt.Errorf("it is node %d; give every node the same -peers, in the same order", other.Node)
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("the handshake failed: %w", err)
		}
		return err
	})
}

// guarded runs an exchange, and closes the connection if that fails or ctx ends.
func (w *frameConn) guarded(ctx context.Context, exchange func() error) error {
	// Setting a deadline fails only on a connection that the exchange will find broken.
	_ = w.SetDeadline(time.Now().Add(PeerTimeout))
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

// Pending is a request that Post has sent, and that must be passed to Call for its
// response. The zero value stands for one that has not been sent.
type Pending struct {
	conn *frameConn
	// whole says that the response can be read at once.
	whole bool
}

// Sent reports whether the request is on its way.
func (p *Pending) Sent() bool { return p.conn != nil }

// Wait gives the response to a request that was Sent a moment to arrive.
func (p *Pending) Wait() { p.whole = p.conn.arrived() }

// Ready reports whether Wait saw the whole response, so that Call will not block.
func (p *Pending) Ready() bool { return p.whole }

// Post sends a request if an idle connection is at hand, and does not wait. So one goroutine
// can ask several peers and search its own shard meanwhile.
func (p *Peer) Post(call *Request) Pending {
	w := p.takeIdle()
	if w == nil {
		return Pending{}
	}
	_ = w.SetDeadline(time.Now().Add(longCall))
	if w.send(call) != nil {
		_ = w.Close()
		return Pending{}
	}
	return Pending{conn: w}
}

// ended reports whether ctx has ended. A dial notices its deadline a moment before it
// does, which is no fault of the peer.
func ended(ctx context.Context) bool {
	if deadline, set := ctx.Deadline(); set && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// Call fails only if the peer gives no response. It may send a request twice, so
// that must do no harm.
func (p *Peer) Call(ctx context.Context, call *Request, sent Pending) (*Response, error) {
	reply, err := p.try(ctx, call, sent)
	switch {
	case err == nil:
		return reply, nil
	case ended(ctx):
		return nil, ctx.Err()
	}
	return nil, p.failed(err)
}

// Poll is Call for a routine request. Its failure is not logged, and does not count against the peer.
func (p *Peer) Poll(ctx context.Context, call *Request) (*Response, error) {
	return p.try(ctx, call, Pending{})
}

func (p *Peer) try(ctx context.Context, call *Request, sent Pending) (*Response, error) {
	w := sent.conn
	if w == nil {
		w = p.takeIdle()
	}
	for ; ; w, sent = nil, (Pending{}) {
		reused, reply := w != nil, new(packedResponse)
		var err error
		if !reused {
			w, err = p.dial(ctx)
		}
		if sent.whole {
			err = w.receive(reply, maxFrame)
			if err != nil {
				_ = w.Close()
			}
		} else if err == nil {
			err = w.guarded(ctx, func() error {
				if sent.conn == nil {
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
			return reply.unpack(), nil
		case !reused || ended(ctx) || errors.Is(err, os.ErrDeadlineExceeded):
			return nil, err
		}
		// The idle connection may be from before the peer's restart.
	}
}
