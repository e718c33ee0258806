// Package index is one node's share of the search: its shards, the port on which
// peers ask them, and the fan-out to the peers' shards.
package index

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"bole/common/config"
	"bole/common/query"
	"bole/common/search"
	"bole/common/table"
	"bole/index/internal/analysis"
	"bole/index/internal/cluster"
	"bole/index/internal/follow"
	"bole/index/internal/shard"
)

// Format is the version of what a node keeps on disk.
const Format = 1

// Options says which node to be.
type Options struct {
	// Dir is the node's own folder.
	Dir    string
	DB     *table.DB
	Config *config.Config
	// Peers has every node's TCP address, in shard order. Number is this node's place.
	Peers  []string
	Number int
}

// Node holds shard Number of every collection.
type Node struct {
	options Options
	lock    *flock.Flock
	hello   cluster.Hello
	peers   []*cluster.Peer
	held    map[string]*held
	// lastCall is when a peer last called, in Unix nanoseconds.
	lastCall atomic.Int64
}

// held is this node's part in one collection.
type held struct {
	table  *table.Table
	shard  *shard.Shard
	fanout *cluster.Fanout
}

// Open claims the node's folder and checks its tables. Run then loads them.
func Open(ctx context.Context, o Options) (_ *Node, err error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	n := &Node{options: o, lock: flock.New(filepath.Join(o.Dir, "lock")), held: map[string]*held{}}
	if locked, err := n.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is locked by another process; stop it, or give another -data_dir", o.Dir)
	}
	defer func() {
		if err != nil {
			_ = n.Close()
		}
	}()
	n.hello = cluster.Hello{Protocol: cluster.Protocol, Node: o.Number, Shards: len(o.Peers), Schema: digest(o.Config)}
	for node, address := range o.Peers {
		n.peers = append(n.peers, cluster.NewPeer(node, address, n.hello))
	}
	for _, collection := range o.Config.Collections {
		h := &held{fanout: &cluster.Fanout{Collection: collection, Local: o.Number}}
		if h.table, err = o.DB.Table(ctx, collection); err != nil {
			return nil, err
		}
		dir := filepath.Join(o.Dir, collection.Name, fmt.Sprint("shard", o.Number))
		if h.shard, err = shard.Open(dir, collection, o.Number); err != nil {
			return nil, err
		}
		n.held[collection.Name] = h
		for number, peer := range n.peers {
			h.fanout.Shards = append(h.fanout.Shards, peer.Shard(collection.Name, number))
		}
		h.fanout.Shards[o.Number] = h.shard
	}
	return n, nil
}

// digest names plain data.
func digest(data any) string {
	text, _ := json.Marshal(data)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// NewCutter returns jieba with further folded words. It uses the folder scratch
// while it loads, and removes it.
func NewCutter(scratch string, words []string) (query.Cutter, error) {
	return analysis.NewJieba(scratch, words)
}

// Run loads the shards, and answers peers on listener, until ctx ends or a load fails.
func (n *Node) Run(ctx context.Context, listener net.Listener) error {
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		cluster.Serve(running, listener, n.hello, n.local)
		return nil
	})
	slice := table.Slice{Shard: n.options.Number, Of: len(n.options.Peers)}
	for _, h := range n.held {
		group.Go(func() error { return follow.Load(running, h.table, slice, h.shard) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Linger returns once no peer has called for a moment, or after a few seconds.
// When all nodes are stopped together, their open requests still need each other.
func (n *Node) Linger() {
	const quiet, most = 250 * time.Millisecond, 3 * time.Second
	for began := time.Now(); time.Since(began) < most && time.Now().UnixNano()-n.lastCall.Load() < int64(quiet); {
		time.Sleep(quiet / 10)
	}
}

func (n *Node) local(collection string, number int) (search.Searcher, error) {
	n.lastCall.Store(time.Now().UnixNano())
	if h := n.held[collection]; h != nil && number == n.options.Number {
		return h.shard, nil
	}
	return nil, fmt.Errorf("node %d does not hold shard %d of %q", n.options.Number, number, collection)
}

// Searcher returns the whole of one of the config's collections.
func (n *Node) Searcher(collection string) search.Searcher { return n.held[collection].fanout }

// Ready says why the node's own shards cannot be searched yet, if they cannot.
func (n *Node) Ready() error {
	for name, h := range n.held {
		if !h.shard.Whole() {
			return fmt.Errorf("shard %d of %s: %w", n.options.Number, name, shard.ErrLoading)
		}
	}
	return nil
}

// Close must come after Run has returned and the last search has ended.
func (n *Node) Close() error {
	var errs []error
	for _, peer := range n.peers {
		peer.Close()
	}
	for _, h := range n.held {
		errs = append(errs, h.shard.Close())
	}
	return errors.Join(append(errs, n.lock.Close())...)
}
