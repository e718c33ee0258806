package index

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"bole/common/status"
	"bole/index/internal/forward"
	"bole/index/internal/rpc"
)

// Status asks every node for its shards. Of a collection that is being built anew, it has both generations.
func (n *Node) Status(ctx context.Context) status.Cluster {
	v := n.view.Load()
	var generations []string
	for i := range v.wanted {
		generations = append(generations, v.serving[i], v.wanted[i])
	}
	generations = slices.Compact(generations)
	all, parts, reached := n.describe(v), make([][]status.Shard, len(generations)), make([][]int, len(generations))
	var asking sync.WaitGroup
	for i, id := range generations {
		asking.Go(func() { parts[i], reached[i] = v.fanouts[id][0].Status(ctx) })
	}
	if generations == nil {
		// With no shard to ask for, a probe shows who is up.
		reached = make([][]int, len(v.peers))
		for i, peer := range v.peers {
			asking.Go(func() {
				if peer != nil {
					if _, err := peer.Call(ctx, new(rpc.Request), nil); err != nil {
						return
					}
				}
				reached[i] = []int{i}
			})
		}
	}
	asking.Wait()
	all.Shards = append([]status.Shard{}, slices.Concat(parts...)...)
	v.markStandIns(all.Shards)
	for i := range all.Nodes {
		all.Nodes[i].Up = slices.Contains(slices.Concat(reached...), i)
	}
	return all
}

// OwnStatus asks no peer. It has this node's shards that searches use, and each peer as it last answered.
func (n *Node) OwnStatus() status.Cluster {
	v := n.view.Load()
	all := n.describe(v)
	for _, r := range v.own(v.serving) {
		s := r.Status()
		s.Node, s.Generation = n.options.Number, r.name.Generation
		all.Shards = append(all.Shards, s)
	}
	v.markStandIns(all.Shards)
	return all
}

func (v *view) markStandIns(shards []status.Shard) {
	for i := range shards {
		if s := &shards[i]; s.State == status.Ready && !slices.Contains(v.wanted, s.Generation) {
			s.State, s.Detail = status.Behind, "it answers until the index for the new config is built"
		}
	}
}

func (n *Node) describe(v *view) status.Cluster {
	all := status.Cluster{Node: n.options.Number, Replicas: v.state.Layout.Replicas}
	for number, address := range v.state.Layout.Peers {
		node := status.Node{Node: number, Address: address, Up: v.peers[number] == nil || v.peers[number].Up()}
		if report := v.reports[number]; report != nil {
			node.Config, node.ConfigError = report.Config, report.ConfigError
		}
		all.Nodes = append(all.Nodes, node)
	}
	return all
}

// FreeDisk returns the free space where the node's folder is.
func (n *Node) FreeDisk() (bytes int64, _ error) { return forward.Free(n.options.Dir) }

// Ready says why the node's own shards are not loaded, or lack what the database held when the node
// started. While the database is unreachable a saved shard will do. A collection that came later does not
// count, or one new config would take every node out of a load balancer at once.
func (n *Node) Ready() error {
	v := n.view.Load()
	for _, r := range v.own(v.serving) {
		if err := r.Ready(); err != nil && n.awaits(r) {
			return err
		}
	}
	// The peers switch to a generation when they hear that it is built, which must come first.
	if len(v.fanouts) > len(v.wanted) && !n.announced.Load() {
		return fmt.Errorf("node %d is building the index for its config", n.options.Number)
	}
	return nil
}

// builtAtStart reports whether this node has built its copies of the collections that it started with.
func (n *Node) builtAtStart(v *view) bool {
	return !slices.ContainsFunc(v.own(v.wanted), func(r *replica) bool { return r.Ready() != nil && n.awaits(r) })
}

func (n *Node) awaits(r *replica) bool {
	_, started := n.startedWith.Load(r.name.Collection)
	return started
}
