package opensearchtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// hangTimeout bounds a wait that hangs. It does not assert speed.
const hangTimeout = 3 * time.Minute

// New starts a cluster that lives until the test ends, for a test that harms it. Where
// OpenSearch is not installed it skips the test, or fails it if $CI is set.
func New(t testing.TB, o Options) *Cluster {
	t.Helper()
	proctest.Slow(t)
	c, err := Start(proctest.Context(t), o)
	requireStarted(t, err)
	t.Cleanup(func() {
		c.Close()
		if t.Failed() {
			for _, s := range c.Nodes {
				logs := s.Logs()
				t.Logf("the end of the log of OpenSearch at %s:\n%s", s.Address, logs[max(0, len(logs)-4000):])
			}
		}
	})
	return c
}

// Shared is New for tests that leave the server running and its settings alone: it returns
// the one server of the test program, which the first call starts. Each test takes a Prefix.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	proctest.Slow(t)
	c, err := startOnce()
	requireStarted(t, err)
	return c
}

var startOnce = sync.OnceValues(func() (*Cluster, error) {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	return Start(ctx, Options{})
})

func requireStarted(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) {
		proctest.Missing(t, "%v", err)
	}
	require.NoError(t, err)
}

// Prefix returns a new value for -opensearch_prefix, and deletes its indexes when the test ends.
// Call it before making the nodes that use it, so that they have stopped by then.
func (s *Server) Prefix(t testing.TB) string {
	prefix := "t" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		// The test may have left a server of its own dead or frozen.
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if err := s.Call(ctx, http.MethodDelete, "/"+prefix+"*?expand_wildcards=all", nil, nil); err != nil {
			t.Logf("the indexes of %s stay: %v", prefix, err)
		}
	})
	return prefix
}

// Must is Call that fails the test on an error.
func (s *Server) Must(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	require.NoError(t, s.Call(proctest.Context(t), method, path, body, reply))
}
