// Package index is one node's share of the search: its shards, the port on which
// peers ask them, and the fan-out to the peers' shards.
package index

import (
	"context"
	"crypto/tls"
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
	"bole/common/table"
	"bole/common/timeslice"
	"bole/index/internal/analysis"
	"bole/index/internal/changelog"
	"bole/index/internal/cluster"
	"bole/index/internal/membership"
	"bole/index/internal/rpc"
	"bole/index/internal/shard"
	"bole/index/internal/shardapi"
	"bole/index/logs"
	"bole/index/opensearch"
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
	// OpenSearch is nil if there is none. The caller closes it.
	OpenSearch *opensearch.Client
}

func (n Network) layout() cluster.Layout {
	return cluster.Layout{Peers: n.Peers, Replicas: max(n.Replicas, 1)}
}

func (n Network) self(node int) rpc.Self {
	self := rpc.Self{Hello: rpc.Hello{Protocol: rpc.Protocol, Node: node}, Key: n.ClusterKey, TLS: n.TLS}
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
	// JoinedInterval is that of a collection with joins that has a log, if it is longer.
	CompareInterval, JoinedInterval time.Duration
	// MinFree is the bytes that the index leaves free on its disk, beside its own needs.
	MinFree int64
	// Logs may be nil.
	Logs *logs.Logs
}

// Node holds its copies of every collection's shards.
type Node struct {
	options Options
	lock    *flock.Flock
	self    rpc.Self
	logs    *changelog.Logs
	// scheduler shares the processors among the searches of all copies, whichever node asks.
	scheduler *timeslice.Scheduler
	// database is nil without OpenSearch.
	database *opensearch.Database
	// etcd is nil if the layout is fixed.
	etcd *membership.Etcd
	// view is what requests are served from. reconciler makes each next one.
	view       atomic.Pointer[view]
	reconciler reconciler
	// configuring guards settings, and is held while they change. changed asks for an exchange of reports.
	configuring sync.Mutex
	settings    *config.Config
	changed     chan struct{}
	// startedWith has the names of the collections that Ready waits for. announced says that the peers have heard that those are built.
	startedWith sync.Map
	announced   atomic.Bool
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
	n := &Node{options: o, lock: flock.New(filepath.Join(o.Dir, "lock")), self: o.self(o.Number), logs: changelog.NewLogs(o.DB), settings: o.Config, changed: make(chan struct{}, 1)}
	n.reconciler = reconciler{copies: map[shardapi.Name]*replica{}, remote: map[remoteName]*opensearch.Index{}, peers: map[peerName]*rpc.Peer{}, untidy: map[string]bool{}}
	n.scheduler = timeslice.NewScheduler(runtime.GOMAXPROCS(0))
	if locked, err := n.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is locked by another process; stop it, or give another -data_dir", o.Dir)
	}
	n.view.Store(new(view))
	if o.Logs != nil {
		o.Logs.Join(n.logPeers, n.scheduler)
	}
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
	if err := n.checkOpenSearch(ctx); err != nil {
		return nil, err
	}
	restored, err := n.restore(ctx, state.Layout)
	if err != nil {
		return nil, err
	}
	for _, g := range restored.wanted {
		n.startedWith.Store(g.collection.Name, true)
		n.reconciler.untidy[g.collection.Name] = true
	}
	return n, errors.Join(n.reconcile(func(a *reconciler) { a.state, a.rollout = state, restored }), <-prepared)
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
	workers.Go(func() { n.watchTables(ctx) })
	workers.Go(func() { n.exchangeReports(ctx) })
	if n.etcd != nil {
		workers.Go(func() { n.followLayout(ctx) })
	}
	if n.options.OpenSearch != nil {
		workers.Go(func() { n.tendIndexes(ctx) })
	}
	if n.options.Logs != nil {
		workers.Go(func() { n.options.Logs.Run(ctx) })
	}
	n.Settle(ctx)
	rpc.Serve(ctx, listener, n.self, n.handle)
}

// Settle gives saved shards a moment to catch up, so that a restart hides no
// write that was answered before it.
func (n *Node) Settle(ctx context.Context) {
	const most = 2 * time.Second
	for began := time.Now(); time.Since(began) < most && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if !slices.ContainsFunc(n.view.Load().needed[0], func(r *replica) bool { return r.Loaded() && r.Ready() != nil }) {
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
		return r.followed, r.users.RUnlock, nil
	}
	return nil, nil, fmt.Errorf("node %d does not hold shard %d of %d of %q, as this config defines it", n.options.Number, name.Shard, name.Of, name.Collection)
}

// Collections returns those that are served now, in the present layout.
func (n *Node) Collections() []*search.Collection { return n.view.Load().collections }

// Refresh returns once searches on every node see the rows with those keys as
// they are now. It reports the shards that could not bring that about.
func (n *Node) Refresh(ctx context.Context, collection *schema.Collection, keys []schema.Key) *search.MissingError {
	v := n.view.Load()
	var missing *search.MissingError
	var refreshing sync.WaitGroup
	// Other nodes may use another generation, or be a moment ahead or behind in a change of layout.
	for id, fanouts := range v.fanouts {
		for i, fanout := range fanouts {
			if !fanout.Collection.SameRecords(collection) {
				continue
			}
			refreshing.Go(func() {
				serves := i == 0 && slices.Contains(v.serving, id)
				if failed := refresh(ctx, fanout, keys, serves && v.hasStandby(id)); serves {
					missing = failed
				}
			})
		}
	}
	refreshing.Wait()
	if !slices.ContainsFunc(v.serving, func(id string) bool { return v.fanouts[id][0].Collection.SameRecords(collection) }) {
		missing = new(search.MissingError)
		for shard := range v.peers {
			missing.Shards, missing.Causes = append(missing.Shards, shard), append(missing.Causes, errors.New("the index of the new config is being built"))
		}
	}
	return missing
}

// refresh may outwait the lease of a lost node that wrote to OpenSearch.
func refresh(ctx context.Context, fanout *cluster.Fanout, keys []schema.Key, outwait bool) *search.MissingError {
	for began := time.Now(); ; time.Sleep(opensearch.LeaseTime / 20) {
		failed := fanout.Refresh(ctx, keys)
		if failed == nil || !outwait || ctx.Err() != nil || time.Since(began) > 2*opensearch.LeaseTime {
			return failed
		}
	}
}

// Scheduler returns the one in which all of this process's searches take turns.
func (n *Node) Scheduler() *timeslice.Scheduler { return n.scheduler }

// Close must come after Run has returned and the last search has ended.
func (n *Node) Close() error {
	errs := []error{n.reconciler.close()}
	if n.etcd != nil {
		n.etcd.Close()
	}
	return errors.Join(append(errs, n.lock.Close())...)
}
