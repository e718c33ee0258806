package index

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"bole/common/schema"
	"bole/common/timeslice"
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

// hasStandby reports whether a generation is loaded into OpenSearch, and each shard has a node that could take it over.
func (v *view) hasStandby(generation string) bool {
	x := v.remote[remoteName{generation, len(v.peers)}]
	return x != nil && v.state.Layout.Replicas > 1 && x.Loaded()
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
