package rpc

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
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
	// frames has a *[]byte for each frame that is being sent.
	frames sync.Pool

	// mu guards the rest, and the links.
	mu   sync.Mutex
	idle []*link
	// While window frames are on their way and not slow, further calls queue and then share one.
	window, flying int
	queue          []*Pending
	// down says that the last call failed.
	down bool
}

// NewPeer returns the node of that number. The caller must Close it.
func NewPeer(node int, address string, self Self) *Peer {
	if self.TLS != nil {
		self.TLS = self.TLS.Clone()
		self.TLS.ServerName, _, _ = net.SplitHostPort(address)
	}
	p := &Peer{node: node, address: address, self: self, window: max(1, runtime.GOMAXPROCS(0)/2)}
	p.life, p.end = context.WithCancel(context.Background())
	p.frames.New = func() any { return new([]byte) }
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
			if _, err := p.Call(p.life, new(Request), nil); err == nil {
				return
			}
			select {
			case <-p.life.Done():
			case <-time.After(probePause):
			}
		}
	})
}

// dropIdle needs mu.
func (p *Peer) dropIdle() {
	for _, l := range p.idle {
		l.close()
	}
	p.idle = nil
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
	context.AfterFunc(ctx, func() { _ = w.Close() })
	// Setting a deadline fails only on a connection that the handshake will find broken.
	_ = w.SetDeadline(time.Now().Add(PeerTimeout))
	other, err := p.self.handshake(w, true)
	if err == nil && other.Node != p.node {
		err = fmt.Errorf("it is node %d; give every node the same -peers, in the same order", other.Node)
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("the handshake failed: %w", err)
	}
	_ = w.SetDeadline(time.Time{})
	return w, err
}

// Call fails only if the peer gives no response. It may send a request twice, so
// that must do no harm. sent is nil, or what Post returned for the request.
func (p *Peer) Call(ctx context.Context, call *Request, sent *Pending) (*Response, error) {
	if sent == nil {
		sent = p.Post(call)
	}
	reply, err := p.await(ctx, sent)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, p.failed(err)
}

// Poll is Call for a routine request. Its failure is not logged, and does not count against the peer.
func (p *Peer) Poll(ctx context.Context, call *Request) (*Response, error) {
	return p.await(ctx, p.Post(call))
}
