//go:build unix

package main_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
)

// This file has what operators do to a cluster on OpenSearch. The testbed's methods are steps of TestOpenSearchFaults.

// restoreSnapshot puts back an index that lacks a change which the saved position has passed.
func (b *testbed) restoreSnapshot(t *testing.T) {
	name, _ := b.inUse(t)
	b.server.Must(t, http.MethodPut, "/_snapshot/backups", `{"type": "fs", "settings": {"location": "backups"}}`, nil)
	b.server.Must(t, http.MethodPut, "/_snapshot/backups/old?wait_for_completion=true", `{"indices": "`+name+`"}`, nil)
	b.change(t, "unsaved")
	b.awaitCurrent(t, noted("unsaved"), changedRows, 0, 1)
	b.server.Must(t, http.MethodPost, "/"+name+"/_close", nil, nil)
	b.server.Must(t, http.MethodPost, "/_snapshot/backups/old/_restore?wait_for_completion=true", nil, nil)
	b.awaitCurrent(t, noted("unsaved"), changedRows, 0, 1)
}

// failOver has another server answer at the database's address, and requires a node without files to be let in.
func (b *testbed) failOver(t *testing.T) {
	servers := func(c require.TestingT) (names []any) {
		for _, index := range b.indexes(c, "bole-p*,-*.state") {
			names = append(names, index.Mappings["_meta"].(map[string]any)["server"])
		}
		return names
	}
	old := servers(t)[0]
	// MariaDB is known by where its files are.
	moved := filepath.Join(filepath.Dir(b.database.Socket), "moved")
	require.NoError(t, os.Symlink("data", moved))
	b.database.Restart(t, "--datadir="+moved)
	b.await(t, func(c *assert.CollectT) { assert.NoError(c, b.database.DB.Ping()) })
	b.change(t, "promoted")
	b.awaitCurrent(t, noted("promoted"), changedRows, 0, 1)
	b.await(t, func(c *assert.CollectT) { assert.NotContains(c, servers(c), old) })

	b.Nodes[1].Kill()
	require.NoError(t, os.RemoveAll(filepath.Join(b.DataDir, "index1")))
	b.start(t, 1)
	require.NoError(t, b.WaitReady(proctest.Context(t), 1))
}

// remoteUsers is nodes that keep the sample's profiles in the shared OpenSearch.
type remoteUsers struct {
	*proctest.Cluster
	server *opensearchtest.Cluster
	prefix string
}

func newRemoteUsers(t *testing.T, nodes int) remoteUsers {
	server := opensearchtest.Shared(t)
	prefix := server.Prefix(t)
	return remoteUsers{imported(t, nodes, ""), server, prefix}
}

// serve starts nodes, whose flags may replace the URL.
func (u remoteUsers) serve(t *testing.T, nodes []int, flags ...string) {
	for _, node := range nodes {
		require.NoError(t, u.Start(node, append([]string{"-opensearch", u.server.URL, "-opensearch_prefix", u.prefix}, flags...)...))
	}
	for _, node := range nodes {
		require.NoError(t, u.WaitReady(proctest.Context(t), node))
	}
}

// indexes returns the names that a pattern has after the prefix, less those of state.
func (u remoteUsers) indexes(t require.TestingT, pattern string) []string {
	var all map[string]any
	require.NoError(t, u.server.Call(context.Background(), http.MethodGet, "/"+u.prefix+"-"+pattern, nil, &all))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return strings.HasSuffix(name, ".state") })
}

func TestReshardingOnOpenSearch(t *testing.T) {
	t.Parallel()
	etcd, u := proctest.StartEtcd(t), newRemoteUsers(t, 3)
	u.serve(t, []int{0, 1}, "-etcd", etcd.URL, "-peers", strings.Join(u.Peers[:2], ","))
	u.serve(t, []int{2}, "-etcd", etcd.URL)
	searches := searchAll(t, u.Cluster, 0, 2)
	p, err := proctest.Start(u.Programs.Bole, "reshard", "-etcd", etcd.URL, "-shards", "3")
	require.NoError(t, err)
	require.NoError(t, p.Wait(proctest.Context(t)))
	putAndFind(t, u.Cluster, 1, "three")(2)
	searches.await()
	searches.stop()

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		left := u.indexes(c, "users.*")
		require.Len(c, left, 1)
		assert.Regexp(c, `\.3$`, left[0])
		assert.Equal(c, left, u.indexes(c, "users"))
		var all status.Cluster
		require.NoError(c, proctest.GetJSON(t.Context(), u.URL(0, "/v1/cluster"), &all))
		assert.Len(c, all.Shards, 3)
	}, 2*time.Minute, 200*time.Millisecond)
	verify := startVerify(t, u.Cluster, "-etcd", etcd.URL, "-opensearch", u.server.URL, "-opensearch_prefix", u.prefix)
	require.NoError(t, verify.Wait(proctest.Context(t)))
}

