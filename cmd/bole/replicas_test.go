//go:build unix

package main_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

// searchLoad searches some nodes without pause, and fails the test on any answer but the whole one.
type searchLoad struct {
	t        *testing.T
	answered atomic.Int64
	stop     func()
}

func searchAll(t *testing.T, c *proctest.Cluster, nodes ...int) *searchLoad {
	want, w := len(scan(t, c, nil)), &searchLoad{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	var searchers sync.WaitGroup
	for _, node := range nodes {
		searchers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				var got struct {
					Total int
					Hits  []struct{ Record json.RawMessage }
				}
				if assert.NoError(t, proctest.GetJSON(context.WithoutCancel(ctx), c.URL(node, searchPath(false)), &got)) {
					assert.Equal(t, []int{want, want}, []int{got.Total, len(got.Hits)})
				}
				w.answered.Add(1)
			}
		})
	}
	w.stop = func() { cancel(); searchers.Wait() }
	t.Cleanup(w.stop)
	return w
}

// await returns after some more searches.
func (w *searchLoad) await() {
	goal := w.answered.Load() + 20
	require.Eventually(w.t, func() bool { return w.answered.Load() >= goal }, time.Minute, 5*time.Millisecond)
}

// putAndFind writes a record to each shard through one node, and returns a check that another sees them.
func putAndFind(t *testing.T, c *proctest.Cluster, node int, tag string) func(node int) {
	var body strings.Builder
	for uid := range 5 {
		fmt.Fprintf(&body, "{\"uid\": %d, \"keywords\": [%q]}\n", uid, tag)
	}
	reply, err := http.Post(c.URL(node, "/v1/collections/users/records"), "application/x-ndjson", strings.NewReader(body.String()))
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, http.StatusOK, reply.StatusCode)
	return func(node int) {
		require.Contains(t, string(get(t, c, node, "/v1/collections/users/search?q="+tag).Body), `"total":5,`)
	}
}

func TestWithReplicasALostNodeCostsNoAnswer(t *testing.T) {
	c := imported(t, 3, sqltest.MariaDB(t).DSN)
	flags := []string{"-replicas", "2"}
	require.NoError(t, c.StartAll(proctest.Context(t), flags...))
	// Each node is restarted in turn, as in a rolling upgrade, or else wakes up.
	for victim, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
		other := (victim + 1) % 3
		searches := searchAll(t, c, other, (victim+2)%3)
		searches.await()
		require.NoError(t, c.Nodes[victim].Signal(signal))
		searches.await()
		find := putAndFind(t, c, other, fmt.Sprint("w", victim))
		find((victim + 2) % 3)
		if signal == syscall.SIGSTOP {
			require.NoError(t, c.Nodes[victim].Signal(syscall.SIGCONT))
		} else {
			c.Nodes[victim].ExitCode()
			require.NoError(t, c.Start(victim, flags...))
			require.NoError(t, c.WaitReady(proctest.Context(t), victim))
		}
		find(victim)
		searches.await()
		searches.stop()
	}
	p, err := proctest.Start(c.Programs.Bole, "verify", "-dsn", c.DSN, "-peers", strings.Join(c.Peers, ","), "-replicas", "2")
	require.NoError(t, err)
	require.NoError(t, p.Wait(proctest.Context(t)))

	c.Nodes[0].Kill()
	c.Nodes[1].Kill()
	expectMissing(t, c, 2, 0)
}
