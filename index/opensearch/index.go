// Package opensearch keeps a collection's index in OpenSearch. Index gives its search.Backend, and a Share
// follows one shard of the table into it. Bole folds, cuts and ranks, so OpenSearch needs no plug-in and no script.
package opensearch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/index/internal/shard"
)

// Definition says which index is meant.
type Definition struct {
	// Collection has its OpenSearch set. Generation is its digest.
	Collection *schema.Collection
	Generation string
	// Shards is how many shards Bole divides the keys into, which has nothing to do with OpenSearch's.
	Shards   int
	Database *Database
}

// Index is one node's handle on an index. It watches the index's state, and makes the index if it is absent.
type Index struct {
	Definition
	Client *Client
	layout *layout
	// everywhere is the searched columns.
	everywhere []*column
	name       string

	// latest is never nil. polling is held to make the next.
	latest  atomic.Pointer[observation]
	polling chan struct{}
	wake    chan struct{}
	// wanted says that an absent index is to be made.
	wanted atomic.Bool

	stop     context.CancelFunc
	watching sync.WaitGroup
}

// observation is what a node last read of an index. It is immutable.
type observation struct {
	// at is when the reading began, and since when the first of an unbroken run of them did. err is the last one's.
	at, since time.Time
	err       error
	// uuid tells the index from a restored or rebuilt one, and alias names this build of it. Both are empty until it has been read.
	uuid, alias string
	shares      []observed
}

// observed is the state of one shard's share.
type observed struct {
	shareState
	found   bool
	version docVersion
	// changedAt is when the reading began that first saw this version. beatAt is the last such that came soon after
	// the one before, or is zero. A beat after a silence may have been long on its way, and says nothing of the present.
	changedAt, beatAt time.Time
}

const (
	// An index is read every pollInterval, or every quickPoll while some share is not current.
	pollInterval, quickPoll = 500 * time.Millisecond, 100 * time.Millisecond
	// stateTimeout bounds a request for the state.
	stateTimeout = 10 * time.Second
	// A share whose writer is silent for maxSilence is behind.
	maxSilence = 2 * time.Second
)

var errNotRead = errors.New("its state has not been read from OpenSearch yet")

