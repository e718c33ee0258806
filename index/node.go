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
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"bole/common/config"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/common/table"
	"bole/index/internal/analysis"
	"bole/index/internal/cluster"
	"bole/index/internal/follow"
	"bole/index/internal/shard"
)

// Format is the version of what a node keeps on disk.
const Format = shard.Format

// Options says which node to be.
type Options struct {
	// Dir is the node's own folder.
	Dir    string
	DB     *table.DB
	Config *config.Config
	// Peers has every node's TCP address, in shard order. Number is this node's place.
	Peers  []string
	Number int
	// CompareInterval is the least pause between routine comparisons with the table.
	CompareInterval time.Duration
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

// held is this node's copy of one collection's shard. It is a cluster.Copy.
type held struct {
	*shard.Shard
	follower *follow.Follower
	fanout   *cluster.Fanout
}

func (h *held) Refresh(ctx context.Context, keys []uint64) error {
	return h.follower.Refresh(ctx, keys)
}

func (h *held) Status(context.Context) (*status.Shard, error) { return new(h.follower.Status()), nil }

// Open claims the node's folder and reads its saved shards. It needs the database
// only for a shard that has not been saved.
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
	n.peers = cluster.NewPeers(o.Peers, n.hello)
	for _, collection := range o.Config.Collections {
		if err := n.hold(ctx, collection); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *Node) hold(ctx context.Context, collection *schema.Collection) error {
	o := n.options
	dir := filepath.Join(o.Dir, collection.Name, fmt.Sprint("shard", o.Number))
	identity := shard.Identity{Shards: len(o.Peers), Database: o.DB.Identity(), Schema: digest(collection), Dictionary: digest(o.Config.Words)}
	// A mistaken -dsn must not cost the saved index, so it is refused before that is opened.
	_, tableErr := o.DB.Table(ctx, collection)
	if tableErr != nil && (!table.Unreachable(tableErr) || !shard.Saved(dir, identity)) {
		return tableErr
	}
	opened, err := shard.Open(dir, collection, o.Number, identity)
	if err != nil {
		return err
	}
	h := &held{Shard: opened, fanout: cluster.NewFanout(collection, n.peers)}
	h.follower = follow.New(follow.Options{
		DB: o.DB, Collection: collection, Slice: table.Slice{Shard: o.Number, Of: len(o.Peers)}, Shard: opened, CompareInterval: o.CompareInterval,
	})
	h.fanout.Shards[o.Number], h.fanout.Local = h, o.Number
	n.held[collection.Name] = h
	return nil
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

// Run follows the tables, and answers peers on listener, until ctx ends.
func (n *Node) Run(ctx context.Context, listener net.Listener) {
	var followers sync.WaitGroup
	for _, h := range n.held {
		followers.Go(func() { h.follower.Run(ctx) })
	}
	cluster.Serve(ctx, listener, n.hello, n.local)
	followers.Wait()
}

// Linger returns once no peer has called for a moment, or after a few seconds.
// When all nodes are stopped together, their open requests still need each other.
func (n *Node) Linger() {
	const quiet, most = 250 * time.Millisecond, 3 * time.Second
	for began := time.Now(); time.Since(began) < most && time.Now().UnixNano()-n.lastCall.Load() < int64(quiet); {
		time.Sleep(quiet / 10)
	}
}

func (n *Node) local(collection string, number int) (cluster.Copy, error) {
	n.lastCall.Store(time.Now().UnixNano())
	if h := n.held[collection]; h != nil && number == n.options.Number {
		return h, nil
	}
	return nil, fmt.Errorf("node %d does not hold shard %d of %q", n.options.Number, number, collection)
}

// Searcher returns the whole of one of the config's collections.
func (n *Node) Searcher(collection string) search.Searcher { return n.held[collection].fanout }

// Refresh returns once searches on every node see the rows with those keys as
// they are now. It reports the shards that could not bring that about.
func (n *Node) Refresh(ctx context.Context, collection string, keys []uint64) *search.MissingError {
	return n.held[collection].fanout.Refresh(ctx, keys)
}

// Status asks every node for its shards.
func (n *Node) Status(ctx context.Context) status.Cluster {
	all := status.Cluster{Node: n.options.Number}
	for number, address := range n.options.Peers {
		all.Nodes = append(all.Nodes, status.Node{Node: number, Address: address})
	}
	for _, collection := range n.options.Config.Collections {
		for _, one := range n.held[collection.Name].fanout.Status(ctx) {
			all.Shards = append(all.Shards, one)
			all.Nodes[one.Node].Up = all.Nodes[one.Node].Up || one.State != status.Down
		}
	}
	return all
}

// Ready says why the node's own shards are not loaded, or lack what the database
// held when the node started. While the database is unreachable a saved shard will do.
func (n *Node) Ready() error {
	for _, h := range n.held {
		if err := h.follower.Ready(); err != nil {
			return err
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
		errs = append(errs, h.Close())
	}
	return errors.Join(append(errs, n.lock.Close())...)
}
