//go:build unix

package main_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/table"
	"bole/common/testkit/proctest"
)

const (
	jobRows = 3000
	// The first has a field that the second lacks.
	oldFields = "title: {type: text}, phone: {type: enum}"
	newFields = "title: {type: text}, city: {type: enum}"
)

// configured is a cluster on a table of jobs, of which half have go in their title and half golang.
type configured struct {
	*proctest.Cluster
	t  *testing.T
	db *table.DB
}

func withJobs(t *testing.T) *configured {
	c := &configured{Cluster: proctest.New(t, 3), t: t}
	var err error
	c.db, err = table.Open(table.ResolveDSN("", c.DataDir), true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.db.Close()) })
	c.exec(fmt.Sprintf(`CREATE TABLE job (id INTEGER PRIMARY KEY, title TEXT, phone TEXT, city TEXT);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO job SELECT i, iif(i %% 2, 'go 数仓建模', 'golang'), 'secret', 'x' FROM n`, jobRows))
	return c
}

func (c *configured) exec(statement string) {
	_, err := c.db.SQL().Exec(statement)
	require.NoError(c.t, err)
}

// write returns the flags that name the config.
func (c *configured) write(name, rest, fields string) []string {
	path := filepath.Join(c.DataDir, name)
	require.NoError(c.t, os.WriteFile(path, []byte(rest+"\ncollections:\n  job: {fields: {"+fields+"}}\n"), 0o600))
	return []string{"-config", path}
}

type jobsReply struct {
	Total  int
	Behind []int `json:"behind_shards"`
	Hits   []struct {
		Score  float32
		Record map[string]any
	}
}

func (c *configured) search(node int, query string) (reply jobsReply, _ error) {
	err := proctest.GetJSON(proctest.Context(c.t), c.URL(node, "/v1/collections/job/search?"+query), &reply)
	return reply, err
}

// await waits until a search on each of the nodes passes a test.
func (c *configured) await(p *proctest.Process, query string, passes func(jobsReply) bool, nodes ...int) {
	c.t.Helper()
	for _, node := range nodes {
		require.NoError(c.t, p.Until(proctest.Context(c.t), func() bool {
			reply, err := c.search(node, query)
			return err == nil && passes(reply)
		}), query)
	}
}

func (c *configured) state(node int) (all status.Cluster) {
	require.NoError(c.t, proctest.GetJSON(proctest.Context(c.t), c.URL(node, "/v1/cluster"), &all))
	return all
}

func isWhole(reply jobsReply) bool { return reply.Total == jobRows && reply.Behind == nil }

func TestSIGHUPChangesTheConfigWhileServing(t *testing.T) {
	c := withJobs(t)
	up, err := c.Up(c.write("bole.yaml", "", oldFields)...)
	require.NoError(t, err)
	require.NoError(t, up.Until(proctest.Context(t), func() bool { return strings.Contains(up.Stdout(), "Bole is ready") }))
	reload := func(rest, fields string) {
		c.write("bole.yaml", rest, fields)
		require.NoError(t, up.Signal(syscall.SIGHUP))
	}
	first, err := c.search(0, "q=数仓建模")
	require.NoError(t, err)

	reload("synonyms: [[go, golang]]\nwords: [数仓建模]", strings.Replace(oldFields, "text", "text, weight: 9", 1))
	c.await(up, "q=golang", isWhole, 0, 1, 2)
	c.await(up, "q=数仓建模", func(reply jobsReply) bool { return reply.Hits[0].Score > 2*first.Hits[0].Score }, 0)
	require.Equal(t, len(c.Nodes), strings.Count(up.Logs(), "loaded"), "nothing is rebuilt")

	for fields, cause := range map[string]string{"title: {type: txet}": "line 3", "pay: {type: number}": "missing: pay"} {
		reload("", fields)
		require.NoError(t, up.Until(proctest.Context(t), func() bool {
			return !slices.ContainsFunc(c.state(1).Nodes, func(n status.Node) bool { return !strings.Contains(n.ConfigError, cause) })
		}))
		require.Contains(t, up.Logs(), cause)
		c.await(up, "q=golang", isWhole, 0)
	}

	// Node 2 cannot finish the new generation, so the old one answers.
	frozen := childWith(t, up, c.HTTP[2])
	require.NoError(t, syscall.Kill(frozen, syscall.SIGSTOP))
	reload("", newFields)
	c.await(up, "allow_partial=true", func(reply jobsReply) bool {
		return slices.Equal(reply.Behind, []int{0, 1}) && len(reply.Hits[0].Record) == 2
	}, 0)
	require.Equal(t, http.StatusBadRequest, get(t, c.Cluster, 0, "/v1/collections/job/search?facets=phone").Status)
	require.Equal(t, http.StatusOK, get(t, c.Cluster, 0, "/readyz").Status)
	require.NoError(t, syscall.Kill(frozen, syscall.SIGCONT))
	c.await(up, "filter=city='x'", isWhole, 0, 1, 2)
	require.Empty(t, c.state(0).Nodes[0].ConfigError)
	require.NoError(t, up.Until(proctest.Context(t), func() bool {
		files, _ := filepath.Glob(filepath.Join(c.DataDir, "index*", "job", "*"))
		return len(files) == 2*len(c.Nodes)
	}), "the old generation is removed")
}

