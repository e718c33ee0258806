package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"bole/common/proctest"
)

const nodes = 3

// subject is a load and what was measured of it.
type subject struct {
	name string
	load load
	// matches is the median total of the checked queries.
	matches int
	rounds  []round
}

func run(ctx context.Context, o options) error {
	programs, err := proctest.In(o.bin)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "bole-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	cluster, err := proctest.NewCluster(programs, filepath.Join(folder, "data"), nodes)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if cluster.DSN = o.dsn; o.dsn != "" {
		if err := checkEmpty(ctx, o.dsn); err != nil {
			return err
		}
	}

	r := report{options: o}
	file := o.file
	if file == "" {
		file = filepath.Join(folder, "profiles.csv")
		if err := writeCorpus(file, o.seed, o.rows); err != nil {
			return err
		}
	}
	rows, err := readRows(file)
	if err != nil {
		return err
	}
	r.records = len(rows)
	if r.importTime, err = timed("importing", func() error { return cluster.Import(ctx, file) }); err != nil {
		return err
	}
	if r.loadTime, err = timed("loading the nodes", func() error { return cluster.StartAll(ctx) }); err != nil {
		return err
	}
	r.loaded = memoryOf(cluster.Nodes)

	progress("checking against a plain scan")
	if r.classes, err = prepare(ctx, o, cluster, rows); err != nil {
		return err
	}
	// The rows are garbage now, and are not to be collected during a round.
	debug.FreeOSMemory()

	port, err := proctest.Reserve(1)
	if err != nil {
		return err
	}
	defer port.Release()
	constant, err := startConstant(ctx, port.Addresses[0])
	if err != nil {
		return err
	}
	defer constant.Kill()
	r.gin = &subject{name: "gin, constant 4 KB", load: load{addresses: port.Addresses, requests: r.classes[0].load.requests}}

	if err := measure(ctx, o, append([]*subject{r.gin}, r.classes...)); err != nil {
		return err
	}
	r.served = memoryOf(cluster.Nodes)
	return r.print(os.Stdout)
}

// prepare draws each class's queries and checks the cluster's answers to some.
func prepare(ctx context.Context, o options, cluster *proctest.Cluster, rows []row) ([]*subject, error) {
	if err := checkCount(ctx, cluster, len(rows)); err != nil {
		return nil, err
	}
	var subjects []*subject
	for _, c := range classes() {
		queries, err := c.queries(rows, o.seed, o.queries)
		if err != nil {
			return nil, err
		}
		matches, err := checkClass(ctx, cluster, c, queries, rows)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		paths := make([]string, len(queries))
		for i, q := range queries {
			paths[i] = c.path(q)
		}
		subjects = append(subjects, &subject{name: c.name, load: newLoad(cluster.HTTP, paths), matches: matches})
	}
	return subjects, nil
}

// measure lets the subjects take turns, so that a slow spell of the machine falls on all.
func measure(ctx context.Context, o options, subjects []*subject) error {
	for number := 0; number <= o.rounds; number++ {
		if number == 0 {
			progress("warming up")
		} else {
			progress(fmt.Sprintf("round %d of %d", number, o.rounds))
		}
		for _, s := range subjects {
			result, err := s.load.run(ctx, o.connections)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			if number > 0 {
				s.rounds = append(s.rounds, result)
			}
		}
	}
	return nil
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
