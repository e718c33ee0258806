package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/golang/glog"

	"bole/common/status"
	"bole/common/table"
	"bole/common/timeslice"
	"bole/index/internal/cluster"
	"bole/index/internal/follow"
	"bole/index/internal/shard"
	"bole/index/internal/shardapi"
)

// followed is a shard that is kept equal to its table: an ownShard or a remoteShard.
type followed interface {
	cluster.LocalReplica
	Run(ctx context.Context)
	// Loaded, Ready and Reshaped are those of a follow.Follower and its Sink.
	Loaded() bool
	Ready() error
	Reshaped() bool
	// Pinned reports whether a stream may come back for another page.
	Pinned() bool
	Close() error
}

// ownShard has its index in the node's folder.
type ownShard struct {
	*shard.Shard
	*follow.Follower
	scheduler *timeslice.Scheduler
}

// replica is this node's copy of one shard.
type replica struct {
	followed
	name shardapi.Name
	// users is read-locked by each call, and locked for good when the copy is closed.
	users sync.RWMutex
	// lastUse is in Unix nanoseconds.
	lastUse atomic.Int64
	// stop is set once the follower runs.
	stop      context.CancelFunc
	following sync.WaitGroup
}

// folderName has a copy's shard, the number of shards and the generation. In format 2 it could end before the dash.
const folderName = "shard%dof%d-%s"

// replicaDir returns the folder of a generation's copy of a shard, and what it must have been built from.
func (n *Node) replicaDir(g generation, name shardapi.Name) (string, shard.Identity) {
	o := n.options
	return filepath.Join(o.Dir, name.Collection, fmt.Sprintf(folderName, name.Shard, name.Of, g.id)),
		shard.Identity{Shards: name.Of, Database: o.DB.Identity(), Schema: digest(g.collection)}
}

func (n *Node) isSaved(g generation, name shardapi.Name) bool {
	if g.isRemote() {
		_, err := os.Stat(n.definitionPath(g))
		return err == nil && n.options.OpenSearch != nil
	}
	return shard.Saved(n.replicaDir(g, name))
}

// migrateFolders gives a generation the folders that name none. One that was built for another is rebuilt when it is opened.
func (n *Node) migrateFolders(g generation) {
	if g.isRemote() {
		own := *g.collection
		own.OpenSearch = nil
		g = newGeneration(&own)
	}
	dir := filepath.Join(n.options.Dir, g.collection.Name)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if old := filepath.Join(dir, entry.Name()); strings.HasPrefix(entry.Name(), "shard") && !strings.Contains(entry.Name(), "-") {
			if err := os.Rename(old, old+"-"+g.id); err != nil {
				glog.Error(err)
			}
		}
	}
}

func (n *Node) openReplica(g generation, name shardapi.Name) (*replica, error) {
	o, collection := n.options, g.collection
	following := follow.Options{
		Source: follow.TableSource(o.DB, n.logs, collection), Collection: collection, Slice: table.Slice{Shard: name.Shard, Of: name.Of},
		Node: o.Number, Generation: g.id, CompareInterval: o.CompareInterval, JoinedInterval: o.JoinedInterval, Timed: o.Replicas > 1 || n.etcd != nil,
	}
	if g.isRemote() {
		share := n.reconciler.remote[remoteName{g.id, name.Of}].Share(following)
		return &replica{name: name, followed: remoteShard{share, n.scheduler}}, n.saveDefinition(g)
	}
	dir, identity := n.replicaDir(g, name)
	opened, err := shard.Open(dir, collection, name.Shard, identity)
	if err != nil {
		return nil, err
	}
	if err := n.saveDefinition(g); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	opened.KeepFree(o.MinFree)
	following.Sink = follow.ShardSink(opened)
	return &replica{name: name, followed: &ownShard{opened, follow.New(following), n.scheduler}}, nil
}

// Status calls a copy behind whenever searches would pass it over.
func (r *ownShard) Status() status.Shard {
	s := r.Follower.Status()
	if s.State == status.Ready && r.Age() > cluster.Fresh {
		s.State, s.Detail = status.Behind, fmt.Sprintf("it cannot be sure of the changes of the last %v", cluster.Fresh)
	}
	return s
}

// Scheduler implements cluster.LocalReplica.
func (r *ownShard) Scheduler() *timeslice.Scheduler { return r.scheduler }

func (r *replica) start(ctx context.Context) {
	ctx, r.stop = context.WithCancel(ctx)
	r.following.Go(func() { r.Run(ctx) })
}

// close waits for the calls that are open.
func (r *replica) close() error {
	if r.stop != nil {
		r.stop()
	}
	r.following.Wait()
	r.users.Lock()
	return r.Close()
}

// removeOthers deletes the folders of a collection's copies that are not open, and the definitions of generations that are not held.
func (n *Node) removeOthers(collection string) {
	a, dir := &n.reconciler, filepath.Join(n.options.Dir, collection)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, shards := shardapi.Name{Collection: collection}, len(a.state.Layout.Peers)
		_, _ = fmt.Sscanf(entry.Name(), folderName, &name.Shard, &name.Of, &name.Generation)
		id, isDefinition := strings.CutSuffix(entry.Name(), definitionSuffix)
		switch {
		case isDefinition && a.held[id].collection == nil:
		case entry.Name() != fmt.Sprintf(folderName, name.Shard, name.Of, name.Generation) || a.copies[name] != nil:
			continue
		case name.Of != shards:
			glog.Warningf("%s, shard %d: removing the saved index, because it was built for a shard count of %d, and now there are %d, which are rebuilt from SQL",
				collection, name.Shard, name.Of, shards)
		case a.held[name.Generation].collection == nil:
			glog.Infof("%s, shard %d: removing the index of generation %s, which no node's config has", collection, name.Shard, name.Generation)
		default:
			glog.Warningf("%s, shard %d: removing the saved index, because this node no longer holds it", collection, name.Shard)
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			glog.Error(err)
		}
	}
}