func TestOpenSearchBehindAFailingGateway(t *testing.T) {
	t.Parallel()
	u := newRemoteUsers(t, 1)
	var code, refused atomic.Int64
	code.Store(http.StatusBadGateway)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// It passes the probes, as a server does that has left its cluster.
		if r.Method != http.MethodHead {
			refused.Add(1)
			w.WriteHeader(int(code.Load()))
		}
	}))
	t.Cleanup(gateway.Close)
	u.serve(t, []int{0}, "-opensearch", gateway.URL+","+u.server.URL)
	searches := searchAll(t, u.Cluster, 0)
	for _, failure := range []int64{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout} {
		code.Store(failure)
		before := refused.Load()
		searches.await()
		putAndFind(t, u.Cluster, 0, fmt.Sprint("tag", failure))(0)
		require.Greater(t, refused.Load(), before)
	}
}

// TestClustersThatShareAPrefix gives two clusters of one database different indexes, of which each would remove the other's if it were unused.
func TestClustersThatShareAPrefix(t *testing.T) {
	t.Parallel()
	first := newRemoteUsers(t, 1)
	second := remoteUsers{proctest.New(t, 1), first.server, first.prefix}
	second.DSN = "sqlite:" + filepath.Join(first.DataDir, "bole.db")
	config := filepath.Join(second.DataDir, "bole.yaml")
	sharded := func(shards int) {
		require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "collections:\n  users:\n    opensearch: {shards: %d}\n", shards), 0o600))
	}
	first.serve(t, []int{0})
	kept := first.indexes(t, "users.*")
	sharded(2)
	second.serve(t, []int{0}, "-config", config)
	require.NoError(t, second.Nodes[0].Stop(proctest.Context(t)))
	both := first.indexes(t, "users.*")
	require.Len(t, both, 2)
	abandoned := slices.DeleteFunc(both, func(name string) bool { return name == kept[0] })[0]

	sharded(3)
	second.serve(t, []int{0}, "-config", config)
	searches := searchAll(t, first.Cluster, 0)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NotContains(c, first.indexes(c, "users.*"), abandoned)
	}, 2*time.Minute, 200*time.Millisecond)
	searches.await()
	require.Len(t, first.indexes(t, "users.*"), 2)
	for _, u := range []remoteUsers{first, second} {
		require.NotContains(t, u.Nodes[0].Logs(), "removing the index "+kept[0])
	}
	putAndFind(t, first.Cluster, 0, "shared")(0)
}

func TestADroppedExportFreesItsPointInTime(t *testing.T) {
	t.Parallel()
	u := newRemoteUsers(t, 1)
	p := newProxy(t, u.server.URL, 1)
	u.serve(t, []int{0}, "-opensearch", p.urls[0])
	// An export of one page needs no point in time.
	var rows strings.Builder
	for uid := range 1500 {
		fmt.Fprintf(&rows, "{\"uid\": %d}\n", uid)
	}
	written, err := http.Post(u.URL(0, "/v1/collections/users/records"), "application/x-ndjson", strings.NewReader(rows.String()))
	require.NoError(t, err)
	require.NoError(t, written.Body.Close())
	require.Equal(t, http.StatusOK, written.StatusCode)

	export, hangUp := context.WithCancel(t.Context())
	var freed atomic.Pointer[proctest.Reply]
	p.intercept(func(c call) bool { return c.mentions("search_after") || c.method == http.MethodDelete }, func(ctx context.Context, c call) proctest.Reply {
		if c.method == http.MethodDelete {
			freed.Store(new(c.send(ctx)))
			return *freed.Load()
		}
		hangUp()
		<-ctx.Done()
		return proctest.Reply{}
	})
	_, err = u.Get(export, 0, "/v1/collections/users/export")
	require.ErrorIs(t, err, context.Canceled)
	require.Eventually(t, func() bool { return freed.Load() != nil }, time.Minute, 50*time.Millisecond)
	require.Contains(t, string(freed.Load().Body), `"successful":true`)
}