func TestARollingRestartWithANewConfigFailsNoSearch(t *testing.T) {
	c := withJobs(t)
	require.NoError(t, c.StartAll(proctest.Context(t), append(c.write("old.yaml", "", oldFields), "-replicas", "2")...))
	next := append(c.write("new.yaml", "synonyms: [[go, golang]]", newFields), "-replicas", "2")
	for node := range c.Nodes {
		var done atomic.Bool
		var searching sync.WaitGroup
		searching.Go(func() {
			for i := 0; !done.Load(); i++ {
				if reply, err := c.search((node+1+i%2)%len(c.Nodes), "limit=1"); err != nil || reply.Total != jobRows {
					t.Errorf("while node %d restarts: %d records, %v", node, reply.Total, err)
				}
			}
		})
		require.NoError(t, c.Nodes[node].Stop(proctest.Context(t)))
		if node == 1 {
			// It comes back with an empty disk.
			require.NoError(t, os.RemoveAll(filepath.Join(c.DataDir, "index1")))
		}
		require.NoError(t, c.Start(node, next...))
		require.NoError(t, c.WaitReady(proctest.Context(t), node))
		done.Store(true)
		searching.Wait()
		c.await(c.Nodes[node], "q=golang&filter=city='x'", isWhole, node)
	}
}

func TestNodesThatStartWithOtherConfigsAnswerEachByItsOwn(t *testing.T) {
	c := withJobs(t)
	for node, fields := range []string{oldFields, newFields, newFields} {
		require.NoError(t, c.Start(node, c.write(fmt.Sprint(node, ".yaml"), "", fields)...))
	}
	c.await(c.Nodes[0], "filter=phone='secret'", isWhole, 0)
	c.await(c.Nodes[0], "filter=city='x'", isWhole, 1, 2)
	nodes := c.state(2).Nodes
	require.NotEqual(t, nodes[0].Config, nodes[1].Config)
	require.Equal(t, nodes[1].Config, nodes[2].Config)
	c.exec("UPDATE job SET phone = 'y', city = 'y'")
	c.await(c.Nodes[0], "filter=phone='y'", isWhole, 0)
	c.await(c.Nodes[0], "filter=city='y'", isWhole, 1)
}

func TestSIGHUPKeepsABuiltInCollectionWhoseTableIsAway(t *testing.T) {
	c := withJobs(t)
	require.NoError(t, c.Import(proctest.Context(t), "../../data/doc.txt"))
	require.NoError(t, c.StartAll(proctest.Context(t), c.write("bole.yaml", "", oldFields)...))
	c.exec("ALTER TABLE user RENAME TO away")
	c.write("bole.yaml", "synonyms: [[go, golang]]", oldFields)
	require.NoError(t, c.Nodes[0].Signal(syscall.SIGHUP))
	c.await(c.Nodes[0], "q=golang", isWhole, 0)
	require.Equal(t, http.StatusOK, get(t, c.Cluster, 0, "/v1/collections/users/search").Status)
}
