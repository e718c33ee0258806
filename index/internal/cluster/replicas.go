package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"bole/common/schema"
	"bole/common/status"
	"bole/common/timeslice"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

const (
	// A second copy is asked when the first takes hedgeRatio times as long as calls
	// have lately, so that a node which is merely busy gets no double work.
	hedgeRatio         = 5
	minHedge, maxHedge = 25 * time.Millisecond, time.Second
	// lastChance is how long an answer that is behind is held back for a fresh one from a
	// peer whose last call failed.
	lastChance = 500 * time.Millisecond
	// refusedWait lets the log bring a write to a copy whose port is closed, should
	// its process be alive after all.
	refusedWait = 150 * time.Millisecond
)

// replica is one copy of a shard. peer is nil for this node's own.
type replica struct {
	node  int
	peer  *rpc.Peer
	local Local
}

// replicaSet is every copy of one shard.
type replicaSet struct {
	name     shardapi.Name
	replicas []replica
	// latency is a moving mean over the hedged calls that won, in nanoseconds.
	latency atomic.Int64
}

// outcome is what one copy gave. reply is nil if it was not reached.
type outcome struct {
	// rank is the copy's index in replicas.
	rank  int
	reply *rpc.Response
	err   error
}

func (set *replicaSet) call(ctx context.Context, rank int, call *rpc.Request, sent *rpc.Pending) (o outcome) {
	o.rank = rank
	if peer := set.replicas[rank].peer; peer == nil {
		o.reply = set.replicas[rank].local.Handle(ctx, call)
	} else {
		o.reply, o.err = peer.Call(ctx, call, sent)
	}
	if o.err != nil {
		return o
	}
	timeslice.AccountOf(ctx).Add(o.reply.Worked / time.Duration(set.name.Of))
	o.err = o.reply.Err(call)
	return o
}

// cost is 0 for this node's copy, 1 for a peer's, and 2 for one that is avoided.
func (set *replicaSet) cost(rank int) int {
	switch peer := set.replicas[rank].peer; {
	case peer == nil:
		return 0
	case peer.Avoided():
		return 2
	}
	return 1
}

// attempts gathers the outcomes of one shardCall.
type attempts struct {
	// best is the answer that is least behind, if its reply is set.
	best   outcome
	causes error
}

// add records an outcome, and reports whether it is a fresh answer, which no other can better.
func (tried *attempts) add(o outcome) bool {
	switch {
	case o.err != nil && tried.causes != nil:
		tried.causes = fmt.Errorf("%w; %w", tried.causes, o.err)
	case o.err != nil:
		tried.causes = o.err
	case tried.best.reply == nil || tried.best.reply.Behind && (!o.reply.Behind || o.reply.Age < tried.best.reply.Age):
		tried.best = o
	}
	return o.err == nil && !o.reply.Behind
}

// shardCall is a request to one shard, which any copy may answer.
type shardCall struct {
	*replicaSet
	request rpc.Request
	// order has the ranks of the copies that have not been asked, the cheapest first.
	order []int
	// sent is set if the request is on its way to the first of them.
	sent *rpc.Pending
	attempts
}

// begin sends the request on its way, if that needs no wait.
func (sc *shardCall) begin(set *replicaSet, call rpc.Request) {
	sc.replicaSet, sc.request, sc.order = set, call, make([]int, len(set.replicas))
	sc.request.Name = set.name
	var costs [MaxReplicas]int
	for rank := range sc.order {
		sc.order[rank], costs[rank] = rank, set.cost(rank)
	}
	slices.SortStableFunc(sc.order, func(a, b int) int { return costs[a] - costs[b] })
	if costs[sc.order[0]] == 1 {
		sc.sent = set.replicas[sc.order[0]].peer.Post(&sc.request)
	}
}

func (sc *shardCall) isLocal() bool { return sc.replicas[sc.order[0]].peer == nil }

// next takes the copy whose turn it is.
func (sc *shardCall) next() (rank int, sent *rpc.Pending) {
	rank, sent = sc.order[0], sc.sent
	sc.order, sc.sent = sc.order[1:], nil
	return rank, sent
}

// finish returns the first fresh answer of any copy, or else the one that is least
// behind. It fails only when every copy has.
func (sc *shardCall) finish(ctx context.Context) outcome {
	if len(sc.order) == 1 || sc.isLocal() || sc.sent.Ready() {
		rank, sent := sc.next()
		fresh := sc.add(sc.call(ctx, rank, &sc.request, sent))
		if fresh {
			return sc.best
		}
	}
	if len(sc.order) > 0 {
		sc.hedge(ctx)
	}
	if sc.best.reply == nil {
		return outcome{err: cmp.Or(ctx.Err(), sc.causes)}
	}
	return sc.best
}

// hedge asks peers in turn: the next when one has failed, is behind or is slow.
func (sc *shardCall) hedge(ctx context.Context) {
	var callers sync.WaitGroup
	defer callers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, open := make(chan outcome, len(sc.order)), map[int]time.Time{}
	delay := min(max(hedgeRatio*time.Duration(sc.latency.Load()), minHedge), maxHedge)
	for len(sc.order)+len(open) > 0 {
		if len(sc.order) > 0 {
			rank, sent := sc.next()
			open[rank] = time.Now()
			callers.Go(func() { outcomes <- sc.call(ctx, rank, &sc.request, sent) })
		}
		var slow <-chan time.Time
		if len(sc.order) > 0 {
			slow = time.After(delay)
		} else if sc.best.reply != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(open)), func(rank int) bool { return sc.replicas[rank].peer.Up() }) {
			slow = time.After(lastChance)
		}
		select {
		case <-slow:
			if len(sc.order) == 0 {
				return
			}
		case o := <-outcomes:
			asked := open[o.rank]
			delete(open, o.rank)
			fresh := sc.add(o)
			if !fresh {
				continue
			}
			sc.latency.Add((int64(time.Since(asked)) - sc.latency.Load()) / 8)
			for rank, earlier := range open {
				if earlier.Before(asked) {
					sc.replicas[rank].peer.Avoid()
				}
			}
			return
		}
	}
}

// refresh returns once no search can take a copy that lacks the rows for a fresh one.
// A copy that answers, even with an error, knows what it lacks. One that does not
// is waited for until it must have read them from the log or be older than Fresh.
func (set *replicaSet) refresh(ctx context.Context, keys []schema.Key) error {
	var callers sync.WaitGroup
	defer callers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, call, outcomes := time.Now(), &rpc.Request{Name: set.name, Refresh: keys}, make(chan outcome, len(set.replicas))
	for rank := range set.replicas {
		callers.Go(func() { outcomes <- set.call(ctx, rank, call, nil) })
	}
	var tried attempts
	var wait time.Duration
	var expired <-chan time.Time
	for open := len(set.replicas); open > 0; open-- {
		select {
		case <-expired:
			wait, open = Fresh, 0
		case o := <-outcomes:
			tried.add(o)
			if o.err == nil {
				expired = time.After(Fresh - time.Since(began))
			} else if errors.Is(o.err, syscall.ECONNREFUSED) {
				wait = max(wait, refusedWait)
			} else if o.reply == nil {
				wait = Fresh
			}
		}
	}
	switch {
	case tried.best.reply == nil:
		return tried.causes
	case wait == Fresh && tried.best.reply.Status.Following == status.ByComparison:
		return errors.New("one copy does not answer, and has no log to learn of the write from")
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait - time.Since(began)):
		return nil
	}
}
