package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/golang/glog"
	"github.com/google/renameio/v2"

	"bole/common/schema"
	"bole/common/timeslice"
	"bole/index/internal/cluster"
	"bole/index/opensearch"
)

// place returns a resolved collection with the engine that its config and the flags give it.
func (n Network) place(resolved *schema.Collection, placement schema.Placement) (*schema.Collection, error) {
	placed := *resolved
	placed.Placement, placed.OpenSearch = placement, nil
	switch {
	case placement.Engine == schema.OpenSearchEngine && n.OpenSearch == nil:
		return nil, fmt.Errorf("the engine of %s is opensearch; give its URL by -opensearch or BOLE_OPENSEARCH", placed.Name)
	case placement.Engine != schema.OwnEngine && n.OpenSearch != nil:
		placed.OpenSearch = &schema.OpenSearchIndex{Format: opensearch.Format, Shards: placement.Shards}
	}
	return &placed, nil
}

func (g generation) isRemote() bool { return g.collection.OpenSearch != nil }

func (g generation) definition(shards int, database *opensearch.Database) opensearch.Definition {
	return opensearch.Definition{Collection: g.collection, Generation: g.id, Shards: shards, Database: database}
}

// reached is what a node remembers of OpenSearch and of the database that it copies there.
type reached struct {
	URLs     string   `json:"urls"`
	Database string   `json:"database"`
	Servers  []string `json:"servers"`
}

func (n *Node) reachedPath() string { return filepath.Join(n.options.Dir, "opensearch.json") }

// checkOpenSearch lets a node start while an OpenSearch is down that it has reached before. Any other may be a mistake.
func (n *Node) checkOpenSearch(ctx context.Context) error {
	client := n.options.OpenSearch
	if client == nil {
		return nil
	}
	var before reached
	text, _ := os.ReadFile(n.reachedPath())
	_ = json.Unmarshal(text, &before)
	if err := client.Check(ctx); err != nil && (before.URLs != client.String() || !opensearch.Unreachable(err)) {
		return err
	}
	n.database = &opensearch.Database{Address: n.options.DB.Identity()}
	for i := 0; i < len(before.Servers) && before.Database == n.database.Address; i++ {
		n.database.Saw(before.Servers[i])
	}
	return n.noteServer(ctx, before.URLs != client.String())
}

// noteServer remembers the one that answers at the database's address. That the database fails is for others to report.
func (n *Node) noteServer(ctx context.Context, changed bool) error {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if server, err := n.options.DB.Server(ctx); err == nil && n.database.Saw(server) || changed {
		text, _ := json.Marshal(reached{n.options.OpenSearch.String(), n.database.Address, n.database.Servers()})
		return renameio.WriteFile(n.reachedPath(), text, 0o600)
	}
	return nil
}

// claim fails if an index of another database or table has the name of a wanted one. While OpenSearch is down, each index is checked when it is read.
func (n *Node) claim(ctx context.Context, wanted []generation, known []string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, g := range wanted {
		if !g.isRemote() {
			continue
		}
		if err := n.options.OpenSearch.Claim(ctx, g.definition(0, n.database), known); err != nil && !opensearch.Unreachable(err) {
			return err
		}
	}
	return nil
}

// remoteName is that of an index in OpenSearch. Each number of shards has its own.
type remoteName struct {
	generation string
	shards     int
}

// openIndex gives a view the handle on a generation's index in a layout of so many shards.
func (n *Node) openIndex(g generation, shards int, v *view) {
	a, name := &n.reconciler, remoteName{g.id, shards}
	if a.remote[name] == nil {
		a.remote[name] = n.options.OpenSearch.Open(g.definition(shards, n.database))
	}
	x := a.remote[name]
	x.Want(true)
	if a.running != nil {
		x.Watch(a.running)
	}
	v.remote[name] = x
}

// closeUnusedIndexes closes the handles that neither a view nor a copy needs.
func (a *reconciler) closeUnusedIndexes(v *view) {
	used := map[remoteName]bool{}
	for name := range a.copies {
		used[remoteName{name.Generation, name.Of}] = true
	}
	for name, x := range a.remote {
		if v.remote[name] != nil {
			continue
		}
		x.Want(false)
		if !used[name] {
			delete(a.remote, name)
			x.Close()
		}
	}
}

// remoteShard is a node's share in an index in OpenSearch.
type remoteShard struct {
	*opensearch.Share
	scheduler *timeslice.Scheduler
}

func (s remoteShard) Scheduler() *timeslice.Scheduler { return s.scheduler }

// Age is 0, since all nodes of a shard see the one index.
func (remoteShard) Age() time.Duration { return 0 }

// Pinned is false, since a stream reads OpenSearch alone.
func (remoteShard) Pinned() bool { return false }
func (remoteShard) Close() error { return nil }

const (
	// The indexes are tended every tendInterval while something is to be done, and otherwise every quietTend.
	tendInterval, quietTend = 250 * time.Millisecond, 5 * time.Second
	// An index outlasts its last use by keptFor, in which every node hears of that and closes its copies.
	keptFor = 2 * unusedFor
)

// tendIndexes points each collection's alias at the index that searches use, and deletes those that no node holds.
func (n *Node) tendIndexes(ctx context.Context) {
	t := tender{Node: n, collections: map[string]bool{}, unusedSince: map[remoteName]time.Time{}}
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
	unusedSince map[remoteName]time.Time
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
		err = errors.Join(err, t.options.OpenSearch.Tend(ctx, name, t.database, func(generation string, shards int) bool {
			name := remoteName{generation, shards}
			if !settled || !known || slices.Contains(held, generation) && slices.ContainsFunc(v.state.Layouts(), func(l cluster.Layout) bool { return len(l.Peers) == shards }) {
				delete(t.unusedSince, name)
				return true
			}
			t.unusedSince[name] = cmp.Or(t.unusedSince[name], time.Now())
			return time.Since(t.unusedSince[name]) < keptFor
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
