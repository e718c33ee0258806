package rpc

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/golang/glog"
)

// link is the caller's end of a connection. A goroutine of its own dials it, and reads its answers.
type link struct {
	peer   *Peer
	life   context.Context
	close  context.CancelFunc
	packer packer

	// The peer's mu guards the rest. conn is nil until it is dialled.
	conn     *frameConn
	watchdog watchdog
	// calls has those of the present frame that lack an answer.
	calls []*Pending
	// flying says that the frame counts against the peer's window, and reused that it is not the link's first.
	flying, reused bool
	// timed says that the connection has a deadline. Only a frame that is late gets one.
	timed bool
}

// departure is a frame that is to be written once the peer's mu is free. Without a connection another goroutine does that.
type departure struct {
	conn  *frameConn
	frame *[]byte
}

// launch puts some calls on an idle link or a new one. It needs mu.
func (p *Peer) launch(calls []*Pending) (d departure) {
	d.frame = p.frames.Get().(*[]byte)
	frame, separator := append((*d.frame)[:0], 0, 0, 0, 0), byte('[')
	for _, call := range calls {
		frame, separator = appendCall(append(frame, separator), &call.to, call.text), ','
	}
	*d.frame = append(frame, ']')
	binary.BigEndian.PutUint32(*d.frame, uint32(len(*d.frame)-headerBytes))

	var l *link
	if last := len(p.idle) - 1; last >= 0 {
		l, p.idle = p.idle[last], p.idle[:last]
		l.reused, d.conn = true, l.conn
	} else {
		l = &link{peer: p}
		l.life, l.close = context.WithCancel(context.Background())
		l.watchdog.init(&p.mu, l.late)
		go func(first *[]byte) { l.fail(l.run(first)) }(d.frame)
	}
	l.calls, l.flying = append(l.calls, calls...), !calls[0].alone
	for _, call := range calls {
		call.link = l
	}
	if l.flying {
		p.flying++
	}
	l.watchdog.begin()
	return d
}

// depart never waits.
func (p *Peer) depart(d departure) {
	switch {
	case d.conn == nil:
	case len(*d.frame) <= smallFrame:
		p.write(d)
	default:
		go p.write(d)
	}
}

// write leaves an error to the link's goroutine, which finds the connection closed.
func (p *Peer) write(d departure) {
	if _, err := d.conn.Write(*d.frame); err != nil {
		_ = d.conn.Close()
	}
	if cap(*d.frame) <= maxIdleBuffer {
		p.frames.Put(d.frame)
	}
}

// run returns why the link has ended.
func (l *link) run(first *[]byte) error {
	p := l.peer
	conn, err := p.dial(l.life)
	if err != nil {
		return err
	}
	p.mu.Lock()
	l.conn = conn
	if l.timed {
		l.allow(0)
	}
	p.mu.Unlock()
	p.depart(departure{conn, first})
	for {
		header, err := conn.reader.Peek(headerBytes)
		if err != nil {
			return err
		}
		size := binary.BigEndian.Uint32(header)
		p.mu.Lock()
		if len(l.calls) == 0 {
			p.mu.Unlock()
			return errors.New("it answers a call that was not made")
		}
		call := l.calls[0]
		if l.timed || size == 0 || size > smallFrame {
			l.allow(size)
		}
		p.mu.Unlock()
		frame, err := conn.next(maxFrame)
		if err != nil {
			return err
		}
		if size == 0 {
			l.slow()
			continue
		}
		reply, err := l.unpack(call, frame)
		if err != nil {
			return err
		}
		l.answered()
		call.finish(reply, nil)
	}
}

// allow sets the deadline of the next frame. A slow network gets a second more for each 10 MB. It needs mu.
func (l *link) allow(size uint32) {
	l.timed = true
	if l.conn != nil {
		_ = l.conn.SetReadDeadline(time.Now().Add(PeerTimeout + time.Duration(size)*100))
	}
}

func (l *link) unpack(call *Pending, frame []byte) (*Response, error) {
	call.mu.Lock()
	defer call.mu.Unlock()
	if call.abandoned.Load() {
		return new(Response), nil
	}
	return l.packer.unpack(call.arena, frame)
}

// land lets the calls that queue go without waiting for this frame. It needs mu.
func (l *link) land() {
	if l.flying {
		l.flying = false
		l.peer.flying--
	}
}

// late is the watchdog's.
func (l *link) late() {
	l.land()
	if !l.timed {
		l.allow(0)
	}
	for _, call := range l.calls {
		call.signal()
	}
	l.hangUpIfUnwanted()
	if p := l.peer; len(p.queue) > 0 {
		go func() {
			p.mu.Lock()
			p.dispatchAndUnlock()
		}()
	}
}

// hangUpIfUnwanted stops the peer's work. It spares a frame that is about to be answered anyway. It needs mu.
func (l *link) hangUpIfUnwanted() {
	if !l.flying && len(l.calls) > 0 && !slices.ContainsFunc(l.calls, func(call *Pending) bool { return !call.abandoned.Load() }) {
		l.close()
	}
}

// slow follows a heartbeat. The calls that the peer has dropped go first in the queue.
func (l *link) slow() {
	p := l.peer
	p.mu.Lock()
	l.land()
	for _, call := range slices.Backward(l.calls[1:]) {
		call.link = nil
		if !call.abandoned.Load() {
			p.queue = slices.Insert(p.queue, 0, call)
		}
	}
	l.calls = slices.Delete(l.calls, 1, len(l.calls))
	l.hangUpIfUnwanted()
	p.dispatchAndUnlock()
}

// answered ends the first call. After the last, the link is idle.
func (l *link) answered() {
	p := l.peer
	p.mu.Lock()
	l.calls[0].link = nil
	l.calls = slices.Delete(l.calls, 0, 1)
	if len(l.calls) > 0 {
		p.mu.Unlock()
		return
	}
	l.land()
	l.watchdog.end()
	if l.timed {
		l.timed = false
		_ = l.conn.SetReadDeadline(time.Time{})
	}
	if p.down {
		p.down = false
		glog.Infof("node %d at %s answers", p.node, p.address)
	}
	if l.life.Err() != nil || p.life.Err() != nil || len(p.idle) == maxIdle {
		l.close()
	} else {
		p.idle = append(p.idle, l)
	}
	p.dispatchAndUnlock()
}

// fail ends the link. If it was idle before, it may date from before the peer's restart, and its calls get one more try.
func (l *link) fail(err error) {
	p := l.peer
	l.close()
	p.mu.Lock()
	l.land()
	l.watchdog.end()
	p.idle = slices.DeleteFunc(p.idle, func(other *link) bool { return other == l })
	var again []*Pending
	for _, call := range l.calls {
		call.link = nil
		if l.reused && !call.abandoned.Load() && !errors.Is(err, os.ErrDeadlineExceeded) {
			again = append(again, call)
		} else {
			call.finish(nil, err)
		}
	}
	l.calls = nil
	if again != nil {
		p.dropIdle()
		p.launch(again)
	}
	p.dispatchAndUnlock()
}