// Open returns the handle, which asks nothing of OpenSearch until it is used.
func (c *Client) Open(d Definition) *Index {
	x := &Index{Definition: d, Client: c, layout: newLayout(d.Collection), polling: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
	x.everywhere, x.name = x.layout.searched(nil), fmt.Sprintf("%s.%s.%d", c.aliasOf(d.Collection.Name), d.Generation, d.Shards)
	x.latest.Store(&observation{err: errNotRead, shares: make([]observed, d.Shards)})
	return x
}

// Want says whether the index is to be made when it is absent, which it is not at first.
func (x *Index) Want(wanted bool) { x.wanted.Store(wanted) }

// Watch keeps reading the index's state until ctx ends or Close. Further calls do nothing.
func (x *Index) Watch(ctx context.Context) {
	if x.stop != nil {
		return
	}
	ctx, x.stop = context.WithCancel(ctx)
	x.watching.Go(func() { x.watch(ctx) })
}

func (x *Index) watch(ctx context.Context) {
	for logged, workedAt := "", time.Now(); ctx.Err() == nil; {
		seen, interval := x.poll(ctx), pollInterval
		if seen.err == nil && !seen.current() {
			interval = quickPoll
		}
		switch {
		case seen.err == nil && logged != "":
			glog.Infof("%s: OpenSearch answers again", x.Collection.Name)
			fallthrough
		case seen.err == nil:
			logged, workedAt = "", time.Now()
		// A new index takes a moment to start.
		case seen.err.Error() != logged && time.Since(workedAt) > maxSilence && ctx.Err() == nil && x.wanted.Load():
			logged = seen.err.Error()
			glog.Warningf("%s: %v; trying again", x.Collection.Name, seen.err)
		}
		select {
		case <-ctx.Done():
		case <-x.wake:
			pause(ctx, quickPoll/10)
		case <-time.After(interval):
		}
	}
}

// Close ends Watch. Searches may go on.
func (x *Index) Close() {
	if x.stop != nil {
		x.stop()
	}
	x.watching.Wait()
}

func (x *Index) pollSoon() {
	select {
	case x.wake <- struct{}{}:
	default:
	}
}

// loadedOrLatest reads the state anew if a shard is missing, so that an answer does not depend on which node has heard of its load.
func (x *Index) loadedOrLatest(ctx context.Context) *observation {
	if !x.Loaded() {
		return x.poll(ctx)
	}
	return x.latest.Load()
}

// Loaded reports whether every shard's first load is known to have ended.
func (x *Index) Loaded() bool {
	return !slices.ContainsFunc(x.latest.Load().shares, func(s observed) bool { return !s.Loaded })
}

// poll returns an observation that began after the call did, unless ctx ends first.
func (x *Index) poll(ctx context.Context) *observation {
	asked := time.Now()
	select {
	case <-ctx.Done():
		return x.latest.Load()
	case x.polling <- struct{}{}:
		defer func() { <-x.polling }()
	}
	last := x.latest.Load()
	if last.at.After(asked) {
		return last
	}
	limited, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	next := *last
	next.at = time.Now()
	next.err = x.observe(limited, &next)
	if ctx.Err() != nil {
		return last
	}
	// After an outage, a writer must have time to be heard before it counts as lost.
	if last.err != nil || last.uuid != next.uuid || next.at.Sub(last.at) > maxSilence {
		next.since = time.Now()
	}
	x.latest.Store(&next)
	return &next
}

// observe updates a copy of the last observation.
func (x *Index) observe(ctx context.Context, o *observation) error {
	found, err := x.Client.describe(ctx, x.name)
	// A server that has just started knows no index, so only a new UUID shows that this one was deleted.
	if hasType(err, indexNotFound) && x.wanted.Load() {
		if err := x.create(ctx); err != nil {
			return err
		}
		found, err = x.Client.describe(ctx, x.name)
	}
	if err == nil {
		err = x.Client.check(x.name, found[x.name].Mappings.Meta, x.Collection.Name, x.Database)
	}
	if err != nil {
		return err
	}
	if index := found[x.name]; index.uuid() != o.uuid {
		o.uuid, o.alias, o.shares = index.uuid(), x.name+"."+index.Mappings.Meta.Build, make([]observed, x.Shards)
	}
	shares, err := x.readShares(ctx, o.uuid)
	if err != nil {
		return err
	}
	for shard := range shares {
		now, before := &shares[shard], &o.shares[shard]
		now.changedAt, now.beatAt = before.changedAt, before.beatAt
		if now.version != before.version {
			now.changedAt = o.at
		}
		if now.found && now.version != before.version && o.at.Sub(before.changedAt) < maxSilence {
			now.beatAt = o.at
		}
	}
	o.shares = shares
	return nil
}

// create makes the index together with the alias that it is written through. A write needs that alias, so it can
// neither make a deleted index anew with a guessed mapping, nor land in the next build.
func (x *Index) create(ctx context.Context) error {
	meta := identity{
		Prefix: x.Client.prefix, Collection: x.Collection.Name, Generation: x.Generation, Shards: x.Shards,
		Database: x.Database.Address, Server: x.Database.server(), Table: x.Collection.Table, Build: strings.ToLower(rand.Text()[:8]),
	}
	if meta.Server == "" {
		return fmt.Errorf("its index is made once %s answers", meta.Database)
	}
	made, err := x.Client.create(ctx, x.name, object{"settings": x.layout.settings(), "mappings": x.layout.mappings(meta), "aliases": object{x.name + "." + meta.Build: object{}}})
	if made {
		glog.Infof("%s: made the index %s in OpenSearch, to be loaded from SQL", x.Collection.Name, x.name)
	}
	return err
}

// missing says why a shard's records cannot be searched, if they cannot.
func (o *observation) missing(number int) error {
	if o.shares[number].Loaded {
		return nil
	}
	return cmp.Or(o.err, shard.ErrLoading)
}

// behind says why a shard may lack recent writes, or nothing.
func (o *observation) behind(shard int, now time.Time) string {
	switch s := &o.shares[shard]; {
	case o.err != nil && now.Sub(s.beatAt) > maxSilence:
		return o.err.Error()
	case s.Released || now.Sub(s.beatAt) > maxSilence:
		return "no node is heard to follow it"
	default:
		return s.Behind
	}
}

func (o *observation) current() bool {
	for shard := range o.shares {
		if o.missing(shard) != nil || o.behind(shard, time.Now()) != "" {
			return false
		}
	}
	return true
}
