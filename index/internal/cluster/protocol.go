// Package cluster lets the nodes search each other's shards, by JSON over raw
// TCP, and makes one Searcher of all of a collection's shards and their copies.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/search"
	"bole/common/status"
	"bole/common/timeslice"
)

// Protocol changes whenever a node could misread another's frames.
const Protocol = 2

const (
	// silence is the longest that a dead or frozen peer delays one step of a search.
	// One that is at work sends an empty frame every pulse.
	silence = 3 * time.Second
	pulse   = silence / 4
	// workTimeout ends a call that has no deadline, and that a live peer does not finish.
	workTimeout = time.Minute
	// Fresh is the greatest Age at which a copy is as good as any other.
	Fresh = time.Second
)

// Copy is this node's copy of a shard.
type Copy interface {
	search.Searcher
	// Refresh returns once searches see the rows with those keys as they are now. If
	// it fails and ctx was not canceled, Age is above Fresh until they do.
	Refresh(ctx context.Context, keys []uint64) error
	Status() status.Shard
	// Age bounds how long ago a change was committed that searches do not see.
	Age() time.Duration
	// Behind reports whether the copy knows, whatever its Age, that it may lack changes.
	Behind() bool
	// Scheduler returns the one that all of the node's copies share.
	Scheduler() *timeslice.Scheduler
}

// Local lends this node's copy of a shard until done is called.
type Local func(name Name) (_ Copy, done func(), _ error)

// request names a shard, and has one other field set. With none it is a probe.
type request struct {
	Name
	Search  *search.Request      `json:"search,omitempty"`
	Fetch   *search.FetchRequest `json:"fetch,omitempty"`
	Tags    *search.TagRequest   `json:"tags,omitempty"`
	Refresh []uint64             `json:"refresh,omitempty"`
	Status  bool                 `json:"status,omitempty"`
	// Timeout is the time that the caller has left, if it has a deadline.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Worked is what the search has cost each shard in earlier calls.
	Worked time.Duration `json:"worked,omitempty"`
}

// timed returns the request with what its context says of time.
func (r request) timed(ctx context.Context) request {
	if deadline, set := ctx.Deadline(); set {
		r.Timeout = max(time.Until(deadline), 1)
	}
	r.Worked = timeslice.AccountOf(ctx).Worked()
	return r
}

// response has an Error, or the answer that its request asked for.
type response struct {
	Error   string `json:"error,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	// Age is set if it is above Fresh.
	Age time.Duration `json:"age,omitempty"`
	// Behind says that the copy is not fresh, by its Age or for another cause.
	Behind bool `json:"behind,omitempty"`
	// Worked is what this call cost.
	Worked time.Duration `json:"worked,omitempty"`

	Result  *search.Result    `json:"result,omitempty"`
	Packed  *packed           `json:"packed,omitempty"`
	Records []search.Stored   `json:"records,omitempty"`
	Tags    *search.TagResult `json:"tags,omitempty"`
	Status  *status.Shard     `json:"status,omitempty"`
}

func failure(err error) *response {
	return &response{Error: err.Error(), Expired: errors.Is(err, search.ErrExpired)}
}

// err says why the response does not answer the request, if it does not.
func (r *response) err(to *request) error {
	switch {
	case r.Expired:
		return search.ErrExpired
	case r.Error != "":
		return errors.New(r.Error)
	case to.Search != nil && (r.Result == nil || len(r.Result.Facets) != len(to.Search.Facets) || to.Search.Survey && r.Result.Stats == nil),
		to.Fetch != nil && (len(r.Records) == 0 || len(r.Records) > len(to.Fetch.Keys) || r.Records[0].JSON == nil),
		to.Tags != nil && r.Tags == nil,
		(to.Status || to.Refresh != nil) && r.Status == nil:
		return errors.New("the peer's answer is incomplete")
	}
	return nil
}

// answer makes an error of a shard's panic, so that it costs one answer and not the node.
func (local Local) answer(ctx context.Context, call *request) (reply *response) {
	if reply = new(response); call.Collection == "" {
		return reply
	}
	shard, done, err := local(call.Name)
	if err != nil {
		return failure(err)
	}
	task := shard.Scheduler().Start(ctx, call.Worked)
	defer func() {
		reply.Worked = task.End() - call.Worked
		done()
		if cause := recover(); cause != nil {
			glog.Errorf("panic in a shard: %s\n%s", redact.Panic(cause), debug.Stack())
			reply = failure(fmt.Errorf("internal error: %s", redact.Panic(cause)))
		}
	}()
	// The snapshot that is searched is at least as new as this says.
	if age := shard.Age(); age > Fresh {
		reply.Age = age
	}
	reply.Behind = reply.Age > 0 || shard.Behind()
	switch {
	case call.Search != nil:
		reply.Result, err = shard.Search(task, call.Search)
	case call.Fetch != nil:
		reply.Records, err = shard.Fetch(task, call.Fetch)
	case call.Tags != nil:
		reply.Tags, err = shard.Tags(task, call.Tags)
	case call.Refresh != nil:
		// A refresh reads each of its rows from SQL, which may be frozen.
		ctx, cancel := context.WithTimeout(ctx, silence+time.Duration(len(call.Refresh))*200*time.Microsecond)
		defer cancel()
		err = shard.Refresh(ctx, call.Refresh)
		fallthrough
	case call.Status:
		reply.Status = new(shard.Status())
	default:
		err = errors.New("the request asks for nothing that this node knows")
	}
	if err != nil {
		return failure(err)
	}
	return reply
}
