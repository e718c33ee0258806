package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bole/common/status"
	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

const (
	nodes    = 3
	replicas = "2"
	// hangTimeout bounds a wait that hangs. It does not assert speed.
	hangTimeout = 2 * time.Minute
)

// testbed is the database, the nodes, and a link for each way from one to another.
type testbed struct {
	dir      string
	database *sqltest.Owned
	// openSearch is nil with Bole's own engine.
	openSearch *opensearchtest.Cluster
	cluster    *proctest.Cluster
	ports      *proctest.Ports
	// toPeer is indexed by caller and callee.
	toPeer     [nodes][nodes]*link
	toDatabase [nodes]*link
	// toOpenSearch has a link to each of its nodes.
	toOpenSearch [nodes][]*link
	links        []*link
	// processes has every process of each node, across restarts.
	processes [nodes][]*proctest.Process
	// configs counts those that were written.
	configs int
}

// open must be followed by close, even if it fails.
func (s *testbed) open(ctx context.Context, programs proctest.Programs, servers int) (err error) {
	if servers > 0 {
		starting, cancel := context.WithTimeout(ctx, hangTimeout)
		defer cancel()
		s.openSearch, err = opensearchtest.Start(starting, opensearchtest.Options{Nodes: servers, HeapMB: 1024})
		if err != nil {
			return err
		}
	}
	s.database, err = sqltest.Own()
	if err != nil {
		return err
	}
	s.cluster, err = proctest.NewCluster(programs, s.dir, nodes)
	if err != nil {
		return err
	}
	s.ports, err = proctest.Reserve(nodes * (nodes + 1 + servers))
	if err != nil {
		return err
	}
	add := func(target string) *link {
		s.links = append(s.links, newLink(s.ports.Addresses[len(s.links)], target))
		return s.links[len(s.links)-1]
	}
	for node := range nodes {
		for peer := range nodes {
			s.toPeer[node][peer] = add(s.cluster.Peers[peer])
		}
		s.toDatabase[node] = add(s.database.Address)
		if err := s.toDatabase[node].listen(); err != nil {
			return err
		}
		for server := range servers {
			s.toOpenSearch[node] = append(s.toOpenSearch[node], add(s.openSearch.Nodes[server].Address))
			if err := s.toOpenSearch[node][server].listen(); err != nil {
				return err
			}
		}
	}
	var rows strings.Builder
	for key := range keys {
		r := recordOf(key, 0)
		fmt.Fprintf(&rows, "%d,%s,%s,%s,%s\n", key, strings.Join(r.Keywords, "|"), r.Gender, r.Degree, r.City)
	}
	file := filepath.Join(s.dir, "first.csv")
	if err := os.WriteFile(file, []byte(rows.String()), 0o600); err != nil {
		return err
	}
	s.cluster.DSN = s.database.DSN
	if err := s.cluster.Import(ctx, file); err != nil {
		return err
	}
	if err := s.makeJoinedTables(ctx); err != nil {
		return err
	}
	for node := range nodes {
		if err := s.start(node); err != nil {
			return err
		}
	}
	return s.awaitReady(ctx)
}

// close writes out the logs, and fails if one tells of a race or a panic.
func (s *testbed) close() (err error) {
	if s.cluster != nil {
		s.cluster.Close()
	}
	for _, l := range s.links {
		l.refuse()
		l.set(cut)
	}
	if s.ports != nil {
		s.ports.Release()
	}
	if s.database != nil {
		s.database.Close()
	}
	if s.openSearch != nil {
		s.openSearch.Close()
		for i, server := range s.openSearch.Nodes {
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, fmt.Sprintf("opensearch%d.log", i)), []byte(server.Logs()), 0o600))
		}
	}
	for node, processes := range s.processes {
		var logs strings.Builder
		for _, p := range processes {
			fmt.Fprintf(&logs, "--- process %d\n%s", p.PID(), p.Logs())
		}
		for _, alarm := range []string{"WARNING: DATA RACE", "panic in a shard", "\npanic: "} {
			if strings.Contains(logs.String(), alarm) {
				err = errors.Join(err, fmt.Errorf("node %d logged %q", node, alarm))
			}
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, fmt.Sprintf("node%d.log", node)), []byte(logs.String()), 0o600))
	}
	return err
}

func (s *testbed) start(node int) error {
	var peers []string
	for peer := range nodes {
		peers = append(peers, s.toPeer[node][peer].address)
		if err := s.toPeer[peer][node].listen(); err != nil {
			return err
		}
	}
	// A routine comparison with the table would repair, and so hide, a change that the binlog reader lost.
	err := s.cluster.Start(node, "-config", s.configFile(), "-replicas", replicas, "-peers", strings.Join(peers, ","), "-listen", s.cluster.Peers[node],
		"-dsn", strings.Replace(s.database.DSN, s.database.Address, s.toDatabase[node].address, 1), "-compare_interval", "24h",
		"-opensearch", s.openSearchURLs(node))
	if err == nil {
		s.processes[node] = append(s.processes[node], s.cluster.Nodes[node])
	}
	return err
}

// ended must be called after a node's process has exited.
func (s *testbed) ended(node int) {
	for peer := range nodes {
		s.toPeer[peer][node].refuse()
	}
}

func (s *testbed) kill(node int) {
	s.cluster.Nodes[node].Kill()
	s.ended(node)
}

// peerLinks returns the links between a node and its peers, both ways.
func (s *testbed) peerLinks(node int) (links []*link) {
	for peer := range nodes {
		if peer != node {
			links = append(links, s.toPeer[node][peer], s.toPeer[peer][node])
		}
	}
	return links
}

// awaitReady returns once each node has said that every copy is ready.
func (s *testbed) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	for node := 0; node < nodes; {
		if dead := slices.IndexFunc(s.cluster.Nodes, (*proctest.Process).Ended); dead >= 0 {
			return fmt.Errorf("node %d has ended by itself:\n%s", dead, s.cluster.Nodes[dead].Logs())
		}
		var all status.Cluster
		err := proctest.GetJSON(ctx, s.cluster.URL(node, "/v1/cluster"), &all)
		if i := slices.IndexFunc(all.Shards, func(shard status.Shard) bool { return shard.State != status.Ready }); i >= 0 {
			err = fmt.Errorf("%+v", all.Shards[i])
		}
		if err == nil {
			node++
			continue
		}
		sleep(ctx, 50*time.Millisecond)
		if ctx.Err() != nil {
			return fmt.Errorf("node %d does not find every copy ready: %w", node, err)
		}
	}
	return nil
}

// verify returns what bole verify prints.
func (s *testbed) verify(ctx context.Context) (string, error) {
	p, err := proctest.Start(s.cluster.Programs.Bole, "verify", "-config", s.configFile(), "-dsn", s.database.DSN, "-peers", strings.Join(s.cluster.Peers, ","), "-replicas", replicas,
		"-opensearch", s.openSearchURLs(0))
	if err != nil {
		return "", err
	}
	err = p.Wait(ctx)
	return p.Stdout(), err
}
