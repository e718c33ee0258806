package rpc

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"unsafe"

	"bole/index/internal/shardapi"

	"github.com/bytedance/sonic/decoder"
	"github.com/bytedance/sonic/encoder"
)

// A frame is its length, in four big-endian bytes, and then that much JSON. A caller's frame is a list of calls,
// and a connection carries one list at a time. Each call is answered in turn, by a frame of its own.
// An empty frame is a heartbeat: the next answer is being worked on, and the calls after that one are dropped.
const (
	headerBytes = 4
	// maxFrame holds a full page of the largest records that Bole writes.
	maxFrame = 256 << 20
	// maxHello is all that is read from a stranger before the handshake.
	maxHello = 64 << 10
	// maxIdleBuffer is the most memory that an idle connection holds on to.
	maxIdleBuffer = 256 << 10
)

var errFrameSize = errors.New("frame too large")

// readFrame reads one frame into buffer, which grows only as bytes arrive.
func readFrame(r io.Reader, buffer []byte, limit int) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], headerBytes)[:headerBytes]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(buffer))
	if size > int64(limit) {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", errFrameSize, size, limit)
	}
	for buffer = buffer[:0]; len(buffer) < int(size); {
		have := len(buffer)
		more := min(int(size)-have, max(have, maxIdleBuffer))
		buffer = slices.Grow(buffer, more)[:have+more]
		if _, err := io.ReadFull(r, buffer[have:]); err != nil {
			return nil, fmt.Errorf("frame cut short: %w", err)
		}
	}
	return buffer, nil
}

// frameConn is a connection that carries frames. One goroutine at a time may read it, and one write it.
type frameConn struct {
	net.Conn
	socket net.Conn
	reader *bufio.Reader
	buffer []byte
}

// newFrameConn wraps conn with secure, which is tls.Client or tls.Server, if there is a config.
func newFrameConn(conn net.Conn, config *tls.Config, secure func(net.Conn, *tls.Config) *tls.Conn) *frameConn {
	w := &frameConn{Conn: conn, socket: conn}
	if config != nil {
		w.Conn = secure(conn, config)
	}
	w.reader = bufio.NewReaderSize(w.Conn, 32<<10)
	return w
}

// Close sends no TLS alert, which could wait for a frozen peer.
func (w *frameConn) Close() error { return w.socket.Close() }

func (w *frameConn) keep(buffer []byte) {
	if cap(buffer) <= maxIdleBuffer {
		w.buffer = buffer
	}
}

// appendFrame appends that of a message, or nothing if it fails.
func appendFrame(out []byte, message any) ([]byte, error) {
	framed := append(out, 0, 0, 0, 0)
	if err := encoder.EncodeInto(&framed, message, encoder.NoValidateJSONMarshaler); err != nil {
		return out, err
	}
	size := len(framed) - len(out) - headerBytes
	if size > maxFrame {
		return out, fmt.Errorf("%w: %d bytes, and the limit is %d", errFrameSize, size, maxFrame)
	}
	binary.BigEndian.PutUint32(framed[len(out):], uint32(size))
	return framed, nil
}

func (w *frameConn) send(message any) error {
	frame, err := appendFrame(nil, message)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

// next returns a frame that is valid until the next read.
func (w *frameConn) next(limit int) ([]byte, error) {
	header, err := w.reader.Peek(headerBytes)
	if err != nil {
		return nil, err
	}
	if end := headerBytes + int64(binary.BigEndian.Uint32(header)); end <= int64(w.reader.Buffered()) {
		frame, _ := w.reader.Peek(int(end))
		_, _ = w.reader.Discard(len(frame))
		return frame[headerBytes:], nil
	}
	frame, err := readFrame(w.reader, w.buffer, limit)
	w.keep(frame)
	return frame, err
}

func (w *frameConn) receive(message any, limit int) error {
	frame, err := w.next(limit)
	if err != nil {
		return err
	}
	return decode(nil, frame, message)
}

// decode copies a frame to an arena, where the message's strings and records then lie.
func decode(arena *shardapi.Arena, frame []byte, message any) error {
	copied := arena.Bytes(len(frame))
	copy(copied, frame)
	text := decoder.NewDecoder(unsafe.String(unsafe.SliceData(copied), len(copied)))
	// A record was checked against its digest when it was read, and is only passed over here.
	text.SetOptions(decoder.OptionNoValidateJSON)
	if text.Decode(message) != nil {
		// sonic's own message quotes the input, which may be a profile.
		return errors.New("a frame does not hold the JSON that was expected")
	}
	return nil
}
