package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"bole/common/testkit/proctest"
)

// clients are a searcher and a writer on each node, a writer in plain SQL, and one of each for the joined collection.
type clients struct {
	testbed *testbed
	history *history
	http    *http.Client
	// allowed holds the failures that the current fault allows. It is read when a request ends, and cleared only after drain.
	allowed atomic.Pointer[allowances]
	// busy has a lock for each client, which it holds during a request and its check.
	busy []*sync.Mutex
	// joinedWrites is held to keep the joined tables still.
	joinedWrites sync.Mutex
	stopped      atomic.Bool
	running      sync.WaitGroup

	answers, writes, refusals tally
}

// startClients calls fail with each broken promise.
func startClients(ctx context.Context, s *testbed, seed uint64, fail func(error)) *clients {
	c := &clients{testbed: s, history: newHistory(keys), http: &http.Client{Transport: new(http.Transport), Timeout: hangTimeout}}
	c.allowed.Store(new(allowances))
	start := func(pause time.Duration, step func(*rand.Rand) error) {
		if s.openSearch != nil {
			pause *= openSearchSlowdown
		}
		busy := new(sync.Mutex)
		c.busy = append(c.busy, busy)
		random := rand.New(rand.NewPCG(seed, uint64(len(c.busy))))
		c.running.Go(func() {
			for ; ctx.Err() == nil && !c.stopped.Load(); sleep(ctx, pause) {
				busy.Lock()
				if err := step(random); err != nil {
					fail(err)
				}
				busy.Unlock()
			}
		})
	}
	for node := range nodes {
		start(40*time.Millisecond, func(random *rand.Rand) error { return c.search(ctx, node, random) })
		start(200*time.Millisecond, func(random *rand.Rand) error { return c.writeHTTP(ctx, node, random) })
	}
	start(200*time.Millisecond, func(random *rand.Rand) error { return c.writeSQL(ctx, random) })
	start(50*time.Millisecond, func(random *rand.Rand) error { return c.writeJoined(ctx, random) })
	start(40*time.Millisecond, func(random *rand.Rand) error { return c.searchJoined(ctx, random) })
	return c
}

// drain waits for the requests that are open.
func (c *clients) drain() {
	for _, busy := range c.busy {
		busy.Lock()
		busy.Unlock() //nolint:staticcheck // Taking the lock waits for the open request.
	}
}

// settle waits until every replica is ready, and from then on allows no failure.
func (c *clients) settle(ctx context.Context) error {
	if err := c.testbed.awaitReady(ctx); err != nil {
		return err
	}
	c.drain()
	c.allowed.Store(new(allowances))
	return nil
}

// calm settles in the midst of a fault, whose allowances return after a time.
func (c *clients) calm(ctx context.Context, d time.Duration) error {
	defer c.allowed.Store(c.allowed.Load())
	if err := c.settle(ctx); err != nil {
		return err
	}
	sleep(ctx, d)
	return nil
}

func (c *clients) stop() {
	c.stopped.Store(true)
	c.running.Wait()
	c.http.CloseIdleConnections()
}

// send returns the status that it got even if the body then breaks off.
func (c *clients) send(ctx context.Context, node int, method, path string, body []byte) (proctest.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.testbed.cluster.URL(node, path), bytes.NewReader(body))
	if err != nil {
		return proctest.Reply{}, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return proctest.Reply{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return proctest.Reply{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// tolerate counts an error that the present fault allows, and returns any other.
func (c *clients) tolerate(allowed bool, name string, detail any) error {
	if !allowed {
		return fmt.Errorf("%s, which no fault excuses: %v", name, detail)
	}
	c.refusals.add(name)
	return nil
}
