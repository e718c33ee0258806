package index

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/golang/glog"

	"bole/index/internal/cluster"
	"bole/index/internal/rpc"
)

const (
	// Nodes exchange reports every reportInterval, or every busyInterval while they start or build a generation.
	reportInterval = time.Second
	busyInterval   = 100 * time.Millisecond
	reportTimeout  = time.Second
)

// handle is the node's rpc.Handler.
func (n *Node) handle(ctx context.Context, call *rpc.Request) *rpc.Response {
	if call.Logs != nil {
		return n.answerLogs(ctx, call)
	} else if call.Report == nil {
		return cluster.Local(n.acquire).Handle(ctx, call)
	}
	if peers, node := n.view.Load().state.Layout.Peers, call.Report.Node; node >= 0 && node < len(peers) && node != n.options.Number {
		n.reconcileOrLog(func(a *reconciler) { a.heard[peerName{node, peers[node]}] = heard{Report: call.Report, at: time.Now()} })
	}
	own := n.report(call.Report)
	if slices.ContainsFunc(call.Report.Wanted, func(id string) bool { return !slices.Contains(own.Held, id) }) {
		n.exchangeSoon()
	}
	return &rpc.Response{Report: own}
}

// report returns this node's. If it answers another, it has the definitions which that one lacks.
func (n *Node) report(answering *rpc.Report) *rpc.Report {
	a := &n.reconciler
	a.mu.Lock()
	defer a.mu.Unlock()
	v := n.view.Load()
	own := &rpc.Report{
		Node: n.options.Number, Config: a.config, ConfigError: a.configError,
		Wanted: v.wanted, Serving: v.serving, Held: slices.Collect(maps.Keys(a.held)), Ready: readyCopies(v),
	}
	for _, g := range a.wanted {
		if answering != nil && !slices.Contains(answering.Held, g.id) {
			own.Definitions = append(own.Definitions, g.encode())
		}
	}
	return own
}

// exchangeReports keeps the view up to date with the peers' configs and copies, until ctx ends.
func (n *Node) exchangeReports(ctx context.Context) {
	for ctx.Err() == nil {
		v := n.view.Load()
		built := n.builtAtStart(v)
		n.exchange(ctx)
		if built {
			n.announced.Store(true)
		}
		pause := reportInterval
		if !built || slices.ContainsFunc(v.needed[0], func(r *replica) bool { return r.Ready() != nil }) {
			pause = busyInterval
		}
		select {
		case <-ctx.Done():
		case <-n.changed:
			// Two nodes that cannot take each other's definitions must not wake each other without pause.
			time.Sleep(busyInterval / 10)
		case <-time.After(pause):
		}
	}
}

func (n *Node) exchangeSoon() {
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// exchange sends every peer this node's report, and takes theirs.
func (n *Node) exchange(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	call := &rpc.Request{Report: n.report(nil)}
	var asking sync.WaitGroup
	for name, peer := range n.view.Load().known {
		asking.Go(func() {
			asked := time.Now()
			reply, _ := peer.Poll(ctx, call)
			n.reconcileOrLog(func(a *reconciler) { a.hear(name, reply, asked, n.options.OpenSearch != nil) })
		})
	}
	asking.Wait()
	// This also closes the copies that have become unused, and retries those that failed to open.
	n.reconcileOrLog(func(*reconciler) {})
}

// hear takes the reply of a peer, which is nil if it gave none. Definitions come only from a peer
// that this node has dialled, so no caller can make it read a table. One for OpenSearch needs hasOpenSearch.
func (a *reconciler) hear(name peerName, reply *rpc.Response, asked time.Time, hasOpenSearch bool) {
	last, known := a.heard[name]
	if reply == nil || reply.Report == nil {
		if known && last.at.Before(asked) {
			a.heard[name] = heard{last.Report, last.at, true}
		}
		return
	}
	// The peer may have sent a newer report meanwhile.
	if last.at.Before(asked) {
		a.heard[name] = heard{Report: reply.Report, at: time.Now()}
	}
	for _, text := range reply.Report.Definitions {
		g, err := decodeGeneration(text)
		if err == nil && a.held[g.id].collection == nil && (hasOpenSearch || !g.isRemote()) {
			a.held[g.id] = g
			glog.Infof("%s: holding generation %s too, for the config of node %d", g.collection.Name, g.id, name.node)
		}
	}
}
