package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/common/config"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cluster"
	"bole/index/internal/shardapi"
)

// resolve returns the generations of the collections that have a table. Only a built-in one may lack it, and then keeps
// the one that it has in served. While the database is unreachable, it takes those of known that were made from the same settings.
func (n *Node) resolve(ctx context.Context, settings *config.Config, served []generation, known func(*schema.Collection) []generation) (wanted []generation, _ error) {
	var leftOut []error
	for _, collection := range settings.Collections {
		resolved, err := n.options.DB.Resolve(ctx, collection)
		if table.Unreachable(err) {
			for _, g := range known(collection) {
				if digest(g.collection.Unresolved()) == digest(collection) {
					resolved, _ = g.collection.Under(collection)
					err = nil
				}
			}
		}
		if err == nil {
			_, err = query.ParseBoosts(resolved, resolved.Boosts, query.NewClock())
			if err != nil {
				return nil, fmt.Errorf("the boosts of %s: %w", collection.Name, err)
			}
			resolved, err = n.options.place(resolved, collection.Placement)
			if err != nil {
				return nil, err
			}
		}
		kept := slices.IndexFunc(served, func(g generation) bool { return g.collection.Name == collection.Name && g.collection.BuiltIn })
		switch {
		case err == nil:
			wanted = append(wanted, newGeneration(resolved))
		case collection.BuiltIn && kept >= 0:
			wanted = append(wanted, served[kept])
		case collection.BuiltIn:
			leftOut = append(leftOut, err)
		default:
			return nil, err
		}
	}
	// A table that is there but unfit says more than one that is absent.
	if unfit := slices.IndexFunc(leftOut, func(err error) bool { return !absent(err) }); wanted == nil && (unfit >= 0 || !n.hasLogs(ctx, settings)) {
		return nil, leftOut[max(0, unfit)]
	} else if wanted == nil {
		glog.Infof("this node serves only logs: %v", leftOut[0])
	}
	return wanted, nil
}

// absent reports whether err says that nothing has the table's name.
func absent(err error) bool {
	_, broken := errors.AsType[*table.BrokenViewError](err)
	return errors.Is(err, table.ErrNoTable) && !broken
}

// restore sets up the rollout of a starting node, with the generations that earlier configs left in its folder.
// A mistaken -dsn must not cost the saved index, so this comes before that is opened.
func (n *Node) restore(ctx context.Context, layout cluster.Layout) (r rollout, err error) {
	r = rollout{held: map[string]generation{}, serving: map[string]string{}, heard: map[peerName]heard{}, config: n.options.Config.Digest, began: time.Now()}
	shards := func(collection *schema.Collection) []shardapi.Name { return n.names(newGeneration(collection), layout) }
	isSaved := func(g generation) bool {
		return slices.ContainsFunc(shards(g.collection), func(name shardapi.Name) bool { return n.isSaved(g, name) })
	}
	r.wanted, err = n.resolve(ctx, n.options.Config, nil, func(collection *schema.Collection) []generation {
		if placed, err := n.options.place(collection, collection.Placement); collection.BuiltIn && err == nil {
			g := newGeneration(placed)
			n.migrateFolders(g)
			if isSaved(g) {
				return []generation{g}
			}
		}
		return n.savedGenerations(collection.Name, shards(collection))
	})
	for _, wanted := range r.wanted {
		n.migrateFolders(wanted)
		for _, g := range n.savedGenerations(wanted.collection.Name, shards(wanted.collection)) {
			r.held[g.id] = g
			if !isSaved(wanted) {
				r.serving[g.collection.Name] = g.id
			}
		}
	}
	if err != nil {
		return r, err
	}
	return r, n.claim(ctx, r.wanted, slices.Collect(maps.Keys(r.held)))
}

// Reload makes the node serve another config. After an error the old one stays.
func (n *Node) Reload(ctx context.Context, settings *config.Config) error {
	n.configuring.Lock()
	defer n.configuring.Unlock()
	wanted, err := n.resolve(ctx, settings, n.wanted(), func(*schema.Collection) []generation { return n.wanted() })
	if err != nil {
		return err
	}
	held, _ := n.heldAnywhere()
	if err := n.claim(ctx, wanted, held); err != nil {
		return err
	}
	n.settings = settings
	if n.options.Logs != nil {
		n.options.Logs.Configure(settings.Logs)
	}
	n.startedWith.Range(func(name, _ any) bool {
		if !slices.ContainsFunc(wanted, func(g generation) bool { return g.collection.Name == name }) {
			n.startedWith.Delete(name)
		}
		return true
	})
	n.want(func(a *reconciler) { a.wanted, a.config, a.configError = wanted, settings.Digest, "" })
	return nil
}

// RefuseConfig shows in /v1/cluster why a config was not taken, until the next Reload.
func (n *Node) RefuseConfig(cause error) {
	n.want(func(a *reconciler) { a.configError = cause.Error() })
}

func (n *Node) wanted() []generation {
	n.reconciler.mu.Lock()
	defer n.reconciler.mu.Unlock()
	return n.reconciler.wanted
}

// want applies a change of config, and has the peers told at once.
func (n *Node) want(change func(*reconciler)) {
	n.reconcileOrLog(change)
	n.exchangeSoon()
}

// tableWatch is how often a node looks for the table of a built-in collection.
const tableWatch = time.Second

// watchTables serves a built-in collection once it has a table, and makes a new generation of one whose tables have another shape.
func (n *Node) watchTables(ctx context.Context) {
	for logged := map[string]string{}; ctx.Err() == nil; {
		for name, err := range n.resolveAgain(ctx) {
			if !absent(err) && !table.Unreachable(err) && ctx.Err() == nil && err.Error() != logged[name] {
				logged[name] = err.Error()
				glog.Warningf("the built-in collection %s is left out: %v", name, err)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(tableWatch):
		}
	}
}

// resolveAgain returns why each built-in collection that is not served still cannot be.
func (n *Node) resolveAgain(ctx context.Context) (leftOut map[string]error) {
	leftOut = map[string]error{}
	n.configuring.Lock()
	settings, before := n.settings, n.wanted()
	n.configuring.Unlock()
	var wanted []generation
	for _, collection := range settings.Collections {
		at := slices.IndexFunc(before, func(g generation) bool { return g.collection.Name == collection.Name })
		if at >= 0 && !slices.ContainsFunc(n.view.Load().own([]string{before[at].id}), (*replica).Reshaped) {
			wanted = append(wanted, before[at])
			continue
		}
		resolved, err := n.options.DB.Resolve(ctx, collection)
		if err == nil {
			resolved, err = n.options.place(resolved, collection.Placement)
		}
		if err == nil && at < 0 {
			err = n.claim(ctx, []generation{newGeneration(resolved)}, nil)
		}
		switch {
		case err == nil:
			wanted = append(wanted, newGeneration(resolved))
		case at >= 0:
			wanted = append(wanted, before[at])
		default:
			leftOut[collection.Name] = err
		}
	}
	n.configuring.Lock()
	defer n.configuring.Unlock()
	if n.settings == settings && !slices.Equal(wanted, before) {
		n.want(func(a *reconciler) { a.wanted = wanted })
	}
	return leftOut
}
