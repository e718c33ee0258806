package rpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/common/connlimit"
	"bole/common/timeslice"
	"bole/index/internal/shardapi"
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

// serveConn answers one connection's frames in turn.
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
	s := &session{frameConn: w, serving: ctx, handle: handle}
	s.wanted, s.hangUp = context.WithCancel(timeslice.OnHeavy(context.WithoutCancel(ctx), s.heavy))
	defer s.hangUp()
	s.watchdog.init(&s.mu, s.watch)
	var calls []addressed
	for {
		calls = calls[:0]
		if err := w.receive(&calls, maxFrame); err != nil {
			return err
		}
		if err := s.answer(calls); err != nil {
			return err
		}
		clear(calls)
	}
}

// session is the callee's end of a connection. It runs a frame's calls one after another. One that proves
// slow keeps the connection to itself, and the caller sends those after it over another.
type session struct {
	*frameConn
	handle Handler
	// serving ends with the server, and wanted when the caller no longer wants an answer.
	serving, wanted context.Context
	hangUp          context.CancelFunc
	arena           shardapi.Arena
	packer          packer

	// mu guards the rest, and writing.
	mu       sync.Mutex
	watchdog watchdog
	// out has the answers that are not sent yet.
	out []byte
	// allowed is how long the present call may take. It stops the work of a caller that is frozen or cut off.
	allowed time.Duration
	// slow says that a heartbeat was sent for the present call.
	slow bool
	// answered and heard are set once the present call is watched. The first is closed
	// when it ends, and the second with the caller's next frame or its end.
	answered, heard chan struct{}
}

// maxHeld is how much further work an answer may wait for, to share a write.
const maxHeld = 500 * time.Microsecond

func (s *session) answer(calls []addressed) error {
	var held time.Duration
	for i := range calls {
		call := &calls[i].Call
		call.Name = calls[i].To
		if call.Search != nil {
			call.Search.Arena = &s.arena
		}
		s.mu.Lock()
		s.allowed, s.slow, s.answered, s.heard = cmp.Or(call.Timeout, workTimeout), false, nil, nil
		s.watchdog.begin()
		s.mu.Unlock()
		reply := s.handle(s.wanted, call)
		held += reply.Worked
		if s.end(reply, i+1 == len(calls) || held >= maxHeld) {
			held = 0
		}
		s.arena.Reset()
		if err := s.wanted.Err(); err != nil {
			return err
		}
		if s.heard != nil {
			<-s.heard
		}
		if s.slow {
			break
		}
	}
	return nil
}

// end queues the present call's answer, and reports whether it has sent it.
func (s *session) end(reply *Response, send bool) (sent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchdog.end()
	if s.answered != nil {
		close(s.answered)
	}
	if s.wanted.Err() != nil {
		return false
	}
	var err error
	s.out, err = appendFrame(s.out, s.packer.pack(&s.arena, reply))
	if err != nil {
		s.out, _ = appendFrame(s.out, Failure(err))
	}
	s.packer.reset()
	if !send && !s.slow && len(s.out) < maxIdleBuffer/2 {
		return false
	}
	s.flush(workTimeout)
	return true
}

// flush and beat need mu. If they fail, the caller is gone.
func (s *session) flush(within time.Duration) {
	_ = s.SetWriteDeadline(time.Now().Add(within))
	if _, err := s.Write(s.out); err != nil {
		s.hangUp()
	}
	s.out = s.out[:0]
	if cap(s.out) > maxIdleBuffer {
		s.out = nil
	}
}

func (s *session) beat() {
	s.out, s.slow = append(s.out, make([]byte, headerBytes)...), true
	s.flush(PeerTimeout)
}

// heavy is called by a search that is about to run for long.
func (s *session) heavy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.slow {
		s.beat()
	}
}

// watch starts to send heartbeats for a call that is late, and to listen for the caller hanging up.
func (s *session) watch() {
	if !s.slow {
		s.beat()
	}
	answered, heard, allowed := make(chan struct{}), make(chan struct{}), s.allowed
	s.answered, s.heard = answered, heard
	go func() {
		defer close(heard)
		if _, err := s.reader.Peek(1); err != nil && s.serving.Err() == nil {
			s.hangUp()
		}
	}()
	go func() {
		for range allowed/heartbeat + 2 {
			select {
			case <-answered:
				return
			case <-time.After(heartbeat):
			}
			if !s.beatUnless(answered) {
				return
			}
		}
		// A caller that is alive has hung up by now.
		s.hangUp()
	}()
}

func (s *session) beatUnless(answered <-chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-answered:
		return false
	default:
		s.beat()
		return true
	}
}
