package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/common/search"
	"bole/index/internal/cluster"
	"bole/index/internal/membership"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
	"bole/index/opensearch"
)

// view is an immutable snapshot of the node's own copies and of its routes to the others.
type view struct {
	state membership.State
	// collections are in the order of the config. wanted and serving have the ids of their generations.
	collections     []*search.Collection
	wanted, serving []string
	// built has those of wanted that every live node has ready.
	built  []string
	copies map[shardapi.Name]*replica
	remote map[remoteName]*opensearch.Index
	// fanouts has, by generation, one for each layout of the state.
	fanouts map[string][]*cluster.Fanout
	// peers are those of the present layout, with nil for this node. known has those of every layout.
	peers []*rpc.Peer
	known map[peerName]*rpc.Peer
	// needed has this node's copies in each layout of the state.
	needed [2][]*replica
	// reports has what each node of the present layout last said, or nil.
	reports []*rpc.Report
}

// own returns this node's copies of some generations in the present layout.
func (v *view) own(generations []string) (copies []*replica) {
	for _, r := range v.needed[0] {
		if slices.Contains(generations, r.name.Generation) {
			copies = append(copies, r)
		}
	}
	return copies
}

// within returns the Backend of a generation in the present layout.
func (v *view) within(generation string) func(*search.Scope) search.Backend {
	if x := v.remote[remoteName{generation, len(v.peers)}]; x != nil {
		return x.Within
	}
	return v.fanouts[generation][0].Within
}

// reconciler has what views are made from.
type reconciler struct {
	mu    sync.Mutex
	state membership.State
	rollout
	// running is nil until followers may run.
	running context.Context
	copies  map[shardapi.Name]*replica
	remote  map[remoteName]*opensearch.Index
	peers   map[peerName]*rpc.Peer
	// untidy has the collections whose folders may hold what is no longer needed.
	untidy map[string]bool
	// failure is the last that was logged.
	failure string
}

type peerName struct {
	node    int
	address string
}

// unusedFor is how long a copy outlives its layout or its generation. A node that has not heard of
// the change, or a stream, keeps it by using it.
const unusedFor = 5 * time.Second

// names returns the shards of a generation that this node holds in a layout.
func (n *Node) names(g generation, layout cluster.Layout) (names []shardapi.Name) {
	for shard := range layout.Peers {
		if slices.Contains(layout.NodesOf(shard), n.options.Number) {
			names = append(names, g.name(shard, len(layout.Peers)))
		}
	}
	return names
}

// reconcile applies a change, opens and closes copies and peers to match, and publishes
// the new view. A copy that fails to open is left out of it, and the next call tries again.
func (n *Node) reconcile(change func(*reconciler)) error {
	a := &n.reconciler
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a)
	last, v := n.view.Load(), &view{state: a.state, fanouts: map[string][]*cluster.Fanout{}, known: map[peerName]*rpc.Peer{}, remote: map[remoteName]*opensearch.Index{}}
	a.hold(n.options.Number)
	var errs []error
	for i, layout := range a.state.Layouts() {
		peers := n.peersOf(layout, v.known)
		if i == 0 {
			v.peers = peers
		}
		for _, id := range slices.Sorted(maps.Keys(a.held)) {
			// A Fanout remembers statistics and latencies, so it is kept for as long as it fits.
			if kept := last.fanouts[id]; i < len(kept) && last.state.Layouts()[i].Equal(layout) {
				v.fanouts[id] = append(v.fanouts[id], kept[i])
			} else {
				v.fanouts[id] = append(v.fanouts[id], cluster.NewFanout(a.held[id].collection, id, layout, peers, n.acquire))
			}
			if a.held[id].isRemote() {
				n.openIndex(a.held[id], len(layout.Peers), v)
			}
			copies, err := n.openCopies(a.held[id], layout)
			v.needed[i], errs = append(v.needed[i], copies...), append(errs, err)
		}
	}
	errs = append(errs, a.closeUnused(v))
	a.closeUnusedIndexes(v)
	v.copies = maps.Clone(a.copies)
	n.route(v)
	n.view.Store(v)
	// A remembered layout may be out of date, and a start that fails must cost nothing.
	if !a.state.Remembered && a.running != nil {
		for collection := range a.untidy {
			n.removeOthers(collection)
		}
		clear(a.untidy)
	}
	return errors.Join(errs...)
}

// reconcileOrLog is reconcile for a running node, which logs a failure and goes on.
func (n *Node) reconcileOrLog(change func(*reconciler)) {
	err := n.reconcile(change)
	a := &n.reconciler
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil && err.Error() != a.failure {
		a.failure = err.Error()
		glog.Errorf("cannot open or close a shard: %v", err)
	}
}

func (n *Node) openCopies(g generation, layout cluster.Layout) (copies []*replica, _ error) {
	a := &n.reconciler
	for _, name := range n.names(g, layout) {
		if a.copies[name] == nil {
			r, err := n.openReplica(g, name)
			if err != nil {
				return copies, err
			}
			a.copies[name], a.untidy[name.Collection] = r, true
		}
		r := a.copies[name]
		r.lastUse.Store(time.Now().UnixNano())
		if r.stop == nil && a.running != nil {
			r.start(a.running)
		}
		copies = append(copies, r)
	}
	return copies, nil
}

// closeUnused closes the copies and the peers that a view does not need.
func (a *reconciler) closeUnused(v *view) (err error) {
	for name, r := range a.copies {
		needed := slices.Contains(v.needed[0], r) || slices.Contains(v.needed[1], r)
		if !needed && time.Since(time.Unix(0, r.lastUse.Load())) > unusedFor && !r.Pinned() {
			delete(a.copies, name)
			err, a.untidy[name.Collection] = errors.Join(err, r.close()), true
		}
	}
	for name, peer := range a.peers {
		// A stream on the old layout can still call a peer that is closed.
		if v.known[name] == nil {
			delete(a.peers, name)
			delete(a.heard, name)
			peer.Close()
		}
	}
	return err
}

// peersOf returns those of a layout, and adds them to known.
func (n *Node) peersOf(layout cluster.Layout, known map[peerName]*rpc.Peer) []*rpc.Peer {
	peers := make([]*rpc.Peer, len(layout.Peers))
	for node, address := range layout.Peers {
		name := peerName{node, address}
		if node == n.options.Number {
			continue
		}
		if n.reconciler.peers[name] == nil {
			n.reconciler.peers[name] = rpc.NewPeer(node, address, n.self)
		}
		peers[node], known[name] = n.reconciler.peers[name], n.reconciler.peers[name]
	}
	return peers
}

func (a *reconciler) close() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, peer := range a.peers {
		peer.Close()
	}
	for _, r := range a.copies {
		err = errors.Join(err, r.close())
	}
	for _, x := range a.remote {
		x.Close()
	}
	return err
}
