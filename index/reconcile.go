package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/index/internal/cluster"
	"bole/index/internal/membership"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// view is an immutable snapshot of the node's own copies and of its routes to the others.
type view struct {
	state  membership.State
	served []*schema.Collection
	copies map[shardapi.Name]*replica
	// fanouts has, by collection, one for each layout of the state.
	fanouts map[string][]*cluster.Fanout
	// peers are those of the present layout, with nil for this node.
	peers []*rpc.Peer
	// needed has this node's copies in each layout of the state.
	needed [2][]*replica
}

// own returns this node's copies in the present layout.
func (v *view) own() []*replica { return v.needed[0] }

// reconciler has what views are made from.
type reconciler struct {
	mu     sync.Mutex
	state  membership.State
	served []*schema.Collection
	// running is nil until followers may run.
	running context.Context
	copies  map[shardapi.Name]*replica
	peers   map[peerName]*rpc.Peer
}

type peerName struct {
	node    int
	address string
}

// unusedFor is how long a copy outlives its layout. A node that has not heard of
// the change, or a stream, keeps it by using it.
const unusedFor = 5 * time.Second

// names returns the shards of a collection that this node holds in a layout.
func (n *Node) names(collection *schema.Collection, layout cluster.Layout) (names []shardapi.Name) {
	for shard := range layout.Peers {
		if slices.Contains(layout.NodesOf(shard), n.options.Number) {
			names = append(names, shardapi.Name{Collection: collection.Name, Shard: shard, Of: len(layout.Peers)})
		}
	}
	return names
}

// reconcile applies a change, opens and closes copies and peers to match, and publishes
// the new view. If that fails the last view stays.
func (n *Node) reconcile(change func(*reconciler)) error {
	a := &n.reconciler
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a)
	if a.copies == nil {
		a.copies, a.peers = map[shardapi.Name]*replica{}, map[peerName]*rpc.Peer{}
	}
	v := &view{state: a.state, served: a.served, fanouts: map[string][]*cluster.Fanout{}}
	var known []*rpc.Peer
	for i, layout := range a.state.Layouts() {
		peers := n.peersOf(layout)
		known = append(known, peers...)
		if i == 0 {
			v.peers = peers
		}
		for _, collection := range a.served {
			v.fanouts[collection.Name] = append(v.fanouts[collection.Name], cluster.NewFanout(collection, layout, peers, n.acquire))
			for _, name := range n.names(collection, layout) {
				if a.copies[name] == nil {
					r, err := n.openReplica(collection, name)
					if err != nil {
						return err
					}
					a.copies[name] = r
				}
				v.needed[i] = append(v.needed[i], a.copies[name])
			}
		}
	}
	var errs []error
	for name, r := range a.copies {
		switch needed := slices.Contains(v.needed[0], r) || slices.Contains(v.needed[1], r); {
		case needed:
			r.lastUse.Store(time.Now().UnixNano())
			if r.stop == nil && a.running != nil {
				r.start(a.running)
			}
		case time.Since(time.Unix(0, r.lastUse.Load())) > unusedFor && !r.Pinned():
			delete(a.copies, name)
			errs = append(errs, r.close())
		}
	}
	for name, peer := range a.peers {
		// A stream on the old layout can still call a peer that is closed.
		if !slices.Contains(known, peer) {
			delete(a.peers, name)
			peer.Close()
		}
	}
	v.copies = maps.Clone(a.copies)
	n.view.Store(v)
	// A remembered layout may be out of date, and a start that fails must cost nothing.
	if !a.state.Remembered && a.running != nil {
		for _, collection := range a.served {
			n.removeOthers(collection.Name, a.copies, len(a.state.Layout.Peers))
		}
	}
	return errors.Join(errs...)
}

// reconcileOrLog is reconcile for a running node, which logs a failure and goes on.
func (n *Node) reconcileOrLog(change func(*reconciler)) {
	if err := n.reconcile(change); err != nil {
		glog.Errorf("cannot open or close a shard: %v", err)
	}
}

func (n *Node) peersOf(layout cluster.Layout) []*rpc.Peer {
	peers := make([]*rpc.Peer, len(layout.Peers))
	for node, address := range layout.Peers {
		name := peerName{node, address}
		if node != n.options.Number && n.reconciler.peers[name] == nil {
			n.reconciler.peers[name] = rpc.NewPeer(node, address, n.self)
		}
		peers[node] = n.reconciler.peers[name]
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
	return err
}
