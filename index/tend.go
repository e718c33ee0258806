package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/golang/glog"

	"bole/index/internal/cluster"
	"bole/index/opensearch"
)

// The indexes are tended every quietTend, and within tendInterval of the end of a build.
const tendInterval, quietTend = 250 * time.Millisecond, 3 * time.Second

// tendIndexes points each collection's alias at the index that searches use, and deletes those that no node holds.
func (n *Node) tendIndexes(ctx context.Context) {
	t := tender{Node: n, collections: map[string]bool{}, keeper: n.options.OpenSearch.Keeper(n.database)}
	var last []string
	for logged, tended := "", (time.Time{}); ctx.Err() == nil; {
		if v := n.view.Load(); !slices.Equal(last, v.built) || time.Since(tended) > quietTend {
			last, tended = v.built, time.Now()
			if err := t.tend(ctx, v); err != nil && ctx.Err() == nil && !opensearch.Unreachable(err) && err.Error() != logged {
				logged = err.Error()
				glog.Warningf("cannot keep the indexes in OpenSearch in order: %v", err)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(tendInterval):
		}
	}
}

type tender struct {
	*Node
	// collections has all that the node has served.
	collections map[string]bool
	keeper      *opensearch.Keeper
}

func (t *tender) tend(ctx context.Context, v *view) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = t.noteServer(ctx, false)
	for name := range t.collections {
		t.collections[name] = true
	}
	for i, served := range v.collections {
		// Until the config's index is built, an earlier one may be all that a node with another config has.
		built := slices.Contains(v.built, v.wanted[i])
		t.collections[served.Configured.Name] = built
		if x := v.remote[remoteName{v.serving[i], len(v.peers)}]; x != nil && built {
			err = errors.Join(err, x.Show(ctx))
		}
	}
	held, known := t.heldAnywhere()
	for name, settled := range t.collections {
		err = errors.Join(err, t.keeper.Tend(ctx, name, func(generation string, shards int) bool {
			inLayout := slices.ContainsFunc(v.state.Layouts(), func(l cluster.Layout) bool { return len(l.Peers) == shards })
			return !settled || !known || inLayout && slices.Contains(held, generation)
		}))
	}
	return err
}

// heldAnywhere returns the generations that any node holds, and whether every node has said so lately or has been forgotten.
func (n *Node) heldAnywhere() (held []string, known bool) {
	a := &n.reconciler
	a.mu.Lock()
	defer a.mu.Unlock()
	held, known = slices.Collect(maps.Keys(a.held)), !a.state.Remembered && a.heardAll(n.options.Number)
	for _, h := range a.heard {
		if time.Since(h.at) < forgetAfter {
			held = append(held, h.Held...)
		}
	}
	return held, known
}
