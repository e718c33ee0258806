// Package opensearchtest runs real OpenSearch servers on loopback, from the installation that make opensearch fetches.
// Functions that take a testing.TB are for tests; the others serve benchmarks too.
package opensearchtest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"

	"bole/common/testkit/proctest"
)

// Options describe a cluster. The zero value is one small node that starts quickly.
type Options struct {
	// Nodes is 1 if 0. Of two nodes only the first can be the cluster manager, so only the second may be lost.
	Nodes int
	// Settings go into every node's opensearch.yml, over this package's own. A given path.data
	// outlasts Close, and must be writable by the server's user, which is nobody under root.
	Settings map[string]any
	// Benchmark runs the server as it is shipped: its own launcher, JVM options and modules.
	Benchmark bool
	// HeapMB is each node's heap. If 0, it is 512, or 2048 with Benchmark.
	HeapMB int
	// Installation is a conda environment with OpenSearch. If empty, it is $BOLE_TEST_OPENSEARCH, else the module's .tools/opensearch.
	Installation string
}

// Cluster is one or more servers. It embeds the first, so a cluster of one is used like a server.
type Cluster struct {
	*Server
	Nodes []*Server

	folder *scratchFolder
	ports  *proctest.Ports
}

// Start returns once every node has joined. The caller must Close the cluster; on Linux it also dies with the caller.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	c := new(Cluster)
	if err := c.start(ctx, o); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, o Options) error {
	source, err := findInstallation(o.Installation)
	if err != nil {
		return err
	}
	size := max(o.Nodes, 1)
	if c.ports, err = proctest.Reserve(2 * size); err != nil {
		return err
	}
	if c.folder, err = newScratchFolder(); err != nil {
		return err
	}
	programs, err := source.mirror(c.folder.path, o.Benchmark)
	if err != nil {
		return err
	}
	for node := range size {
		settings := nodeSettings(node, c.ports.Addresses[:size], c.ports.Addresses[size:])
		maps.Copy(settings, o.Settings)
		s, err := newServer(programs, filepath.Join(c.folder.path, nodeName(node)), o, settings)
		if err != nil {
			return err
		}
		s.Address, s.URL = c.ports.Addresses[node], "http://"+c.ports.Addresses[node]
		if err := s.Launch(); err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, s)
	}
	c.Server = c.Nodes[0]
	for _, s := range c.Nodes {
		if err := s.WaitReady(ctx); err != nil {
			return err
		}
	}
	return c.Call(ctx, http.MethodGet, fmt.Sprint("/_cluster/health?wait_for_nodes=", size), nil, nil)
}

// URLs is what -opensearch takes.
func (c *Cluster) URLs() string {
	urls := make([]string, len(c.Nodes))
	for i, s := range c.Nodes {
		urls[i] = s.URL
	}
	return strings.Join(urls, ",")
}

// Close kills the servers and removes their files.
func (c *Cluster) Close() {
	for _, s := range c.Nodes {
		s.Kill()
	}
	if c.folder != nil {
		c.folder.remove()
	}
	if c.ports != nil {
		c.ports.Release()
	}
}
