package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/status"
	"bole/common/table"
	"bole/common/timeslice"
	"bole/index/internal/cluster"
	"bole/index/internal/follow"
	"bole/index/internal/shard"
	"bole/index/internal/shardapi"
)

// replica is this node's copy of one shard. It is a cluster.LocalReplica.
type replica struct {
	*shard.Shard
	*follow.Follower
	scheduler *timeslice.Scheduler
	// users is read-locked by each call, and locked for good when the copy is closed.
	users sync.RWMutex
	// lastUse is in Unix nanoseconds.
	lastUse atomic.Int64
	// stop is set once the follower runs.
	stop      context.CancelFunc
	following sync.WaitGroup
}

const folderName = "shard%dof%d"

// replicaDir returns the folder of a copy, and what it must have been built from.
func (n *Node) replicaDir(collection *schema.Collection, name shardapi.Name) (string, shard.Identity) {
	o := n.options
	return filepath.Join(o.Dir, name.Collection, fmt.Sprintf(folderName, name.Shard, name.Of)),
		shard.Identity{Shards: name.Of, Database: o.DB.Identity(), Schema: digest(collection), Dictionary: digest(o.Config.Words)}
}

func (n *Node) openReplica(collection *schema.Collection, name shardapi.Name) (*replica, error) {
	o := n.options
	dir, identity := n.replicaDir(collection, name)
	opened, err := shard.Open(dir, collection, name.Shard, identity)
	if err != nil {
		return nil, err
	}
	opened.KeepFree(o.MinFree)
	return &replica{Shard: opened, scheduler: n.scheduler, Follower: follow.New(follow.Options{
		Source: follow.TableSource(o.DB, collection), Sink: follow.ShardSink(opened),
		Collection: collection, Slice: table.Slice{Shard: name.Shard, Of: name.Of}, Node: o.Number,
		CompareInterval: o.CompareInterval, Timed: o.Replicas > 1 || n.etcd != nil,
	})}, nil
}

// Status calls a copy behind whenever searches would pass it over.
func (r *replica) Status() status.Shard {
	s := r.Follower.Status()
	if s.State == status.Ready && r.Age() > cluster.Fresh {
		s.State, s.Detail = status.Behind, fmt.Sprintf("it cannot be sure of the changes of the last %v", cluster.Fresh)
	}
	return s
}

// Scheduler implements cluster.LocalReplica.
func (r *replica) Scheduler() *timeslice.Scheduler { return r.scheduler }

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

// removeOthers deletes the folders of a collection's copies that are not held.
func (n *Node) removeOthers(collection string, copies map[shardapi.Name]*replica, shards int) {
	dir := filepath.Join(n.options.Dir, collection)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := shardapi.Name{Collection: collection}
		_, _ = fmt.Sscanf(entry.Name(), folderName, &name.Shard, &name.Of)
		if entry.Name() != fmt.Sprintf(folderName, name.Shard, name.Of) || copies[name] != nil {
			continue
		}
		cause := "this node no longer holds it"
		if name.Of != shards {
			cause = fmt.Sprintf("it was built for a shard count of %d, and now there are %d, which are rebuilt from SQL", name.Of, shards)
		}
		glog.Warningf("%s, shard %d: removing the saved index, because %s", collection, name.Shard, cause)
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			glog.Error(err)
		}
	}
}
