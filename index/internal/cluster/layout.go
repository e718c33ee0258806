package cluster

import (
	"fmt"
	"slices"
)

// MaxReplicas bounds the copies of a shard.
const MaxReplicas = 16

// Layout says which nodes hold which shards. There are as many shards as nodes.
type Layout struct {
	// Peers has each node's TCP address, by its number.
	Peers    []string `json:"peers"`
	Replicas int      `json:"replicas"`
}

// Check refuses a layout that cannot be served.
func (l Layout) Check() error {
	if most := min(len(l.Peers), MaxReplicas); l.Replicas < 1 || l.Replicas > most {
		return fmt.Errorf("-replicas is %d; with %d nodes it must be from 1 to %d", l.Replicas, len(l.Peers), most)
	}
	return nil
}

// Equal reports whether two layouts are the same.
func (l Layout) Equal(other Layout) bool {
	return l.Replicas == other.Replicas && slices.Equal(l.Peers, other.Peers)
}

func (l Layout) String() string {
	return fmt.Sprintf("%d shards with -replicas %d", len(l.Peers), l.Replicas)
}

// NodesOf returns the nodes that hold a shard: its own, and then those that follow.
func (l Layout) NodesOf(shard int) []int {
	nodes := make([]int, l.Replicas)
	for i := range nodes {
		nodes[i] = (shard + i) % len(l.Peers)
	}
	return nodes
}
