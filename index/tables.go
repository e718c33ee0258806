package index

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/common/schema"
	"bole/common/table"
	"bole/index/internal/cluster"
	"bole/index/internal/shard"
	"bole/index/internal/shardapi"
)

// servable returns the collections that have a table. Only a built-in one may lack it.
// A mistaken -dsn must not cost the saved index, so this comes before that is opened.
func (n *Node) servable(ctx context.Context, layout cluster.Layout) (served []*schema.Collection, _ error) {
	var leftOut []error
	for _, collection := range n.options.Config.Collections {
		_, err := n.options.DB.Table(ctx, collection)
		saved := func(name shardapi.Name) bool { return shard.Saved(n.replicaDir(collection, name)) }
		switch {
		case err == nil, table.Unreachable(err) && slices.ContainsFunc(n.names(collection, layout), saved):
			served = append(served, collection)
		case collection.BuiltIn:
			leftOut = append(leftOut, err)
		default:
			return nil, err
		}
	}
	if served == nil {
		// A table that is there but unfit says more than one that is absent.
		return nil, leftOut[max(0, slices.IndexFunc(leftOut, func(err error) bool { return !absent(err) }))]
	}
	return served, nil
}

// absent reports whether err says that nothing has the table's name.
func absent(err error) bool {
	_, broken := errors.AsType[*table.BrokenViewError](err)
	return errors.Is(err, table.ErrNoTable) && !broken
}

// tableWatch is how often a node looks for the table of a built-in collection.
const tableWatch = time.Second

// awaitTable returns once the collection is served.
func (n *Node) awaitTable(ctx context.Context, collection *schema.Collection) {
	for logged := ""; !slices.Contains(n.Collections(), collection); {
		_, err := n.options.DB.Table(ctx, collection)
		if err == nil {
			err = n.reconcile(func(a *reconciler) {
				a.served = slices.DeleteFunc(slices.Clone(n.options.Config.Collections), func(other *schema.Collection) bool {
					return other != collection && !slices.Contains(a.served, other)
				})
			})
		}
		if err != nil && !absent(err) && !table.Unreachable(err) && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			glog.Warningf("the built-in collection %s is left out: %v", collection.Name, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(tableWatch):
		}
	}
}
