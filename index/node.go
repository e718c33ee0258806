// Package index is one node's share of the search: its shards, the port on which
// peers ask them, and the fan-out to the peers' shards.
package index

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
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
	"bole/common/timeslice"
	"bole/index/internal/analysis"
	"bole/index/internal/cluster"
	"bole/index/internal/forward"
	"bole/index/internal/membership"
	"bole/index/internal/rpc"
	"bole/index/internal/shard"
	"bole/index/internal/shardapi"
)

// Format is the version of what a node keeps on disk.
const Format = shard.Format

// Network says how a cluster's nodes are found and reached.
type Network struct {
	// Peers has every node's TCP address, in shard order, and Replicas says how many
	// hold each shard. With Etcd they are only the layout of a new cluster.
	Peers    []string
	Replicas int
	// Etcd has the addresses of the etcd that keeps the layout under EtcdPrefix, or is empty.
	Etcd       []string
	EtcdPrefix string
	// ClusterKey may be empty, and TLS nil.
	ClusterKey string
	TLS        *tls.Config
}

func (n Network) layout() cluster.Layout {
	return cluster.Layout{Peers: n.Peers, Replicas: max(n.Replicas, 1)}
}

func (n Network) self(node int, schema string) rpc.Self {
	self := rpc.Self{Hello: rpc.Hello{Protocol: rpc.Protocol, Node: node, Schema: schema}, Key: n.ClusterKey, TLS: n.TLS}
	if len(n.Etcd) == 0 {
		self.Shards, self.Replicas = len(n.Peers), n.layout().Replicas
	}
	return self
}

func (n Network) dialEtcd() (*membership.Etcd, error) {
	return membership.Dial(n.Etcd, n.EtcdPrefix, n.TLS)
}

// Options says which node to be.
type Options struct {
	Network
	// Dir is the node's own folder.
	Dir    string
	DB     *table.DB
	Config *config.Config
	// Number is this node's index in Peers.
	Number int
	// CompareInterval is the least pause between routine comparisons with the table.
	CompareInterval time.Duration
	// MinFree is the bytes that the index leaves free on its disk, beside its own needs.
	MinFree int64
}

// Node holds its copies of every collection's shards.
type Node struct {
	options Options
	lock    *flock.Flock
	self    rpc.Self
	// scheduler shares the processors among the searches of all copies, whichever node asks.
	scheduler *timeslice.Scheduler
	// etcd is nil if the layout is fixed.
	etcd *membership.Etcd
	// view is what requests are served from. reconciler makes each next one.
	view       atomic.Pointer[view]
	reconciler reconciler
	// lastCall is when a shard was last asked, in Unix nanoseconds.
	lastCall atomic.Int64
}

// Open claims the node's folder and reads its saved shards. It needs the database
// only for a shard that has not been saved, and etcd only for its first layout.
func Open(ctx context.Context, o Options) (_ *Node, err error) {
	if err := o.layout().Check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	n := &Node{options: o, lock: flock.New(filepath.Join(o.Dir, "lock")), self: o.self(o.Number, digest(o.Config))}
	n.scheduler = timeslice.NewScheduler(runtime.GOMAXPROCS(0))
	if locked, err := n.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is locked by another process; stop it, or give another -data_dir", o.Dir)
	}
	n.view.Store(new(view))
	defer func() {
		if err != nil {
			_ = n.Close()
		}
	}()
	prepared := make(chan error, 1)
	go func() { prepared <- rpc.Prepare() }()
	state := membership.State{Layout: o.layout()}
	if len(o.Etcd) > 0 {
		n.etcd, err = o.dialEtcd()
		if err != nil {
			return nil, err
		}
		state, err = n.etcd.Join(ctx, o.layout(), filepath.Join(o.Dir, "layout.json"))
		if err != nil {
			return nil, err
		}
	}
	served, err := n.servable(ctx, state.Layout)
	if err != nil {
		return nil, err
	}
	return n, errors.Join(n.reconcile(func(a *reconciler) { a.state, a.served = state, served }), <-prepared)
}

// digest hashes the JSON form of data.
func digest(data any) string {
	text, _ := json.Marshal(data)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// NewCutter returns jieba with further folded words. It uses the folder scratch
// while it loads, and removes it.
func NewCutter(scratch string, words []string) (query.Cutter, error) {
	return analysis.NewJieba(scratch, words)
}

// Run follows the tables and the layout, and answers peers on listener, until ctx ends.
func (n *Node) Run(ctx context.Context, listener net.Listener) {
	var workers sync.WaitGroup
	defer workers.Wait()
	n.reconcileOrLog(func(a *reconciler) { a.running = ctx })
	for _, collection := range n.options.Config.Collections {
		workers.Go(func() { n.awaitTable(ctx, collection) })
	}
	if n.etcd != nil {
		workers.Go(func() { n.followLayout(ctx) })
	}
	n.Settle(ctx)
	rpc.Serve(ctx, listener, n.self, cluster.Local(n.acquire).Handle)
}

// Settle gives saved shards a moment to catch up, so that a restart hides no
// write that was answered before it.
func (n *Node) Settle(ctx context.Context) {
	const most = 2 * time.Second
	for began := time.Now(); time.Since(began) < most && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if !slices.ContainsFunc(n.view.Load().own(), func(r *replica) bool { return r.Loaded() && r.Ready() != nil }) {
			return
		}
	}
}

