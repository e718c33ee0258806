// Package indextest runs a cluster inside a test, over real sockets.
package indextest

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/table"
	"bole/index"
)

// Patience is how long a test waits for what must happen. It is no measure of speed.
const Patience = 2 * time.Minute

// compareInterval is so long that no routine comparison hides a fault in following.
const compareInterval = time.Hour

// SQLite returns a new database whose user table holds the records.
func SQLite(t testing.TB, records []schema.Record) *table.DB {
	t.Helper()
	return Database(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"), records)
}

// Empty returns a new database with no table.
func Empty(t testing.TB) *table.DB {
	t.Helper()
	return open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
}

func open(t testing.TB, dsn string) *table.DB {
	t.Helper()
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Database opens dsn, and makes a user table that holds the records.
func Database(t testing.TB, dsn string, records []schema.Record) *table.DB {
	t.Helper()
	db := open(t, dsn)
	require.NoError(t, db.Create(t.Context(), schema.Users()))
	users, err := db.Table(t.Context(), schema.Users())
	require.NoError(t, err)
	require.NoError(t, users.Upsert(t.Context(), records))
	return db
}

// Cluster is some nodes, each of which can be stopped and started again.
type Cluster struct {
	t testing.TB
	// Options has what each node is started with. Nodes has the latest of each.
	Options []index.Options
	Nodes   []*index.Node
	stops   []func()
}

// Start runs nodes until the test ends, and waits until they are ready. A nil
// settings means the defaults. Each node's options go through changes.
func Start(t testing.TB, db *table.DB, settings *config.Config, nodes int, changes ...func(*index.Options)) *Cluster {
	t.Helper()
	if settings == nil {
		settings, _ = config.Load("")
	}
	c := &Cluster{t: t, Nodes: make([]*index.Node, nodes), stops: make([]func(), nodes)}
	dir, peers, listeners := t.TempDir(), make([]string, nodes), make([]net.Listener, nodes)
	for i := range nodes {
		listeners[i] = c.listen("127.0.0.1:0")
		peers[i] = listeners[i].Addr().String()
		c.Options = append(c.Options, index.Options{Dir: filepath.Join(dir, fmt.Sprint("index", i)), DB: db, Config: settings, Network: index.Network{Peers: peers}, Number: i, CompareInterval: compareInterval})
	}
	for i := range nodes {
		for _, change := range changes {
			change(&c.Options[i])
		}
		c.run(i, listeners[i])
	}
	for i := range nodes {
		c.awaitReady(i)
	}
	return c
}

func (c *Cluster) listen(address string) net.Listener {
	listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", address)
	require.NoError(c.t, err)
	return listener
}

func (c *Cluster) run(i int, listener net.Listener) {
	node, err := index.Open(c.t.Context(), c.Options[i])
	require.NoError(c.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { node.Run(ctx, listener) })
	c.Nodes[i], c.stops[i] = node, sync.OnceFunc(func() {
		cancel()
		running.Wait()
		require.NoError(c.t, node.Close())
	})
	c.t.Cleanup(c.stops[i])
}

func (c *Cluster) awaitReady(i int) {
	require.Eventually(c.t, func() bool { return c.Nodes[i].Ready() == nil }, Patience, 5*time.Millisecond)
}

// Stop ends a node.
func (c *Cluster) Stop(i int) { c.stops[i]() }

// Restart stops a node if it runs, starts it again and waits until it is ready.
func (c *Cluster) Restart(i int) {
	c.Stop(i)
	c.run(i, c.listen(c.Options[i].Peers[i]))
	c.awaitReady(i)
}

// Backend returns what a node now searches a collection by.
func (c *Cluster) Backend(node int, collection string) search.Backend {
	all := c.Nodes[node].Collections()
	at := slices.IndexFunc(all, func(served *search.Collection) bool { return served.Searched.Name == collection })
	require.NotEqual(c.t, -1, at, collection)
	return all[at].Within(nil)
}
