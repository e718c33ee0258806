package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// roundTimeout ends a round whose server hangs.
const roundTimeout = 10 * time.Minute

// load is a list of requests and the servers that take them. Its client shares
// the processors with those servers, so it writes prepared bytes to a socket
// and has none of http.Transport's goroutines.
type load struct {
	addresses []string
	requests  [][]byte
	// dial is nil for HTTP.
	dial func(ctx context.Context, address string) (connection, error)
}

// connection carries one request at a time.
type connection interface {
	io.Closer
	// exchange copies the body of a request's reply to w, and returns its size.
	exchange(request []byte, w io.Writer) (int64, error)
}

func (l load) connect(ctx context.Context, number int) (connection, error) {
	address := l.addresses[number%len(l.addresses)]
	if l.dial != nil {
		return l.dial(ctx, address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	// The buffer holds a usual reply whole, so that it takes one read.
	return httpConnection{conn, bufio.NewReaderSize(conn, 64<<10)}, err
}

// part returns one of so many equal parts of the load.
func (l load) part(number, of int) load {
	l.requests = l.requests[number*len(l.requests)/of : (number+1)*len(l.requests)/of]
	return l
}

// reply sends one of the requests, on a connection of its own.
func (l load) reply(ctx context.Context, number int) ([]byte, error) {
	conn, err := l.connect(ctx, number)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var body bytes.Buffer
	_, err = conn.exchange(l.requests[number], &body)
	return body.Bytes(), err
}

func newLoad(addresses, paths []string) load {
	l := load{addresses: addresses}
	for _, path := range paths {
		l.requests = append(l.requests, []byte("GET "+path+" HTTP/1.1\r\nHost: localhost\r\n\r\n"))
	}
	return l
}

// round is the result of sending a load.
type round struct {
	queries    int
	rate       float64
	p50, p99   time.Duration
	replyBytes int64
	// cpu is the time that the servers spent, and nodesCPU the part of Bole's nodes in front of OpenSearch. Only a race sets them.
	cpu, nodesCPU time.Duration
}

// run sends each request once.
func (l load) run(ctx context.Context, connections int) (round, error) {
	return l.send(ctx, connections, 0, func(sent int, _ time.Duration) bool { return sent < len(l.requests) })
}

// runFor sends the requests in a circle for some time, and at least one for each connection.
func (l load) runFor(ctx context.Context, connections, first int, length time.Duration) (round, error) {
	return l.send(ctx, connections, first, func(sent int, elapsed time.Duration) bool { return sent < connections || elapsed < length })
}

// send uses kept connections, each with one request open at a time, for as long as more says.
func (l load) send(ctx context.Context, connections, first int, more func(sent int, elapsed time.Duration) bool) (round, error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	conns := make([]connection, connections)
	for i := range conns {
		conn, err := l.connect(ctx, i)
		if err != nil {
			return round{}, err
		}
		conns[i] = conn
		context.AfterFunc(ctx, func() { conn.Close() })
	}

	byConnection := make([][]time.Duration, connections)
	var taken, received atomic.Int64
	start := time.Now()
	for c, conn := range conns {
		group.Go(func() error {
			for {
				number, began := int(taken.Add(1)-1), time.Since(start)
				if !more(number, began) {
					return nil
				}
				request := l.requests[(first+number)%len(l.requests)]
				size, err := conn.exchange(request, io.Discard)
				if err != nil {
					if ctx.Err() != nil {
						return context.Cause(ctx)
					}
					return fmt.Errorf("%q: %w", request, err)
				}
				byConnection[c] = append(byConnection[c], time.Since(start)-began)
				received.Add(size)
			}
		})
	}
	if err := group.Wait(); err != nil {
		return round{}, err
	}
	elapsed, latencies := time.Since(start), slices.Concat(byConnection...)
	count := len(latencies)
	slices.Sort(latencies)
	return round{
		queries: count, rate: float64(count) / elapsed.Seconds(),
		p50: latencies[count/2], p99: latencies[count*99/100],
		replyBytes: received.Load() / int64(count),
	}, nil
}

type httpConnection struct {
	net.Conn
	replies *bufio.Reader
}

func (c httpConnection) exchange(request []byte, w io.Writer) (int64, error) {
	if _, err := c.Write(request); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(reply.Body) // The status is the fault, with or without its text.
		return 0, fmt.Errorf("status %d: %s", reply.StatusCode, body)
	}
	return io.Copy(w, reply.Body)
}