// Linger returns once no peer has called for a moment, or after a few seconds.
// When all nodes are stopped together, their open requests still need each other.
func (n *Node) Linger() {
	const quiet, most = 250 * time.Millisecond, 3 * time.Second
	for began := time.Now(); time.Since(began) < most && time.Now().UnixNano()-n.lastCall.Load() < int64(quiet); {
		time.Sleep(quiet / 10)
	}
}

// acquire is the node's cluster.Local.
func (n *Node) acquire(name shardapi.Name) (cluster.LocalReplica, func(), error) {
	now := time.Now().UnixNano()
	n.lastCall.Store(now)
	if r := n.view.Load().copies[name]; r != nil && r.users.TryRLock() {
		r.lastUse.Store(now)
		return r, r.users.RUnlock, nil
	}
	return nil, nil, fmt.Errorf("node %d does not hold shard %d of %d of %q", n.options.Number, name.Shard, name.Of, name.Collection)
}

// Collections returns those that are served. None ever leaves the list.
func (n *Node) Collections() []*schema.Collection { return n.view.Load().served }

// Backend returns what a scope leaves of one of Collections, in the present layout.
func (n *Node) Backend(collection string, scope *search.Scope) search.Backend {
	return n.view.Load().fanouts[collection][0].Within(scope)
}

// Refresh returns once searches on every node see the rows with those keys as
// they are now. It reports the shards that could not bring that about.
func (n *Node) Refresh(ctx context.Context, collection string, keys []uint64) *search.MissingError {
	fanouts := n.view.Load().fanouts[collection]
	// Other nodes may be a moment ahead or behind in a change of layout.
	var others sync.WaitGroup
	defer others.Wait()
	for _, other := range fanouts[1:] {
		others.Go(func() { _ = other.Refresh(ctx, keys) })
	}
	return fanouts[0].Refresh(ctx, keys)
}

// Status asks every node for its shards.
func (n *Node) Status(ctx context.Context) status.Cluster {
	v := n.view.Load()
	all, parts := n.describe(v), make([][]status.Shard, len(v.served))
	reached := make([][]int, len(v.served))
	var asking sync.WaitGroup
	for i, collection := range v.served {
		asking.Go(func() { parts[i], reached[i] = v.fanouts[collection.Name][0].Status(ctx) })
	}
	asking.Wait()
	all.Shards = slices.Concat(parts...)
	for i := range all.Nodes {
		all.Nodes[i].Up = slices.Contains(slices.Concat(reached...), i)
	}
	return all
}

// OwnStatus asks no peer. It has this node's shards, and each peer as it last answered.
func (n *Node) OwnStatus() status.Cluster {
	v := n.view.Load()
	all := n.describe(v)
	for _, r := range v.own() {
		all.Shards = append(all.Shards, r.Status())
		all.Shards[len(all.Shards)-1].Node = n.options.Number
	}
	return all
}

// Scheduler returns the one in which all of this process's searches take turns.
func (n *Node) Scheduler() *timeslice.Scheduler { return n.scheduler }

// FreeDisk returns the free space where the node's folder is.
func (n *Node) FreeDisk() (bytes int64, _ error) { return forward.Free(n.options.Dir) }

func (n *Node) describe(v *view) status.Cluster {
	all := status.Cluster{Node: n.options.Number, Replicas: v.state.Layout.Replicas}
	for number, address := range v.state.Layout.Peers {
		all.Nodes = append(all.Nodes, status.Node{Node: number, Address: address, Up: v.peers[number] == nil || v.peers[number].Up()})
	}
	return all
}

// Ready says why the node's own shards are not loaded, or lack what the database
// held when the node started. While the database is unreachable a saved shard will do.
func (n *Node) Ready() error {
	for _, r := range n.view.Load().own() {
		if err := r.Ready(); err != nil {
			return err
		}
	}
	return nil
}

// Close must come after Run has returned and the last search has ended.
func (n *Node) Close() error {
	errs := []error{n.reconciler.close()}
	if n.etcd != nil {
		n.etcd.Close()
	}
	return errors.Join(append(errs, n.lock.Close())...)
}
