package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"text/tabwriter"
	"time"

	"bole/common/table"
	"bole/common/testkit/proctest"
)

const nodes = 3

// section is one part of the report. What it writes is aligned at its tabs.
type section struct {
	name string
	run  func(*bench, context.Context, io.Writer) error
}

// sections are in the order in which they run: those that change the rows come last.
func sections() []section {
	return []section{
		{"search", (*bench).search},
		{"overload", (*bench).overload},
		{"heavy", (*bench).heavy},
		{"restart", (*bench).restart},
		{"following", (*bench).following},
		{"rewriting", (*bench).rewriting},
		{"joins", (*bench).joins},
	}
}

// bench is a loaded cluster, and what was measured on the way to it.
type bench struct {
	options
	cluster               *proctest.Cluster
	db                    *table.DB
	database, databasePID string
	// openSearch has the processes of the server that holds the nodes' index, if one does.
	openSearch []*proctest.Process
	// client keeps its connections, which makes asking for a marker cheap.
	client *http.Client
	writer *writer

	records              int
	importTime, loadTime time.Duration
	loaded               memory
	// bare has the seconds of each start on a table of one row.
	bare []float64
	// classes begins with the city class in whole tags.
	classes []*subject
}

func run(ctx context.Context, o options, out io.Writer) error {
	programs, err := proctest.In(o.bin)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "bole-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	dsn, stopDatabase, err := chooseDatabase(o.dsn, folder)
	if err != nil {
		return err
	}
	defer stopDatabase()
	if err := checkEmpty(ctx, dsn); err != nil {
		return err
	}
	b := &bench{options: o, client: markerClient()}
	b.db, err = table.Open(dsn, false)
	if err != nil {
		return err
	}
	defer b.db.Close()
	b.cluster, err = proctest.NewCluster(programs, filepath.Join(folder, "data"), nodes)
	if err != nil {
		return err
	}
	defer b.cluster.Close()
	b.cluster.DSN = dsn
	chosen := slices.DeleteFunc(sections(), func(s section) bool { return !slices.Contains(o.sections, s.name) })
	// Only the joins have data of their own.
	if !slices.Equal(o.sections, []string{"joins"}) {
		if err := b.start(ctx, folder); err != nil {
			return err
		}
		// The rows are garbage now, and are not to be collected during a round.
		debug.FreeOSMemory()
		chosen = slices.Insert(chosen, 0, section{"set-up", (*bench).setUp})
	}
	for _, s := range chosen {
		w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		if err := errors.Join(s.run(b, ctx, w), w.Flush()); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// start imports the profiles, loads the nodes and checks their answers.
func (b *bench) start(ctx context.Context, folder string) error {
	file, rows, err := b.profiles(folder)
	if err != nil {
		return err
	}
	b.records = len(rows)
	if slices.Contains(b.sections, "restart") {
		b.bare, err = b.bareStarts(ctx, folder)
		if err != nil {
			return err
		}
	}
	b.importTime, err = timed("importing", func() error { return b.cluster.Import(ctx, file) })
	if err != nil {
		return err
	}
	b.database, b.databasePID, err = describe(ctx, b.db)
	if err != nil {
		return err
	}
	b.loadTime, err = timed("loading the nodes", func() error { return b.cluster.StartAll(ctx) })
	if err != nil {
		return err
	}
	b.loaded = memoryOf(b.cluster.Nodes)
	progress("checking against a plain scan")
	b.classes, err = prepare(ctx, b.options, b.cluster, rows)
	return err
}

func timed(step string, do func() error) (time.Duration, error) {
	progress(step)
	start := time.Now()
	err := do()
	return time.Since(start), err
}

func progress(step string) {
	fmt.Fprintln(os.Stderr, "bench:", step)
}
