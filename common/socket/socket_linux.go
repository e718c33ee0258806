package socket

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Direct returns a TCP connection whose reads and writes do not tell Go's scheduler of
// their system calls. The socket never blocks, so there is nothing to tell. But a write
// that wakes another process often loses the core to it, and the scheduler would take
// that for blocking, and wake a further thread to compete for the same cores.
func Direct(conn net.Conn) net.Conn {
	tcp, is := conn.(*net.TCPConn)
	if !is {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	d := &direct{TCPConn: tcp}
	d.in.trap, d.in.await, d.in.attempt = syscall.SYS_RECVFROM, raw.Read, d.in.call
	d.out.trap, d.out.await, d.out.attempt = syscall.SYS_SENDTO, raw.Write, d.out.call
	return d
}

type direct struct {
	*net.TCPConn
	in, out way
}

// way is one direction. It holds a call's arguments and results, so that none is allocated.
type way struct {
	sync.Mutex
	trap    uintptr
	await   func(func(fd uintptr) bool) error
	attempt func(fd uintptr) bool

	bytes []byte
	moved uintptr
	errno syscall.Errno
}

// mostAtOnce keeps one call short, for the collector cannot stop a goroutine within it.
const mostAtOnce = 256 << 10

func (w *way) call(fd uintptr) (done bool) {
	for w.errno = syscall.EINTR; w.errno == syscall.EINTR; {
		w.moved, _, w.errno = syscall.RawSyscall6(w.trap, fd, uintptr(unsafe.Pointer(&w.bytes[0])), uintptr(len(w.bytes)), syscall.MSG_NOSIGNAL, 0, 0)
	}
	return w.errno != syscall.EAGAIN
}

func (d *direct) move(w *way, op string, p []byte) (int, error) {
	w.bytes = p[:min(len(p), mostAtOnce)]
	err := w.await(w.attempt)
	w.bytes = nil
	if failed, is := err.(*net.OpError); is { //nolint:errorlint // RawConn returns just this.
		// net/http knows a client that has left by the usual name of the operation.
		failed.Op = op
	}
	switch {
	case err != nil:
		return 0, err
	case w.errno != 0:
		return 0, &net.OpError{Op: op, Net: "tcp", Source: d.LocalAddr(), Addr: d.RemoteAddr(), Err: os.NewSyscallError(op, w.errno)}
	}
	return int(w.moved), nil
}

func (d *direct) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	d.in.Lock()
	defer d.in.Unlock()
	n, err := d.move(&d.in, "read", p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (d *direct) Write(p []byte) (written int, err error) {
	d.out.Lock()
	defer d.out.Unlock()
	for written < len(p) && err == nil {
		var n int
		n, err = d.move(&d.out, "write", p[written:])
		written += n
	}
	return written, err
}
