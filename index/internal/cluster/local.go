package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/schema"
	"bole/common/status"
	"bole/common/timeslice"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// Fresh is the greatest Age at which a copy is as good as any other.
const Fresh = time.Second

// LocalReplica is this node's copy of a shard. It is a shardapi.Shard too, unless its index is in OpenSearch.
type LocalReplica interface {
	// Refresh returns once searches see the rows with those keys as they are now. If
	// it fails and ctx was not canceled, Age is above Fresh until they do.
	Refresh(ctx context.Context, keys []schema.Key) error
	Status() status.Shard
	// Age bounds how long ago a change was committed that searches do not see.
	Age() time.Duration
	// Behind reports whether the copy knows, whatever its Age, that it may lack changes.
	Behind() bool
	// Scheduler returns the one that all of the node's copies share.
	Scheduler() *timeslice.Scheduler
}

// Local returns this node's copy of a shard, which stays open until done is called.
type Local func(name shardapi.Name) (_ LocalReplica, done func(), _ error)

// Handle is the node's rpc.Handler, and serves its own fan-outs too. It makes an error
// of a shard's panic, so that it costs one answer and not the node.
func (local Local) Handle(ctx context.Context, call *rpc.Request) (reply *rpc.Response) {
	reply = new(rpc.Response)
	if call.Collection == "" {
		return reply
	}
	shard, done, err := local(call.Name)
	if err != nil {
		return rpc.Failure(err)
	}
	task := shard.Scheduler().Start(ctx, call.Worked)
	defer func() {
		reply.Worked = task.End() - call.Worked
		done()
		if cause := recover(); cause != nil {
			glog.Errorf("panic in a shard: %s\n%s", redact.Panic(cause), debug.Stack())
			reply = rpc.Failure(fmt.Errorf("internal error: %s", redact.Panic(cause)))
		}
	}()
	// The snapshot that is searched is at least as new as this says.
	if age := shard.Age(); age > Fresh {
		reply.Age = age
	}
	reply.Behind = reply.Age > 0 || shard.Behind()
	switch index, searchable := shard.(shardapi.Shard); {
	case call.Refresh != nil:
		// A refresh reads each of its rows from SQL, which may be frozen.
		ctx, cancel := context.WithTimeout(ctx, rpc.PeerTimeout+time.Duration(len(call.Refresh))*200*time.Microsecond)
		defer cancel()
		err = shard.Refresh(ctx, call.Refresh)
		fallthrough
	case call.Status:
		reply.Status = new(shard.Status())
	case searchable:
		err = read(task, index, call, reply)
	default:
		err = errors.New("this node has no index of the shard")
	}
	if err != nil {
		return rpc.Failure(err)
	}
	return reply
}

// read answers a call from a shard's index.
func read(ctx context.Context, shard shardapi.Shard, call *rpc.Request, reply *rpc.Response) (err error) {
	switch {
	case call.Stats != nil:
		reply.Stats, err = shard.Stats(ctx, call.Stats)
	case call.Search != nil:
		reply.Result, err = shard.Search(ctx, call.Search)
	case call.Fetch != nil:
		reply.Records, err = shard.Fetch(ctx, call.Fetch)
	case call.Scan != nil:
		reply.Result, err = shard.Scan(ctx, call.Scan)
	case call.Count != nil:
		reply.Counts, err = shard.Count(ctx, call.Count)
	case call.Suggest != nil:
		reply.Suggestions, err = shard.Suggest(ctx, call.Suggest)
	case call.Tally != nil:
		reply.Tally, err = shard.Tally(ctx, call.Tally)
	default:
		err = errors.New("the request asks for nothing that this node knows")
	}
	return err
}
