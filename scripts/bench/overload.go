package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// burstDuration is how long each number of connections is measured, after burstWarmUp.
	burstDuration, burstWarmUp = 4 * time.Second, time.Second
	// floodConnections is five times what a node's default slots and queue hold.
	floodConnections = 3000
)

// burst is the outcome of one period of requests, some of which may be refused.
type burst struct {
	connections       int
	answered, refused []time.Duration
	// peak is the most private memory that the nodes had together, in kibibytes.
	peak int64
}

func (r burst) rate() float64 { return float64(len(r.answered)) / burstDuration.Seconds() }

// overload sends every request to node 0, so that one queue takes them all.
func (b *bench) overload(ctx context.Context, out io.Writer) error {
	var best burst
	var tried []burst
	for connections := 2; connections <= 128; connections *= 2 {
		r, err := b.burst(ctx, connections, true)
		if err != nil {
			return err
		}
		tried = append(tried, r)
		if r.rate() > best.rate() {
			best = r
		}
	}
	if len(best.answered) == 0 {
		return fmt.Errorf("no request was answered in %v", burstDuration)
	}
	fmt.Fprintf(out, "\nOverload: %s, all through node 0, %v a line\n", b.classes[0].name, burstDuration)
	fmt.Fprintln(out, "load\tconnections\tanswers/s\tof best\tp50 ms\tp99 ms\trefusals/s\ttheir p50 ms\tp99 ms\tpeak private MB")
	for _, r := range tried {
		r.print(out, map[bool]string{true: "best", false: "-"}[r.connections == best.connections], best)
	}
	for _, step := range []struct {
		name        string
		connections int
		polite      bool
	}{
		{"ten times the best", 10 * best.connections, true},
		{"far past the queue", floodConnections, true},
		{"the same, ignoring Retry-After", floodConnections, false},
		{"the best again", best.connections, true},
	} {
		r, err := b.burst(ctx, step.connections, step.polite)
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		r.print(out, step.name, best)
	}
	return nil
}

func (r burst) print(out io.Writer, name string, best burst) {
	quantiles := func(latencies []time.Duration) string {
		if len(latencies) == 0 {
			return "-\t-"
		}
		slices.Sort(latencies)
		return fmt.Sprintf("%.1f\t%.1f", latencies[len(latencies)/2].Seconds()*1000, latencies[len(latencies)*99/100].Seconds()*1000)
	}
	fmt.Fprintf(out, "%s\t%d\t%.0f\t%.0f%%\t%s\t%.0f\t%s\t%d\n", name, r.connections, r.rate(), 100*r.rate()/best.rate(), quantiles(r.answered),
		float64(len(r.refused))/burstDuration.Seconds(), quantiles(r.refused), r.peak*1024/1e6)
}

// burst counts the replies that arrive within burstDuration. A polite client waits as
// long as a refusal asks. Any status but 200 and 429 is an error.
func (b *bench) burst(ctx context.Context, connections int, polite bool) (burst, error) {
	progress(fmt.Sprintf("overload: %d connections", connections))
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	conns := make([]net.Conn, connections)
	for i := range conns {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", b.cluster.HTTP[0])
		if err != nil {
			return burst{}, err
		}
		conns[i] = conn
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	requests, result := b.classes[0].load.requests, burst{connections: connections}
	from := time.Now().Add(burstWarmUp)
	until := from.Add(burstDuration)
	var mu sync.Mutex
	for first, conn := range conns {
		group.Go(func() error {
			replies := bufio.NewReaderSize(conn, 16<<10)
			for i := first; time.Now().Before(until); i += connections {
				sent := time.Now()
				pause, err := attempt(conn, replies, requests[i%len(requests)])
				if err != nil {
					return err
				}
				if now := time.Now(); now.After(from) && now.Before(until) {
					mu.Lock()
					if pause > 0 {
						result.refused = append(result.refused, now.Sub(sent))
					} else {
						result.answered = append(result.answered, now.Sub(sent))
					}
					mu.Unlock()
				}
				if polite {
					time.Sleep(pause)
				}
			}
			return nil
		})
	}
	for ; time.Now().Before(until) && ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		result.peak = max(result.peak, memoryOf(b.cluster.Nodes).private)
	}
	err := group.Wait()
	return result, err
}

// attempt sends one request, and returns the pause that a refusal asks for, or 0.
func attempt(conn io.Writer, replies *bufio.Reader, request []byte) (time.Duration, error) {
	if _, err := conn.Write(request); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	if reply.StatusCode != http.StatusOK && (reply.StatusCode != http.StatusTooManyRequests || seconds < 1) {
		body, _ := io.ReadAll(reply.Body) // The status is the fault, with or without its text.
		return 0, fmt.Errorf("status %d: %s", reply.StatusCode, body)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return time.Duration(seconds) * time.Second, err
}
