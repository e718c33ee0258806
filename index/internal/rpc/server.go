package rpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang/glog"

	"bole/common/connlimit"
)

// maxConnections has room for the idle connections of thirty peers. Past it a newcomer
// takes the place of the oldest that has not finished its handshake.
const maxConnections = 4096

// Serve answers peers on listener until ctx ends. It then finishes the calls
// that are open, and closes the listener.
func Serve(ctx context.Context, listener net.Listener, self Self, handle Handler) {
	listener = connlimit.Limit(listener, maxConnections)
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
			if err := serveConn(ctx, newFrameConn(conn, self.TLS, tls.Server), self, handle); err != nil {
				glog.V(1).Infof("peer at %s: %v", conn.RemoteAddr(), err)
			}
		})
	}
}

// longCall is how long a call runs before a goroutine starts to send heartbeats and to
// watch for the caller hanging up. Most calls end long before, and so cost none.
const longCall = 20 * time.Millisecond

// serveConn answers one connection's requests in turn.
func serveConn(ctx context.Context, w *frameConn, self Self, handle Handler) error {
	defer w.Close()
	_ = w.SetDeadline(time.Now().Add(PeerTimeout))
	if _, err := self.handshake(w, false); err != nil {
		return err
	}
	if conn, counted := w.socket.(*connlimit.Conn); counted {
		conn.Busy()
	}
	_ = w.SetDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = w.SetReadDeadline(time.Now()) })()
	// The caller hangs up when it no longer wants an answer.
	wanted, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	answered, quiet, heard := make(chan struct{}), make(chan struct{}), make(chan struct{}, 1)
	// allowed is how long the present call may take. It stops the work of a caller that is frozen or cut off.
	var allowed atomic.Int64
	watcher := time.AfterFunc(time.Hour, func() {
		go func() {
			// This returns with the caller's next request, or its end.
			if _, err := w.reader.Peek(1); err != nil && ctx.Err() == nil {
				hangUp()
			}
			heard <- struct{}{}
		}()
		if !w.heartbeatUntil(answered, time.Duration(allowed.Load())) {
			hangUp()
			<-answered
		}
		quiet <- struct{}{}
	})
	watcher.Stop()
	for {
		var call Request
		if err := w.receive(&call, maxFrame); err != nil {
			return err
		}
		allowed.Store(int64(cmp.Or(call.Timeout, workTimeout)))
		watcher.Reset(longCall)
		reply := pack(handle(wanted, &call))
		watched := !watcher.Stop()
		if watched {
			answered <- struct{}{}
			<-quiet
		}
		if err := wanted.Err(); err != nil {
			return err
		}
		_ = w.SetWriteDeadline(time.Now().Add(workTimeout))
		err := w.send(reply)
		if errors.Is(err, errFrameSize) {
			err = w.send(pack(Failure(err)))
		}
		if err != nil {
			return err
		}
		if watched {
			<-heard
		}
	}
}

// heartbeatUntil tells the caller that work goes on. It reports false if that fails,
// or if the work takes longer than allowed. A caller that is alive has hung up by then.
func (w *frameConn) heartbeatUntil(answered <-chan struct{}, allowed time.Duration) bool {
	for range allowed/heartbeat + 2 {
		select {
		case <-answered:
			return true
		case <-time.After(heartbeat):
		}
		_ = w.SetWriteDeadline(time.Now().Add(PeerTimeout))
		if _, err := w.Write(make([]byte, headerBytes)); err != nil {
			return false
		}
	}
	return false
}
