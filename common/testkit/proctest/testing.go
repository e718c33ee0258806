package proctest

import (
	"context"
	"strings"
	"testing"
	"time"
)

// hangTimeout bounds a wait that hangs. It does not assert speed.
const hangTimeout = 3 * time.Minute

// New builds the programs and returns a cluster of size nodes, none started, in
// a temporary folder. When the test ends, it kills the processes, fails the test
// if one reported a data race, and shows the logs of a failed test.
func New(t testing.TB, size int) *Cluster {
	t.Helper()
	Slow(t)
	programs, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCluster(programs, t.TempDir(), size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.Close()
		for _, p := range c.started {
			if strings.Contains(p.Logs(), "WARNING: DATA RACE") {
				t.Errorf("process %d has a data race", p.PID())
			}
		}
		if t.Failed() {
			for _, p := range c.started {
				t.Logf("process %d, %s:\n%s%s", p.PID(), p.cmd, p.Stdout(), p.Logs())
			}
		}
	})
	return c
}

// Context returns a context for one wait, which ends if the wait hangs.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
	t.Cleanup(cancel)
	return ctx
}
