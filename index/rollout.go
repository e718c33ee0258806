package index

import (
	"maps"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// rollout decides which generations a node holds, and which it answers from. Every node builds its shards
// of each generation that any node's config wants. So each can answer by its own config, in whatever
// order the configs change.
type rollout struct {
	// wanted has the config's collections that can be served, in its order.
	wanted []generation
	held   map[string]generation
	// serving has, by collection, the id of the generation that searches use.
	serving map[string]string
	heard   map[peerName]heard
	// config and configError are those of an rpc.Report.
	config, configError string
	began               time.Time
}

// heard is a peer's last report.
type heard struct {
	*rpc.Report
	at time.Time
	// silent says that the peer has failed to answer since.
	silent bool
}

// forgetAfter is how long a peer that does not answer keeps its generations held. It outlasts a restart.
const forgetAfter = 10 * time.Minute

// hold adds the wanted generations, and drops those that no node wants or answers from.
func (a *reconciler) hold(self int) {
	needed := slices.Collect(maps.Values(a.serving))
	for _, g := range a.wanted {
		needed = append(needed, g.id)
		if a.held[g.id].collection == nil {
			a.held[g.id] = g
		}
	}
	if !a.heardAll(self) {
		return
	}
	for _, h := range a.heard {
		if time.Since(h.at) < forgetAfter {
			needed = slices.Concat(needed, h.Wanted, h.Serving)
		}
	}
	maps.DeleteFunc(a.held, func(id string, _ generation) bool { return !slices.Contains(needed, id) })
}

// heardAll reports whether every peer has been heard, or has had its time.
func (a *reconciler) heardAll(self int) bool {
	for node, address := range a.state.Layout.Peers {
		if _, known := a.heard[peerName{node, address}]; !known && node != self && time.Since(a.began) < forgetAfter {
			return false
		}
	}
	return true
}

// route chooses the generation of each collection, and fills in what follows from that.
func (n *Node) route(v *view) {
	a, layout := &n.reconciler, v.state.Layout
	// live is what the nodes that answer have said.
	live := make([]*rpc.Report, len(layout.Peers))
	v.reports = make([]*rpc.Report, len(layout.Peers))
	for node, address := range layout.Peers {
		h := a.heard[peerName{node, address}]
		if node == n.options.Number {
			h.Report = &rpc.Report{Config: a.config, ConfigError: a.configError, Ready: readyCopies(v)}
		}
		v.reports[node] = h.Report
		if !h.silent {
			live[node] = h.Report
		}
	}
	// built reports whether each shard of a generation has a ready copy, and whether the live nodes have no other.
	built := func(g generation) (whole, finished bool) {
		finished = true
		for shard := range layout.Peers {
			answers := false
			for _, node := range layout.NodesOf(shard) {
				if live[node] != nil {
					ready := slices.Contains(live[node].Ready, g.name(shard, len(layout.Peers)))
					answers, finished = answers || ready, finished && ready
				}
			}
			if !answers {
				return false, false
			}
		}
		return true, finished
	}
	serving := map[string]string{}
	for _, wanted := range a.wanted {
		name := wanted.collection.Name
		chosen := a.choose(wanted, built)
		if before := a.serving[name]; before != "" && before != chosen.id {
			glog.Infof("%s: searches now use generation %s; the config's is %s", name, chosen.id, wanted.id)
		}
		serving[name], v.wanted, v.serving = chosen.id, append(v.wanted, wanted.id), append(v.serving, chosen.id)
		searched := &search.Collection{Searched: wanted.collection, Configured: wanted.collection, Within: v.within(chosen.id)}
		if chosen.id != wanted.id {
			searched = standIn(chosen.collection, v.within(chosen.id), wanted.collection, len(layout.Peers))
		} else if _, finished := built(wanted); finished {
			v.built = append(v.built, wanted.id)
		}
		v.collections = append(v.collections, searched)
	}
	a.serving = serving
}

// choose leaves a generation that can answer only for the wanted one, and only once that is as safe from a lost node as it will be.
func (a *reconciler) choose(wanted generation, built func(generation) (whole, finished bool)) generation {
	present, found := a.held[a.serving[wanted.collection.Name]]
	if _, finished := built(wanted); finished {
		return wanted
	} else if !found {
		present = wanted
	}
	candidates := []generation{present, wanted}
	for _, id := range slices.Sorted(maps.Keys(a.held)) {
		if a.held[id].collection.Name == wanted.collection.Name {
			candidates = append(candidates, a.held[id])
		}
	}
	for _, g := range candidates {
		if whole, _ := built(g); whole {
			return g
		}
	}
	return present
}

func readyCopies(v *view) (names []shardapi.Name) {
	for name, r := range v.copies {
		if r.Ready() == nil {
			names = append(names, name)
		}
	}
	return names
}
