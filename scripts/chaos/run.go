package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"bole/common/testkit/proctest"
)

// plan is what the flags choose.
type plan struct {
	faults int
	seed   uint64
	// openSearch is the number of its nodes, or 0 for Bole's own engine.
	openSearch int
}

// run stops at the first broken promise, and then keeps the nodes' files and logs.
func run(ctx context.Context, programs proctest.Programs, p plan, out io.Writer) (err error) {
	if p.openSearch < 0 {
		return fmt.Errorf("-opensearch is %d; it takes a number of nodes, or 0 for Bole's own engine", p.openSearch)
	}
	dir, err := os.MkdirTemp("", "bole-chaos")
	if err != nil {
		return err
	}
	began, s := time.Now(), &testbed{dir: dir}
	defer func() {
		err = errors.Join(err, s.close())
		if err == nil {
			err = os.RemoveAll(dir)
		} else {
			err = fmt.Errorf("%w\nThe seed was %d. The nodes' logs and files are in %s", err, p.seed, dir)
		}
	}()
	fmt.Fprintf(out, "%d faults with seed %d\n", p.faults, p.seed)
	if err := s.open(ctx, programs, p.openSearch); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := startClients(ctx, s, p.seed, fail)
	caused := new(tally)
	if err := conduct(ctx, c, p, caused, out); err != nil {
		fail(err)
	}
	c.stop()
	fmt.Fprintf(out, "\nFaults\n%vAnswers checked\n%vWrites\n%vHonest errors\n%v\n", caused, &c.answers, &c.writes, &c.refusals)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := c.audit(ctx); err != nil {
		return err
	}
	verdict, err := s.verify(ctx)
	fmt.Fprintf(out, "The table holds every answered write.\nbole verify: %s", verdict)
	if err == nil {
		fmt.Fprintf(out, "Passed in %v.\n", time.Since(began).Round(time.Second))
	}
	return err
}

// conduct causes one fault at a time. It draws the kinds without replacement, so a short run has each.
func conduct(ctx context.Context, c *clients, p plan, caused *tally, out io.Writer) error {
	random := rand.New(rand.NewPCG(p.seed, 0))
	var deck []kind
	var lastCalm time.Time
	for number := range p.faults {
		if len(deck) == 0 {
			deck = kinds(p.openSearch)
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		kind, f := deck[0], draw(c, random)
		deck = deck[1:]
		fmt.Fprintf(out, "%s %3d  %s, node %d, %v\n", time.Now().Format(clock), number+1, kind.name, f.node, f.length)
		c.allowed.Store(new(kind.allowances.on(f.node, time.Now())))
		if err := kind.cause(ctx, f); err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
		if err := c.settle(ctx); err != nil {
			return fmt.Errorf("after the fault %q: %w", kind.name, err)
		}
		caused.add(kind.name)
		// A statement that one fault delayed has reached the database by the end of the next fault.
		if err := c.resolve(ctx, lastCalm); err != nil {
			return err
		}
		lastCalm = time.Now()
		if err := c.auditJoined(ctx, f.node); err != nil {
			return fmt.Errorf("after the fault %q: %w", kind.name, err)
		}
		sleep(ctx, 200*time.Millisecond)
	}
	return nil
}

// clock is the form of time in the nodes' logs.
const clock = "15:04:05.000"

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// tally counts events by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) String() (lines string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		lines += fmt.Sprintf("%8d  %s\n", t.counts[name], name)
	}
	return lines
}
