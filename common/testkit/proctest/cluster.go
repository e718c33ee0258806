package proctest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Cluster is a set of nodes over one database and one data folder. Set its
// fields before starting a node.
type Cluster struct {
	Programs Programs
	DataDir  string
	// DSN is the database. Empty means SQLite in DataDir.
	DSN string
	// Env has further variables, as NAME=value, for every program that is started.
	Env []string
	// Peers and HTTP have each node's addresses. The HTTP ports are consecutive, as bole up needs.
	Peers, HTTP []string
	// Nodes has each node's latest process, or nil before its first start.
	Nodes []*Process

	ports   *Ports
	started []*Process
}

// NewCluster picks the ports of size nodes and starts none. The caller must Close it.
func NewCluster(programs Programs, dataDir string, size int) (*Cluster, error) {
	ports, err := Reserve(2 * size)
	if err != nil {
		return nil, err
	}
	return &Cluster{
		Programs: programs, DataDir: dataDir, ports: ports,
		Peers: ports.Addresses[:size:size], HTTP: ports.Addresses[size:],
		Nodes: make([]*Process, size),
	}, nil
}

// Close kills every process that the cluster has started.
func (c *Cluster) Close() {
	for _, p := range c.started {
		p.Kill()
	}
	c.ports.Release()
}

// Import runs doc2db to its end. args are its files, after any further flags.
func (c *Cluster) Import(ctx context.Context, args ...string) error {
	p, err := c.start(c.Programs.Doc2DB, c.storage(), args)
	if err != nil {
		return err
	}
	return p.Wait(ctx)
}

// Serve starts bole serve as the given node, without making it one of Nodes.
// The flags come last, so they override the cluster's.
func (c *Cluster) Serve(node int, flags ...string) (*Process, error) {
	return c.start(c.Programs.Bole, []string{"serve", "-index_num", strconv.Itoa(node)}, c.network(node), c.storage(), flags)
}

// Up starts bole up on the cluster's addresses.
func (c *Cluster) Up(flags ...string) (*Process, error) {
	return c.start(c.Programs.Bole, []string{"up"}, c.network(0), c.storage(), flags)
}

// Start starts one node and does not wait for it.
func (c *Cluster) Start(node int, flags ...string) error {
	p, err := c.Serve(node, flags...)
	if err == nil {
		c.Nodes[node] = p
	}
	return err
}

// WaitReady waits until a started node's /readyz answers 200.
func (c *Cluster) WaitReady(ctx context.Context, node int) error {
	err := c.Nodes[node].Until(ctx, func() bool {
		reply, err := c.Get(ctx, node, "/readyz")
		return err == nil && reply.Status == http.StatusOK
	})
	if err != nil {
		return fmt.Errorf("node %d is not ready: %w", node, err)
	}
	return nil
}

// StartAll starts every node and waits until all are ready.
func (c *Cluster) StartAll(ctx context.Context, flags ...string) error {
	for node := range c.Nodes {
		if err := c.Start(node, flags...); err != nil {
			return err
		}
	}
	for node := range c.Nodes {
		if err := c.WaitReady(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// URL returns the URL of a path, with its query, on a node.
func (c *Cluster) URL(node int, path string) string {
	return "http://" + c.HTTP[node] + path
}

// Get asks a node for a path, with its query.
func (c *Cluster) Get(ctx context.Context, node int, path string) (Reply, error) {
	return Get(ctx, c.URL(node, path))
}

func (c *Cluster) start(program string, args ...[]string) (*Process, error) {
	p, err := StartWith(c.Env, program, slices.Concat(args...)...)
	if err == nil {
		c.started = append(c.started, p)
	}
	return p, err
}

func (c *Cluster) network(node int) []string {
	return []string{"-peers", strings.Join(c.Peers, ","), "-http", c.HTTP[node]}
}

func (c *Cluster) storage() []string {
	if c.DSN == "" {
		return []string{"-data_dir", c.DataDir}
	}
	return []string{"-data_dir", c.DataDir, "-dsn", c.DSN}
}
