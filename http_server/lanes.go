package httpserver

import (
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"bole/http_server/internal/admission"
)

// lane limits how many requests of one kind run at once. Each kind waits for a different
// resource, so none may take another's slots.
type lane struct {
	*admission.Gate
	name string
	// bound says what sets its size.
	bound string
}

// traffic is all that a node's requests share.
type traffic struct {
	Limits
	searches, writes, lookups, states, streams *lane
	// pages is held to make a page of a stream after its first.
	pages           chan struct{}
	bodies, replies admission.Budget
	// refusals paces clients that ask again at once, whose refusals would take the processors.
	refusals admission.Pacer
	metrics  *metrics
	// buffers has a *[]byte for a small reply.
	buffers sync.Pool
}

const (
	// smallLane is the size of the lanes that have no flag.
	smallLane = 8
	// refusalRate is in refusals a second for each processor. So many use about a tenth of one.
	refusalRate = 1500
)

func newTraffic(limits Limits) *traffic {
	if limits == (Limits{}) {
		limits = DefaultLimits()
	}
	newLane := func(name, flag string, slots, queue int) *lane {
		return &lane{admission.NewGate(slots, queue, limits.QueueTimeout), name, fmt.Sprintf("%d run at once%s", slots, flag)}
	}
	t := &traffic{
		Limits:   limits,
		searches: newLane("searches", " (-max_searches)", limits.Searches, limits.Queue),
		writes:   newLane("writes", " (-max_writes)", limits.Writes, limits.Queue),
		lookups:  newLane("lookups", "", smallLane, limits.Queue),
		states:   newLane("states", "", smallLane, limits.Queue),
		// A stream waits with its first page in memory.
		streams: newLane("streams", " (-max_streams)", limits.Streams, min(limits.Queue, limits.Streams)),
		pages:   make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
		// No pause outlasts Retry-After, so a client that heeds it meets none.
		refusals: admission.Pacer{Gap: time.Second / time.Duration(refusalRate*runtime.GOMAXPROCS(0)), Burst: 100 * time.Millisecond, Most: time.Second},
	}
	t.bodies.Limit, t.replies.Limit = int64(limits.BufferMB)<<20, int64(limits.BufferMB)<<20
	return t
}

// admit makes a route run in a lane. A body of up to maxBody bytes is read first,
// and the slot is given back before the reply is written, so no slot waits for a client.
func (l *lane) admit(maxBody int64) gin.HandlerFunc {
	return func(c *gin.Context) {
		state := stateOf(c)
		var err error
		if maxBody > 0 {
			state.body, err = state.readBody(maxBody, smallBody)
		}
		if err == nil {
			err = state.enter(l)
		}
		if err != nil {
			refuse(c, err)
		}
	}
}

// enter leaves the lane that the request is in, if any, and waits for a slot in l.
func (state *requestState) enter(l *lane) error {
	state.leave()
	if state.conn != nil {
		state.conn.Busy()
	}
	came := time.Now()
	err := l.Enter(state.request.Context())
	state.entered = time.Now()
	state.waited += state.entered.Sub(came)
	switch {
	case errors.Is(err, admission.ErrFull):
		if state.conn != nil {
			state.conn.Rest(state.traffic.refusals.Pause(state.entered))
		}
		return state.overloaded(l.name, "full", fmt.Sprintf("too many %s: %s, and their queue is full (-queue)", l.name, l.bound))
	case errors.Is(err, admission.ErrLate):
		return state.overloaded(l.name, "late", fmt.Sprintf("too many %s: %s, and this one waited %v (-queue_timeout)", l.name, l.bound, state.traffic.QueueTimeout))
	case err != nil:
		return err
	}
	state.lane = l
	// A search that asks no peer never blocks. Without this a rush would queue
	// unseen in Go's scheduler, where nothing is refused.
	if state.conn != nil && state.conn.Listener().Open() > state.traffic.Searches+state.traffic.Queue {
		runtime.Gosched()
	}
	return nil
}

// leave gives back the request's slot, if it has one.
func (state *requestState) leave() {
	if state.lane == nil {
		return
	}
	state.lane.Leave()
	if state.lane != state.traffic.streams {
		state.worked += time.Since(state.entered)
	}
	state.lane = nil
}

// askToRetry comes before every 429.
func (state *requestState) askToRetry(what, reason string) {
	state.traffic.metrics.refusals.WithLabelValues(what, reason).Inc()
	state.Header().Set("Retry-After", "1")
}

func (state *requestState) overloaded(what, reason, cause string) error {
	state.askToRetry(what, reason)
	return &apiError{http.StatusTooManyRequests, "overloaded", "this node has " + cause + "; nothing was done, so try again in a second, or ask another node"}
}

// paced runs work when it is this stream's turn, which leaves processors for searches.
func (state *requestState) paced(work func() error) error {
	select {
	case state.traffic.pages <- struct{}{}:
		defer func() { <-state.traffic.pages }()
		return work()
	case <-state.request.Context().Done():
		return state.request.Context().Err()
	}
}
