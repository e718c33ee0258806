//go:build unix

package main_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/corpus"
	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

// unaided puts off routine comparisons with the table, which would hide a change that following lost.
const unaided = "-compare_interval=1h"

// verify returns what bole verify prints, and its exit status.
func verify(t *testing.T, c *proctest.Cluster) (string, int) {
	t.Helper()
	p, err := proctest.Start(c.Programs.Bole, "verify", "-dsn", c.DSN, "-peers", strings.Join(c.Peers, ","))
	require.NoError(t, err)
	code := p.ExitCode()
	return p.Stdout() + p.Logs(), code
}

// awaitShard waits until the only shard has the state, and a detail that holds the text.
func awaitShard(t *testing.T, c *proctest.Cluster, state status.State, detail string) (shard status.Shard) {
	t.Helper()
	ctx := proctest.Context(t)
	require.NoError(t, c.Nodes[0].Until(ctx, func() bool {
		var cluster status.Cluster
		if proctest.GetJSON(ctx, c.URL(0, "/v1/cluster"), &cluster) != nil {
			return false
		}
		shard = cluster.Shards[0]
		return shard.State == state && strings.Contains(shard.Detail, detail)
	}))
	return shard
}

func expectEqual(t *testing.T, c *proctest.Cluster) {
	t.Helper()
	awaitShard(t, c, status.Ready, "")
	output, code := verify(t, c)
	require.Zero(t, code, output)
	require.Contains(t, output, " 0 keys differ")
}

func TestFollowThroughKills(t *testing.T) {
	t.Parallel()
	server := sqltest.Start(t)
	c := imported(t, 1, server.DSN)
	var stopped atomic.Bool
	var writer sync.WaitGroup
	stop := func() {
		stopped.Store(true)
		writer.Wait()
	}
	defer stop()
	writer.Go(func() {
		// No row is written twice, so no later write mends one that was lost.
		for id := 1; !stopped.Load() && id < corpus.SampleRows; id += 3 {
			_, err := server.DB.Exec([]string{
				"UPDATE user SET keywords = CONCAT('changed|', id) WHERE id = ?",
				"UPDATE user SET uid = 4200000000 + id WHERE id = ?",
				"DELETE FROM user WHERE id = ?",
				"INSERT INTO user (uid, keywords) VALUES (4100000000 + ?, 'added')",
			}[id%4], id)
			assert.NoError(t, err)
			time.Sleep(10 * time.Millisecond)
		}
	})
	random := rand.New(rand.NewPCG(4, 0))
	killAfter := func(line string, most time.Duration) {
		require.NoError(t, c.Start(0, unaided))
		node := c.Nodes[0]
		require.NoError(t, node.Until(proctest.Context(t), func() bool { return strings.Contains(node.Logs(), line) }))
		time.Sleep(time.Duration(random.Int64N(int64(most))))
		node.Kill()
	}
	// The first save follows the load at once, and the others come every two seconds.
	killAfter("by binlog", 400*time.Millisecond)
	killAfter("by binlog", 400*time.Millisecond)
	for range 2 {
		require.NoError(t, os.RemoveAll(c.DataDir))
		killAfter("records in", 100*time.Millisecond)
	}
	for range 4 {
		killAfter("by binlog", 4*time.Second)
	}
	require.NoError(t, c.Start(0, unaided))
	awaitShard(t, c, status.Ready, "")
	stop()
	expectEqual(t, c)
}

func TestFollowAsSeenFromOutside(t *testing.T) {
	t.Parallel()
	server := sqltest.Start(t)
	c := imported(t, 1, server.DSN)
	server.Exec(t, "CREATE USER reader IDENTIFIED BY 'secret'")
	server.Exec(t, "GRANT SELECT ON bole.* TO reader")
	c.DSN = strings.Replace(server.DSN, "root", "reader:secret", 1)
	const grant = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'reader'@'%'"

	t.Run("a missing grant is printed", func(t *testing.T) {
		require.NoError(t, c.Start(0, "-compare_interval=200ms"))
		require.Equal(t, "comparison", awaitShard(t, c, status.Ready, grant).Following)
		require.Contains(t, c.Nodes[0].Logs(), grant)
		server.Exec(t, grant)
		require.NoError(t, c.Nodes[0].Until(proctest.Context(t), func() bool { return strings.Contains(c.Nodes[0].Logs(), "by binlog") }))
		expectEqual(t, c)
	})
	t.Run("a reader may not write", func(t *testing.T) {
		const records = "/v1/collections/users/records"
		for method, path := range map[string]string{http.MethodPut: records + "/7", http.MethodDelete: records + "/7", http.MethodPost: records} {
			request, err := http.NewRequestWithContext(t.Context(), method, c.URL(0, path), strings.NewReader(`{"uid": 7, "keywords": ["go"]}`))
			require.NoError(t, err)
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			require.NoError(t, errors.Join(err, response.Body.Close()))
			require.Equal(t, http.StatusForbidden, response.StatusCode, "%s: %s", method, body)
		}
	})
	t.Run("a saved index serves while the database is down", func(t *testing.T) {
		require.NoError(t, c.Nodes[0].Stop(proctest.Context(t)))
		server.Kill()
		require.NoError(t, c.StartAll(proctest.Context(t), unaided))
		expectWhole(t, c)
		awaitShard(t, c, status.Behind, "connection refused")
		require.Contains(t, c.Nodes[0].Logs(), "searches use the index as it is")
		require.NotContains(t, c.Nodes[0].Logs(), "secret")
		server.Restart(t)
		expectEqual(t, c)
	})
	t.Run("verify names the keys", func(t *testing.T) {
		server.Exec(t, "INSERT INTO user (uid) VALUES (4000000001), (4000000002)")
		expectEqual(t, c)
		_, err := sqltest.Connect(t, server.DSN+"?multiStatements=true").Exec(`SET sql_log_bin = 0;
			UPDATE user SET city = '拉萨' WHERE uid = 4000000001; UPDATE user SET uid = 4000000003 WHERE uid = 4000000002`)
		require.NoError(t, err)
		output, code := verify(t, c)
		require.Equal(t, 1, code, output)
		require.Contains(t, output, fmt.Sprintf(`users: uid 4000000001 differs between the table and the index
users: uid 4000000002 is in the index but not in the table
users: uid 4000000003 is in the table but not in the index
users: %d rows in the table, 3 keys differ
`, corpus.SampleRows+2))
	})
}
