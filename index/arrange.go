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
)

// view is the node's copies and its ways to the others', at one moment.
type view struct {
	state  membership.State
	served []*schema.Collection
	copies map[cluster.Name]*replica
	// fanouts has, by collection, one for each layout of the state.
	fanouts map[string][]*cluster.Fanout
	// peers are those of the present layout, with nil for this node.
	peers []*cluster.Peer
	// needed has this node's copies in each layout of the state.
	needed [2][]*replica
}

// own returns this node's copies in the present layout.
func (v *view) own() []*replica { return v.needed[0] }

// arranger has what views are made from.
type arranger struct {
	mu     sync.Mutex
	state  membership.State
	served []*schema.Collection
	// running is nil until followers may run.
	running context.Context
	copies  map[cluster.Name]*replica
	peers   map[peerName]*cluster.Peer
}

type peerName struct {
	node    int
	address string
}

// unusedFor is how long a copy outlives its layout. A node that has not heard of
// the change, or a stream, keeps it by using it.
const unusedFor = 5 * time.Second

// names returns the shards of a collection that this node holds in a layout.
func (n *Node) names(collection *schema.Collection, layout cluster.Layout) (names []cluster.Name) {
	for shard := range layout.Peers {
		if slices.Contains(layout.Holders(shard), n.options.Number) {
			names = append(names, cluster.Name{Collection: collection.Name, Shard: shard, Of: len(layout.Peers)})
		}
	}
	return names
}

// arrange makes a change, and then the view that it calls for. If that fails the last view stays.
func (n *Node) arrange(change func(*arranger)) error {
	a := &n.arranger
	a.mu.Lock()
	defer a.mu.Unlock()
	if change(a); a.copies == nil {
		a.copies, a.peers = map[cluster.Name]*replica{}, map[peerName]*cluster.Peer{}
	}
	v := &view{state: a.state, served: a.served, fanouts: map[string][]*cluster.Fanout{}}
	var known []*cluster.Peer
	for i, layout := range a.state.Layouts() {
		peers := n.peersOf(layout)
		if known = append(known, peers...); i == 0 {
			v.peers = peers
		}
		for _, collection := range a.served {
			v.fanouts[collection.Name] = append(v.fanouts[collection.Name], cluster.NewFanout(collection, layout, peers, n.lend))
			for _, name := range n.names(collection, layout) {
				if a.copies[name] == nil {
					h, err := n.hold(collection, name)
					if err != nil {
						return err
					}
					a.copies[name] = h
				}
				v.needed[i] = append(v.needed[i], a.copies[name])
			}
		}
	}
	var errs []error
	for name, h := range a.copies {
		switch needed := slices.Contains(v.needed[0], h) || slices.Contains(v.needed[1], h); {
		case needed:
			h.lastUse.Store(time.Now().UnixNano())
			if h.stop == nil && a.running != nil {
				h.start(a.running)
			}
		case time.Since(time.Unix(0, h.lastUse.Load())) > unusedFor && !h.Pinned():
			delete(a.copies, name)
			errs = append(errs, h.close())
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

// rearrange is arrange for a node that runs.
func (n *Node) rearrange(change func(*arranger)) {
	if err := n.arrange(change); err != nil {
		glog.Errorf("cannot open or close a shard: %v", err)
	}
}

func (n *Node) peersOf(layout cluster.Layout) []*cluster.Peer {
	peers := make([]*cluster.Peer, len(layout.Peers))
	for node, address := range layout.Peers {
		name := peerName{node, address}
		if node != n.options.Number && n.arranger.peers[name] == nil {
			n.arranger.peers[name] = cluster.NewPeer(node, address, n.self)
		}
		peers[node] = n.arranger.peers[name]
	}
	return peers
}

func (a *arranger) close() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, peer := range a.peers {
		peer.Close()
	}
	for _, h := range a.copies {
		err = errors.Join(err, h.close())
	}
	return err
}
