package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"bole/common/testkit/proctest"
)

// bole is three nodes with their default settings, over SQLite unless a DSN is given.
type bole struct {
	at         deployment
	cluster    *proctest.Cluster
	collection string
	// flags go to every node. pprof has the address of each node's profiles, or is nil.
	flags, pprof []string
	// pprofFolder takes the profiles.
	pprofFolder string
}

// newBole starts nothing. The caller must Close the cluster.
func newBole(b build, folder string, warmUp time.Duration) (*bole, error) {
	programs, err := proctest.In(b.bin)
	if err != nil {
		return nil, err
	}
	e := &bole{collection: "users", at: deployment{name: b.name, folder: folder, warmUp: warmUp}}
	e.cluster, err = proctest.NewCluster(programs, e.at.data(), nodes)
	return e, err
}

// configure applies the options, with a free address for each node.
func (b *bole) configure(o options, addresses []string) {
	b.flags = strings.Fields(o.nodeFlags)
	if o.pprof != "" {
		b.pprof, b.pprofFolder = addresses, o.pprof
	}
}

func (b *bole) deployment() *deployment { return &b.at }
func (b *bole) close()                  { b.cluster.Close() }

func (b *bole) prepare(ctx context.Context, _ []row) error {
	p, err := proctest.Start(b.cluster.Programs.Bole, "version")
	if err != nil {
		return err
	}
	err = p.Wait(ctx)
	b.at.version = strings.TrimPrefix(strings.SplitN(p.Stdout(), "\n", 2)[0], "bole ")
	return err
}

func (b *bole) fill(ctx context.Context) error { return b.importAndStart(ctx, b.at.profiles) }

func (b *bole) importAndStart(ctx context.Context, args ...string) error {
	took, err := timed(b.at.name+": importing", func() error { return b.cluster.Import(ctx, args...) })
	if err != nil {
		return err
	}
	progress(b.at.name + ": imported in " + took.Round(100*time.Millisecond).String())
	return b.start(ctx)
}

// settle waits for the first save, which takes memory while it runs.
func (b *bole) settle(ctx context.Context) error {
	return b.at.processes[0].Until(ctx, func() bool {
		saved, _ := filepath.Glob(filepath.Join(b.at.data(), "index*", b.collection, "shard*", "manifest"))
		return len(saved) == nodes
	})
}

func (b *bole) start(ctx context.Context) error {
	b.at.processes = b.cluster.Nodes
	for node := range nodes {
		flags := b.flags
		if b.pprof != nil {
			flags = append([]string{"-pprof", b.pprof[node]}, flags...)
		}
		if err := b.cluster.Start(node, flags...); err != nil {
			return err
		}
	}
	for node := range nodes {
		if err := b.cluster.WaitReady(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (b *bole) load(c class, queries []query) load {
	paths := make([]string, len(queries))
	for i, q := range queries {
		paths[i] = c.path(q)
	}
	return newLoad(b.cluster.HTTP, paths)
}

func (*bole) read(_ class, reply []byte) (replySummary, error) {
	var got struct {
		answer
		Facets struct {
			City []struct {
				Value string
				Count int
			}
		}
	}
	err := json.Unmarshal(reply, &got)
	v := replySummary{total: got.Total, records: len(got.Hits), cities: map[string]int{}}
	for _, city := range got.Facets.City {
		v.cities[city.Value] = city.Count
	}
	return v, err
}
