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
	"time"

	"github.com/bytedance/sonic/decoder"
	"github.com/bytedance/sonic/encoder"
)

// A frame is its length, in four big-endian bytes, and then that much JSON. An empty
// one is a heartbeat: an answer is still being worked on.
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

// frameConn is a connection that carries frames, for one goroutine at a time.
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
	w.reader = bufio.NewReaderSize(w.Conn, 16<<10)
	return w
}

// Close sends no TLS alert, which could wait for a frozen peer.
func (w *frameConn) Close() error { return w.socket.Close() }

func (w *frameConn) keep(buffer []byte) {
	if cap(buffer) <= maxIdleBuffer {
		w.buffer = buffer
	}
}

func (w *frameConn) send(message any) error {
	frame := append(w.buffer[:0], 0, 0, 0, 0)
	if err := encoder.EncodeInto(&frame, message, encoder.NoValidateJSONMarshaler); err != nil {
		return err
	}
	w.keep(frame)
	size := len(frame) - headerBytes
	if size > maxFrame {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", errFrameSize, size, maxFrame)
	}
	binary.BigEndian.PutUint32(frame, uint32(size))
	_, err := w.Write(frame)
	return err
}

// arrived waits, until the read deadline, for a frame to begin. It reports whether
// all of one that is not empty can be read without another wait.
func (w *frameConn) arrived() bool {
	header, err := w.reader.Peek(headerBytes)
	if err != nil {
		return false
	}
	size := binary.BigEndian.Uint32(header)
	return size > 0 && int64(size) <= int64(w.reader.Buffered()-headerBytes)
}

// await receives a response for as long as the peer sends heartbeats.
func (w *frameConn) await(reply *packedResponse) error {
	for {
		header, err := w.reader.Peek(headerBytes)
		if err != nil {
			return err
		}
		size := binary.BigEndian.Uint32(header)
		// A slow network gets a second more for each 10 MB.
		_ = w.SetReadDeadline(time.Now().Add(PeerTimeout + time.Duration(size)*100))
		if size > 0 {
			return w.receive(reply, maxFrame)
		}
		_, _ = w.reader.Discard(headerBytes)
	}
}

func (w *frameConn) receive(message any, limit int) error {
	frame, err := readFrame(w.reader, w.buffer, limit)
	if err != nil {
		return err
	}
	w.keep(frame)
	// The message's strings and records point into this copy, so it outlives the buffer.
	// A record was checked against its digest when it was read, and is only passed over here.
	text := decoder.NewDecoder(string(frame))
	text.SetOptions(decoder.OptionNoValidateJSON)
	if text.Decode(message) != nil {
		// sonic's own message quotes the input, which may be a profile.
		return errors.New("a frame does not hold the JSON that was expected")
	}
	return nil
}
