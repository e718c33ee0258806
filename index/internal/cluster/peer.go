package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/golang/glog"
)

// maxIdle bounds the connections that are kept to one peer after a rush.
const maxIdle = 128

// Peer is another node. It dials when it is first needed, and again after any
// failure, so nodes start in any order and rejoin by themselves.
type Peer struct {
	node    int
	address string
	hello   Hello

	mu     sync.Mutex
	idle   []*wire
	closed bool
	// down says that the last call failed, so that only changes are logged.
	down bool
}

// NewPeers returns the node at each address. hello is the caller's own.
func NewPeers(addresses []string, hello Hello) []*Peer {
	peers := make([]*Peer, len(addresses))
	for node, address := range addresses {
		peers[node] = &Peer{node: node, address: address, hello: hello}
	}
	return peers
}

// Close closes the kept connections.
func (p *Peer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.dropIdle()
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
	if p.closed || len(p.idle) == maxIdle {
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropIdle(); !p.down {
		p.down = true
		glog.Warning(err)
	}
	return err
}

func (p *Peer) dial(ctx context.Context, deadline time.Time) (*wire, error) {
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	w := newWire(conn)
	var other Hello
	if err := exchange(ctx, w, deadline, p.hello, &other, maxHello); err != nil {
		return nil, err
	}
	if err = p.hello.check(other); err == nil && other.Node != p.node {
		err = fmt.Errorf("it is node %d; give every node the same -peers, in the same order", other.Node)
	}
	if err != nil {
		_ = w.Close()
		return nil, fmt.Errorf("refused: %w", err)
	}
	return w, nil
}

// exchange sends one frame and reads one. It closes the connection if it fails.
func exchange(ctx context.Context, w *wire, deadline time.Time, out, in any, limit int) error {
	err := w.SetDeadline(deadline)
	stop := context.AfterFunc(ctx, func() { _ = w.Close() })
	if err == nil {
		err = w.send(out)
	}
	if err == nil {
		err = w.receive(in, limit)
	}
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		_ = w.Close()
	}
	return err
}

// call may send a request twice, so that must do no harm.
func (p *Peer) call(ctx context.Context, call *request) (*response, error) {
	deadline := time.Now().Add(call.timeout())
	for w := p.take(); ; w = nil {
		kept, reply := w != nil, new(response)
		var err error
		if !kept {
			w, err = p.dial(ctx, deadline)
		}
		if err == nil {
			err = exchange(ctx, w, deadline, call, reply, maxFrame)
		}
		switch {
		case err == nil:
			p.succeeded(w)
			return reply, reply.err()
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !kept || errors.Is(err, os.ErrDeadlineExceeded):
			return nil, p.failed(err)
		}
		// The kept connection may be from before the peer's restart.
	}
}
