package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// openSearchSlowdown lengthens the clients' pauses. Each write costs OpenSearch a refresh, and at the full pace a small machine never catches up.
const openSearchSlowdown = 5

// openSearchKinds are the faults of so many OpenSearch nodes, and of the ways to them.
func openSearchKinds(servers int) []kind {
	outage := allowances{searches: everywhere, writes: everywhere}
	apart := allowances{searches: onVictim, writes: onVictim}
	ways := func(f fault) []*link { return f.toOpenSearch[f.node] }
	all := []kind{
		{"OpenSearch killed", outage, killOpenSearch},
		{"OpenSearch frozen", outage, freezeOpenSearch},
		{"OpenSearch cut", apart, sever(cut, ways)},
		{"OpenSearch silent", apart, sever(silent, ways)},
		{"OpenSearch read-only", allowances{writes: everywhere}, blockWrites},
		{"index deleted", outage, deleteIndex("")},
		{"state deleted", outage, deleteIndex(".state")},
	}
	if servers > 1 {
		all = append(all, kind{"OpenSearch node lost", outage, loseServer})
	}
	return all
}

// openSearchURLs returns what a node takes as -opensearch, which is empty with Bole's own engine.
func (s *testbed) openSearchURLs(node int) string {
	var urls []string
	for _, l := range s.toOpenSearch[node] {
		urls = append(urls, "http://"+l.address)
	}
	return strings.Join(urls, ",")
}

func killOpenSearch(ctx context.Context, f fault) error {
	for _, server := range f.openSearch.Nodes {
		server.Kill()
	}
	sleep(ctx, f.length)
	for _, server := range f.openSearch.Nodes {
		if err := server.Launch(); err != nil {
			return err
		}
	}
	return f.awaitRecovery(ctx)
}

// awaitRecovery returns once every OpenSearch node has joined, and has started the shards that it can.
func (s *testbed) awaitRecovery(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	for _, server := range s.openSearch.Nodes {
		if err := server.WaitReady(ctx); err != nil {
			return err
		}
	}
	// A single node has no room for replicas.
	health := "yellow"
	if len(s.openSearch.Nodes) > 1 {
		health = "green"
	}
	return s.openSearch.Call(ctx, http.MethodGet, fmt.Sprintf("/_cluster/health?wait_for_status=%s&timeout=%.0fs", health, hangTimeout.Seconds()), nil, nil)
}

// freezeOpenSearch stops one of its nodes.
func freezeOpenSearch(ctx context.Context, f fault) error {
	server := f.openSearch.Nodes[f.random.IntN(len(f.openSearch.Nodes))]
	err := server.Freeze()
	sleep(ctx, f.length)
	return errors.Join(err, server.Thaw(), f.awaitRecovery(ctx))
}

// blockWrites does to every index what a full disk does.
func blockWrites(ctx context.Context, f fault) error {
	set := func(value any) error {
		return f.openSearch.Call(ctx, http.MethodPut, "/bole-*/_settings?expand_wildcards=all", map[string]any{"index.blocks.read_only_allow_delete": value}, nil)
	}
	err := set(true)
	sleep(ctx, f.length)
	return errors.Join(err, set(nil))
}

// deleteIndex deletes the index that one collection uses, or its companion with the suffix, and waits until the nodes have made it again.
func deleteIndex(suffix string) func(context.Context, fault) error {
	return func(ctx context.Context, f fault) error {
		ctx, cancel := context.WithTimeout(ctx, hangTimeout)
		defer cancel()
		alias := "/bole-" + []string{"users", "candidates"}[f.random.IntN(2)]
		// The nodes are ready a moment before they set the alias.
		if err := f.awaitIndexes(ctx, alias); err != nil {
			return err
		}
		var shown map[string]any
		if err := f.openSearch.Call(ctx, http.MethodGet, alias+"/_alias", nil, &shown); err != nil || len(shown) != 1 {
			return errors.Join(err, fmt.Errorf("%s shows %d indexes", alias, len(shown)))
		}
		index := "/" + slices.Collect(maps.Keys(shown))[0] + suffix
		if err := f.openSearch.Call(ctx, http.MethodDelete, index, nil, nil); err != nil {
			return err
		}
		if err := f.awaitIndexes(ctx, index, alias); err != nil {
			return err
		}
		sleep(ctx, f.length)
		return nil
	}
}

// awaitIndexes returns once OpenSearch has an index or an alias at each path.
func (s *testbed) awaitIndexes(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		for s.openSearch.Call(ctx, http.MethodHead, path, nil, nil) != nil {
			if sleep(ctx, 50*time.Millisecond); ctx.Err() != nil {
				return fmt.Errorf("no node has made %s: %w", path, ctx.Err())
			}
		}
	}
	return nil
}

// loseServer kills the last OpenSearch node, which is not the cluster manager, and removes its data.
// Once the others have taken over, nothing may fail for as long as it is away.
func loseServer(ctx context.Context, f fault) error {
	left := len(f.openSearch.Nodes) - 1
	lost := f.openSearch.Nodes[left]
	if err := f.awaitRecovery(ctx); err != nil {
		return err
	}
	lost.Kill()
	health := fmt.Sprintf("/_cluster/health?wait_for_nodes=%d&wait_for_status=yellow&timeout=%.0fs", left, hangTimeout.Seconds())
	if err := errors.Join(os.RemoveAll(lost.DataDir), f.openSearch.Call(ctx, http.MethodGet, health, nil, nil)); err != nil {
		return err
	}
	if err := f.calm(ctx, 2*lagBound+f.length); err != nil {
		return err
	}
	return errors.Join(lost.Launch(), f.awaitRecovery(ctx))
}
