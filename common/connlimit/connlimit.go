// Package connlimit limits a port's open connections. It evicts idle ones, so that
// they cannot lock new clients out.
package connlimit

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"bole/common/socket"
)

// Listener keeps at most a number of connections open. At the limit, a new connection
// evicts the one that has been idle longest, or is closed if all are busy.
type Listener struct {
	net.Listener
	limit int
	// clock is a logical clock, which ticks when a connection becomes idle.
	clock, open, dropped atomic.Int64
	// buffers has a *[]byte for each Together.
	buffers sync.Pool

	mu    sync.Mutex
	conns map[*Conn]struct{}
}

// Limit takes over listener.
func Limit(listener net.Listener, limit int) *Listener {
	return &Listener{Listener: listener, limit: limit, conns: map[*Conn]struct{}{}, buffers: sync.Pool{New: func() any { return new([]byte) }}}
}

// Open returns the number of open connections.
func (l *Listener) Open() int { return int(l.open.Load()) }

// Dropped returns how many connections were closed at the limit.
func (l *Listener) Dropped() int { return int(l.dropped.Load()) }

// Accept returns a *Conn, which is idle.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn := &Conn{Conn: socket.Direct(accepted), listener: l}
		conn.Idle()
		surplus := l.join(conn)
		if surplus != nil {
			l.dropped.Add(1)
			_ = surplus.Close()
		}
		if surplus != conn {
			return conn, nil
		}
	}
}

// join registers conn and returns the connection to evict, which may be conn, or nil.
func (l *Listener) join(conn *Conn) (surplus *Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[conn] = struct{}{}
	l.open.Store(int64(len(l.conns)))
	if len(l.conns) <= l.limit {
		return nil
	}
	surplus, earliest := conn, conn.idleSince.Load()
	for other := range l.conns {
		if since := other.idleSince.Load(); since != 0 && since < earliest {
			surplus, earliest = other, since
		}
	}
	return surplus
}

// Conn is a connection that its Listener may close while it is idle.
type Conn struct {
	net.Conn
	listener *Listener
	// idleSince is a reading of the listener's clock, or 0 while the connection is busy.
	idleSince atomic.Int64
	// readDelay is the time.Duration by which the next Read is delayed.
	readDelay atomic.Int64
	// writing guards gathered, which is nil except within Together.
	writing  sync.Mutex
	gathered *[]byte
}

// Together sends what is written during write in one system call. net/http would cut a
// usual reply in two at 4 KB, and each part would wake the client.
func (c *Conn) Together(write func()) error {
	buffer := c.listener.buffers.Get().(*[]byte)
	defer c.listener.buffers.Put(buffer)
	c.writing.Lock()
	*buffer, c.gathered = (*buffer)[:0], buffer
	c.writing.Unlock()
	write()
	c.writing.Lock()
	defer c.writing.Unlock()
	c.gathered = nil
	_, err := c.Conn.Write(*buffer)
	return err
}

func (c *Conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.gathered == nil {
		return c.Conn.Write(p)
	}
	*c.gathered = append(*c.gathered, p...)
	return len(p), nil
}

// Busy protects the connection from eviction while the server works for it.
func (c *Conn) Busy() { c.idleSince.Store(0) }

// Idle makes the connection evictable, after those that became idle earlier.
func (c *Conn) Idle() { c.idleSince.Store(c.listener.clock.Add(1)) }

// Rest delays the next Read that begins.
func (c *Conn) Rest(d time.Duration) { c.readDelay.Store(int64(d)) }

func (c *Conn) Read(p []byte) (int, error) {
	time.Sleep(time.Duration(c.readDelay.Swap(0)))
	return c.Conn.Read(p)
}

// Listener returns the listener that accepted the connection.
func (c *Conn) Listener() *Listener { return c.listener }

// Close also stops the connection from counting against the limit.
func (c *Conn) Close() error {
	l := c.listener
	l.mu.Lock()
	delete(l.conns, c)
	l.open.Store(int64(len(l.conns)))
	l.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return tcp.CloseWrite()
	}
	return nil
}
