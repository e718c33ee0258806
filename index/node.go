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
	"github.com/golang/glog"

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
	// held has an entry for each collection of the config. A built-in one's is nil
	// until its table appears.
	held map[string]*atomic.Pointer[held]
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
	n := &Node{options: o, lock: flock.New(filepath.Join(o.Dir, "lock")), held: map[string]*atomic.Pointer[held]{}}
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
	var leftOut []error
	for _, collection := range o.Config.Collections {
		n.held[collection.Name] = new(atomic.Pointer[held])
		// A mistaken -dsn must not cost the saved index, so it is refused before that is opened.
		if err := n.checkTable(ctx, collection); err != nil && collection.BuiltIn {
			leftOut = append(leftOut, err)
		} else if err != nil {
			return nil, err
		} else if _, err := n.hold(collection); err != nil {
			return nil, err
		}
	}
	if len(n.Collections()) == 0 {
		return nil, leftOut[0]
	}
	return n, nil
}

// place returns the folder of a collection's shard, and what it must have been built from.
func (n *Node) place(collection *schema.Collection) (string, shard.Identity) {
	o := n.options
	return filepath.Join(o.Dir, collection.Name, fmt.Sprint("shard", o.Number)),
		shard.Identity{Shards: len(o.Peers), Database: o.DB.Identity(), Schema: digest(collection), Dictionary: digest(o.Config.Words)}
}

// checkTable says why the collection cannot be served. While the database is
// unreachable, a saved shard will do.
func (n *Node) checkTable(ctx context.Context, collection *schema.Collection) error {
	_, err := n.options.DB.Table(ctx, collection)
	if table.Unreachable(err) && shard.Saved(n.place(collection)) {
		return nil
	}
	return err
}

func (n *Node) hold(collection *schema.Collection) (*held, error) {
	o := n.options
	dir, identity := n.place(collection)
	opened, err := shard.Open(dir, collection, o.Number, identity)
	if err != nil {
		return nil, err
	}
	h := &held{Shard: opened, fanout: cluster.NewFanout(collection, n.peers)}
	h.follower = follow.New(follow.Options{
		DB: o.DB, Collection: collection, Slice: table.Slice{Shard: o.Number, Of: len(o.Peers)}, Shard: opened, CompareInterval: o.CompareInterval,
	})
	h.fanout.Shards[o.Number], h.fanout.Local = h, o.Number
	n.held[collection.Name].Store(h)
	return h, nil
}

// tableWatch is how often a node looks for the table of a built-in collection.
const tableWatch = time.Second

// follow follows a collection, from when its table appears.
func (n *Node) follow(ctx context.Context, collection *schema.Collection) {
	h, logged := n.held[collection.Name].Load(), ""
	for h == nil {
		err := n.checkTable(ctx, collection)
		if err == nil {
			if h, err = n.hold(collection); err == nil {
				break
			}
		}
		if !errors.Is(err, table.ErrNoTable) && !table.Unreachable(err) && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			glog.Warningf("the built-in collection %s is left out: %v", collection.Name, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(tableWatch):
		}
	}
	h.follower.Run(ctx)
}

// all yields the collections that are served, in the config's order.
func (n *Node) all(yield func(*held) bool) {
	for _, collection := range n.options.Config.Collections {
		if entry := n.held[collection.Name]; entry != nil && entry.Load() != nil && !yield(entry.Load()) {
			return
		}
	}
}

// Collections returns those that are served. None ever leaves the list.
func (n *Node) Collections() (served []*schema.Collection) {
	for h := range n.all {
		served = append(served, h.fanout.Collection)
	}
	return served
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
	for _, collection := range n.options.Config.Collections {
		followers.Go(func() { n.follow(ctx, collection) })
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
	if h := n.held[collection]; h != nil && h.Load() != nil && number == n.options.Number {
		return h.Load(), nil
	}
	return nil, fmt.Errorf("node %d does not hold shard %d of %q", n.options.Number, number, collection)
}

// Searcher returns the whole of one of Collections.
func (n *Node) Searcher(collection string) search.Searcher { return n.held[collection].Load().fanout }

// Refresh returns once searches on every node see the rows with those keys as
// they are now. It reports the shards that could not bring that about.
func (n *Node) Refresh(ctx context.Context, collection string, keys []uint64) *search.MissingError {
	return n.held[collection].Load().fanout.Refresh(ctx, keys)
}

// Status asks every node for its shards.
func (n *Node) Status(ctx context.Context) status.Cluster {
	all := status.Cluster{Node: n.options.Number}
	for number, address := range n.options.Peers {
		all.Nodes = append(all.Nodes, status.Node{Node: number, Address: address})
	}
	for h := range n.all {
		for _, one := range h.fanout.Status(ctx) {
			all.Shards = append(all.Shards, one)
			all.Nodes[one.Node].Up = all.Nodes[one.Node].Up || one.State != status.Down
		}
	}
	return all
}

// Ready says why the node's own shards are not loaded, or lack what the database
// held when the node started. While the database is unreachable a saved shard will do.
func (n *Node) Ready() error {
	for h := range n.all {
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
	for h := range n.all {
		errs = append(errs, h.Close())
	}
	return errors.Join(append(errs, n.lock.Close())...)
}
