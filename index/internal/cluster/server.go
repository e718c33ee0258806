package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/golang/glog"
)

// Local finds this node's copy of a shard.
type Local func(collection string, shard int) (Copy, error)

// Serve answers peers on listener until ctx ends. It then finishes the calls
// that are open, and closes the listener.
func Serve(ctx context.Context, listener net.Listener, hello Hello, local Local) {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// Usually the process is out of file descriptors, which passes.
			glog.Warningf("accept a peer: %v", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		connections.Go(func() {
			defer conn.Close()
			if err := converse(ctx, newWire(conn), hello, local); err != nil {
				glog.V(1).Infof("peer at %s: %v", conn.RemoteAddr(), err)
			}
		})
	}
}

func converse(ctx context.Context, w *wire, hello Hello, local Local) error {
	var other Hello
	if err := errors.Join(w.SetDeadline(time.Now().Add(callTimeout)), w.receive(&other, maxHello)); err != nil {
		return err
	}
	// The caller gets this node's hello even if it is refused, and so can say why.
	if err := errors.Join(w.send(hello), hello.check(other), w.SetDeadline(time.Time{})); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = w.SetReadDeadline(time.Now()) })()
	for {
		var call request
		if err := w.receive(&call, maxFrame); err != nil {
			return err
		}
		// Past the deadline the caller has given up.
		deadline := time.Now().Add(call.timeout())
		callCtx, cancel := context.WithDeadline(context.Background(), deadline)
		reply := answer(callCtx, &call, local)
		cancel()
		err := errors.Join(w.SetWriteDeadline(deadline), w.send(reply))
		if errors.Is(err, errFrameSize) {
			err = w.send(failure(err))
		}
		if err != nil {
			return err
		}
	}
}

func answer(ctx context.Context, call *request, local Local) *response {
	reply := new(response)
	err := guard(func() error {
		shard, err := local(call.Collection, call.Shard)
		switch {
		case err != nil:
		case call.Search != nil:
			reply.Result, err = shard.Search(ctx, call.Search)
		case call.Fetch != nil:
			reply.Records, err = shard.Fetch(ctx, call.Fetch)
		case call.Tags != nil:
			reply.Tags, err = shard.Tags(ctx, call.Tags)
		case call.Refresh != nil:
			err = shard.Refresh(ctx, call.Refresh)
		case call.Status:
			reply.Status, err = shard.Status(ctx)
		default:
			err = errors.New("the request asks for nothing that this node knows")
		}
		return err
	})
	if err != nil {
		return failure(err)
	}
	return reply
}

// guard makes an error of a shard's panic, so that it costs one answer and not the node.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			glog.Errorf("panic in a shard: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return call()
}
