// Package up runs every node of a cluster on this machine, each as a process of its own.
package up

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	pollTimeout  = 2 * time.Second
)

// Options says which nodes to run.
type Options struct {
	// Program is the path of the bole executable.
	Program string
	// Peers has each node's TCP address, in shard order.
	Peers []string
	// HTTP is node 0's HTTP address. The other nodes take the next ports.
	HTTP string
	// TLS says that the nodes speak HTTPS.
	TLS bool
	// Args are further flags for every node's serve command.
	Args []string
	// Stdout gets the URLs. Stderr gets the nodes' logs.
	Stdout, Stderr io.Writer
}

// Run starts the nodes, prints their URLs once all are ready, and stops them
// when ctx ends. It passes SIGHUP on to them. It fails if a node ends before all are ready, if none is left,
// or if one does not stop cleanly. No node is running when it returns.
func Run(ctx context.Context, o Options) error {
	addresses, err := httpAddresses(o.HTTP, len(o.Peers))
	if err != nil {
		return err
	}
	if err := checkFree(addresses); err != nil {
		return err
	}

	urls := make([]string, len(addresses))
	for i, address := range addresses {
		urls[i] = "http://" + address + "/"
		if o.TLS {
			urls[i] = "https://" + address + "/"
		}
	}

	// A SIGHUP waits until the nodes are ready, for it would end one that has only just started.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	var reloads <-chan os.Signal
	running, stop := context.WithCancel(ctx)
	defer stop()
	log := &console{w: o.Stderr}
	ended := make(chan *node, len(o.Peers))
	nodes := make([]*node, len(o.Peers))
	for i := range nodes {
		nodes[i] = newNode(i, addresses[i], log)
		go func() {
			nodes[i].run(running, o)
			ended <- nodes[i]
		}()
	}
	ready := make(chan struct{})
	go func() {
		if waitReady(running, urls) {
			close(ready)
		}
	}()

	var failure error
	for left, serving := len(nodes), false; left > 0; {
		select {
		case <-ready:
			ready, reloads = nil, hangUps
			serving = running.Err() == nil
			if serving {
				announce(o.Stdout, nodes, urls)
			}
		case <-reloads:
			for _, n := range nodes {
				n.reload()
			}
		case n := <-ended:
			left--
			switch {
			case running.Err() != nil:
				if serving && failure == nil && n.err != nil {
					failure = fmt.Errorf("node %d did not stop cleanly: %w", n.index, n.err)
				}
			case !serving:
				failure = n.startFailure()
				stop()
			case left == 0:
				failure = fmt.Errorf("node %d ended (%s), and no node is left", n.index, n.outcome())
			default:
				log.printf("node %d ended (%s); %d of %d nodes go on without it\n", n.index, n.outcome(), left, len(nodes))
			}
		}
	}
	return failure
}

func httpAddresses(first string, count int) ([]string, error) {
	if count == 0 {
		return nil, errors.New("-peers names no node")
	}
	host, digits, err := net.SplitHostPort(first)
	port, notNumber := strconv.Atoi(digits)
	if last := math.MaxUint16 - count + 1; err != nil || notNumber != nil || port < 1 || port > last {
		return nil, fmt.Errorf("-http %q is not HOST:PORT with a port from 1 to %d", first, last)
	}
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i] = net.JoinHostPort(host, strconv.Itoa(port+i))
	}
	return addresses, nil
}

// checkFree keeps another cluster's /readyz from being taken for this one's.
// Any other fault of an address is for its node to explain.
func checkFree(addresses []string) error {
	for i, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("node %d: %s is already in use; stop the program that has it, or choose another -http", i, address)
		}
		if err == nil {
			listener.Close()
		}
	}
	return nil
}

// waitReady reports whether every node became ready before ctx ended. It has
// no time limit, since a load takes as long as the table is large.
func waitReady(ctx context.Context, urls []string) bool {
	// These are this program's own children, and get no secret, so any certificate will do.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	client := &http.Client{Transport: transport, Timeout: pollTimeout}
	for _, url := range urls {
		for !isReady(ctx, client, url) {
			select {
			case <-ctx.Done():
				return false
			case <-time.After(pollInterval):
			}
		}
	}
	return true
}

func isReady(ctx context.Context, client *http.Client, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"readyz", nil)
	if err != nil {
		return false
	}
	reply, err := client.Do(request)
	if err != nil {
		return false
	}
	reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func announce(w io.Writer, nodes []*node, urls []string) {
	var text strings.Builder
	for _, n := range nodes {
		n.output.release()
		fmt.Fprintf(&text, "node %d  %s\n", n.index, urls[n.index])
	}
	fmt.Fprintf(w, "%sBole is ready. Open %s in a browser; Ctrl-C stops it.\n", &text, urls[0])
}
