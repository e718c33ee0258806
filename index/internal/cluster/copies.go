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

	"bole/common/status"
	"bole/common/timeslice"
)

const (
	// A second copy is asked when the first takes hedgeRatio times as long as calls
	// have lately, so that a node which is merely busy gets no double work.
	hedgeRatio         = 5
	minHedge, maxHedge = 25 * time.Millisecond, time.Second
	// lastChance is what a peer whose last call failed gets to beat an answer that is behind.
	lastChance = 500 * time.Millisecond
	// refusedWait lets the log bring a write to a copy whose port is closed, should
	// its process be alive after all.
	refusedWait = 150 * time.Millisecond
)

// holder is a node with a copy. peer is nil for this node.
type holder struct {
	node  int
	peer  *Peer
	local Local
}

// copies is every copy of one shard.
type copies struct {
	name    Name
	holders []holder
	// usual is a moving mean of the time that a race's winner takes, in nanoseconds.
	usual atomic.Int64
}

// outcome is what one copy gave. reply is nil if it was not reached.
type outcome struct {
	// rank is the copy's index in holders.
	rank  int
	reply *response
	err   error
}

func (c *copies) call(ctx context.Context, rank int, call *request, sent posted) (o outcome) {
	if o.rank = rank; c.holders[rank].peer == nil {
		o.reply = c.holders[rank].local.answer(ctx, call)
	} else if o.reply, o.err = c.holders[rank].peer.call(ctx, call, sent); o.err != nil {
		return o
	}
	timeslice.AccountOf(ctx).Add(o.reply.Worked / time.Duration(c.name.Of))
	if p := o.reply.Packed; p != nil && !p.unpack(o.reply.Result) {
		o.reply.Result = nil
	}
	o.err = o.reply.err(call)
	return o
}

// cost is 0 for this node's copy, 1 for a peer's, and 2 for one that is avoided.
func (c *copies) cost(rank int) int {
	switch peer := c.holders[rank].peer; {
	case peer == nil:
		return 0
	case peer.avoided.Load():
		return 2
	}
	return 1
}

// tried gathers the outcomes of one question.
type tried struct {
	// best is the answer that is least behind, if its reply is set.
	best   outcome
	causes error
}

// add reports whether no better answer can come.
func (t *tried) add(o outcome) bool {
	switch {
	case o.err != nil && t.causes != nil:
		t.causes = fmt.Errorf("%w; %w", t.causes, o.err)
	case o.err != nil:
		t.causes = o.err
	case t.best.reply == nil || t.best.reply.Behind && (!o.reply.Behind || o.reply.Age < t.best.reply.Age):
		t.best = o
	}
	return o.err == nil && !o.reply.Behind
}

// question is a request to one shard, which any copy may answer.
type question struct {
	*copies
	request request
	// order has the ranks of the copies that have not been asked, the cheapest first.
	order []int
	// sent is set if the request is on its way to the first of them.
	sent posted
	tried
}

// begin sends the request on its way, if that needs no wait.
func (q *question) begin(c *copies, call request) {
	q.copies, q.request, q.order = c, call, make([]int, len(c.holders))
	q.request.Name = c.name
	var costs [MaxReplicas]int
	for rank := range q.order {
		q.order[rank], costs[rank] = rank, c.cost(rank)
	}
	slices.SortStableFunc(q.order, func(a, b int) int { return costs[a] - costs[b] })
	if costs[q.order[0]] == 1 {
		q.sent = c.holders[q.order[0]].peer.post(&q.request)
	}
}

func (q *question) isLocal() bool { return q.holders[q.order[0]].peer == nil }

// next takes the copy whose turn it is.
func (q *question) next() (rank int, sent posted) {
	rank, sent = q.order[0], q.sent
	q.order, q.sent = q.order[1:], posted{}
	return rank, sent
}

// finish returns the first fresh answer of any copy, or else the one that is least
// behind. It fails only when every copy has.
func (q *question) finish(ctx context.Context) outcome {
	if len(q.order) == 1 || q.isLocal() || q.sent.whole {
		rank, sent := q.next()
		if q.add(q.call(ctx, rank, &q.request, sent)) {
			return q.best
		}
	}
	if len(q.order) > 0 {
		q.race(ctx)
	}
	if q.best.reply == nil {
		return outcome{err: cmp.Or(ctx.Err(), q.causes)}
	}
	return q.best
}

// race asks peers in turn: the next when one has failed, is behind or is slow.
func (q *question) race(ctx context.Context) {
	var callers sync.WaitGroup
	defer callers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, open := make(chan outcome, len(q.order)), map[int]time.Time{}
	delay := min(max(hedgeRatio*time.Duration(q.usual.Load()), minHedge), maxHedge)
	for len(q.order)+len(open) > 0 {
		if len(q.order) > 0 {
			rank, sent := q.next()
			open[rank] = time.Now()
			callers.Go(func() { outcomes <- q.call(ctx, rank, &q.request, sent) })
		}
		var slow <-chan time.Time
		if len(q.order) > 0 {
			slow = time.After(delay)
		} else if q.best.reply != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(open)), func(rank int) bool { return q.holders[rank].peer.Up() }) {
			slow = time.After(lastChance)
		}
		select {
		case <-slow:
			if len(q.order) == 0 {
				return
			}
		case o := <-outcomes:
			asked := open[o.rank]
			if delete(open, o.rank); !q.add(o) {
				continue
			}
			q.usual.Add((int64(time.Since(asked)) - q.usual.Load()) / 8)
			for rank, earlier := range open {
				if earlier.Before(asked) {
					q.holders[rank].peer.avoid()
				}
			}
			return
		}
	}
}

// refresh returns once no search can take a copy that lacks the rows for a fresh one.
// A copy that answers, even with an error, knows what it lacks. One that does not
// is waited for until it must have read them from the log or be older than Fresh.
func (c *copies) refresh(ctx context.Context, keys []uint64) error {
	var callers sync.WaitGroup
	defer callers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, call, outcomes := time.Now(), &request{Name: c.name, Refresh: keys}, make(chan outcome, len(c.holders))
	for rank := range c.holders {
		callers.Go(func() { outcomes <- c.call(ctx, rank, call, posted{}) })
	}
	var t tried
	var wait time.Duration
	var expired <-chan time.Time
	for open := len(c.holders); open > 0; open-- {
		select {
		case <-expired:
			wait, open = Fresh, 0
		case o := <-outcomes:
			if t.add(o); o.err == nil {
				expired = time.After(Fresh - time.Since(began))
			} else if errors.Is(o.err, syscall.ECONNREFUSED) {
				wait = max(wait, refusedWait)
			} else if o.reply == nil {
				wait = Fresh
			}
		}
	}
	switch {
	case t.best.reply == nil:
		return t.causes
	case wait == Fresh && t.best.reply.Status.Following == status.ByComparison:
		return errors.New("one copy does not answer, and has no log to learn of the write from")
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait - time.Since(began)):
		return nil
	}
}
