package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bole/common/testkit/proctest"
)

// writingBeforeKill is long enough for the nodes to have both saved and unsaved changes.
const writingBeforeKill = 3 * time.Second

// ending stops every node of a cluster.
type ending func(context.Context, *proctest.Cluster) error

func terminate(ctx context.Context, cluster *proctest.Cluster) error {
	for _, p := range cluster.Nodes {
		if err := p.Stop(ctx); err != nil {
			return err
		}
	}
	return nil
}

func kill(_ context.Context, cluster *proctest.Cluster) error {
	for _, p := range cluster.Nodes {
		p.Kill()
	}
	return nil
}

// restarts ends and starts running nodes once a round, and returns the seconds that each start took.
func (b *bench) restarts(ctx context.Context, name string, cluster *proctest.Cluster, end ending) ([]float64, error) {
	var seconds []float64
	for range b.rounds {
		if err := end(ctx, cluster); err != nil {
			return nil, err
		}
		took, err := timed("restart: "+name, func() error { return cluster.StartAll(ctx) })
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, took.Seconds())
	}
	return seconds, nil
}

// bareStarts times starts on a table of one row. It needs an empty table, and leaves one.
func (b *bench) bareStarts(ctx context.Context, folder string) ([]float64, error) {
	cluster, err := proctest.NewCluster(b.cluster.Programs, filepath.Join(folder, "bare"), nodes)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	// SQLite gets a file of its own, or the nodes' triggers would slow the import.
	if b.db.MySQL() != nil {
		cluster.DSN = b.cluster.DSN
	}
	file := filepath.Join(folder, "bare.csv")
	if err := os.WriteFile(file, []byte("1,Java,男,本科,北京\n"), 0o600); err != nil {
		return nil, err
	}
	if err := cluster.Import(ctx, file); err != nil {
		return nil, err
	}
	if err := cluster.StartAll(ctx); err != nil {
		return nil, err
	}
	seconds, err := b.restarts(ctx, "one row", cluster, terminate)
	if err == nil && cluster.DSN != "" {
		_, err = b.db.SQL().ExecContext(ctx, "DELETE FROM "+b.db.Quote(usersTable)+" WHERE uid = 1")
	}
	return seconds, err
}

func (b *bench) restart(ctx context.Context, out io.Writer) error {
	w, err := b.tableWriter(ctx)
	if err != nil {
		return err
	}
	killAmidWrites := func(ctx context.Context, cluster *proctest.Cluster) error {
		stop := make(chan struct{})
		defer time.AfterFunc(writingBeforeKill, func() { close(stop) }).Stop()
		if _, err := w.run(ctx, stop, nil); err != nil {
			return err
		}
		return kill(ctx, cluster)
	}

	fmt.Fprintf(out, "\nRestart: from starting all nodes until each answers /readyz; median of %d, but one first load\n", b.rounds)
	fmt.Fprintln(out, "start\tseconds\tleast–most\tless one row's\tshare of first load")
	bare := median(b.bare)
	fmt.Fprintf(out, "one row\t%.2f\t%.2f–%.2f\t-\t-\n", bare, slices.Min(b.bare), slices.Max(b.bare))
	line := func(name string, seconds []float64) {
		net, first, share := median(seconds)-bare, b.loadTime.Seconds()-bare, "lost in the noise"
		if net > 0 && first > 0 {
			share = fmt.Sprintf("%.1f%%", 100*net/first)
		}
		fmt.Fprintf(out, "%s\t%.2f\t%.2f–%.2f\t%.2f\t%s\n", name, median(seconds), slices.Min(seconds), slices.Max(seconds), net, share)
	}
	line("first load", []float64{b.loadTime.Seconds()})
	for _, each := range []struct {
		name string
		end  ending
	}{{"after SIGTERM", terminate}, {"after SIGKILL", kill}, {"after SIGKILL amid writes", killAmidWrites}} {
		seconds, err := b.restarts(ctx, each.name, b.cluster, each.end)
		if err != nil {
			return err
		}
		if err := checkCount(ctx, b.cluster, b.records); err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
		line(each.name, seconds)
	}
	return nil
}

// tableWriter returns the one writer of the followed table, which knows the keys that it has used.
func (b *bench) tableWriter(ctx context.Context) (w *writer, err error) {
	if b.writer == nil {
		b.writer, err = newWriter(ctx, b.db, usersTable, b.seed)
	}
	return b.writer, err
}
