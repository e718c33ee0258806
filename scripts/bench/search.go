package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"bole/common/testkit/proctest"
)

// subject is a load and what was measured of it.
type subject struct {
	name string
	load load
	// matches is the median total of the checked queries.
	matches int
	rounds  []round
}

func (b *bench) search(ctx context.Context, out io.Writer) error {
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
	gin := &subject{name: "gin, constant 4 KB", load: load{addresses: port.Addresses, requests: b.classes[0].load.requests}}
	if err := measure(ctx, b.options, append([]*subject{gin}, b.classes...)); err != nil {
		return err
	}

	fmt.Fprintf(out, "\nSearch: %d connections, %d queries a class, median of %d rounds\n", b.connections, b.queries, b.rounds)
	fmt.Fprintln(out, "class\tqueries/s\tleast–most\tratio to gin\tp50 ms\tp99 ms\treply bytes\tmatches")
	gin.print(out, gin, "-")
	for _, s := range b.classes {
		s.print(out, gin, strconv.Itoa(s.matches))
	}
	fmt.Fprintf(out, "memory, after the searches: %s\n", memoryOf(b.cluster.Nodes))
	return nil
}

// prepare draws each class's queries and checks the cluster's answers to some.
func prepare(ctx context.Context, o options, cluster *proctest.Cluster, rows []row) ([]*subject, error) {
	if err := checkCount(ctx, cluster, len(rows)); err != nil {
		return nil, err
	}
	var subjects []*subject
	wanted := classes()
	if !slices.Contains(o.sections, "search") {
		wanted = wanted[:1]
	}
	for _, c := range wanted {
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

// measure lets the subjects take turns, so that a slow period of the machine affects all alike.
func measure(ctx context.Context, o options, subjects []*subject) error {
	for number := 0; number <= o.rounds; number++ {
		if number == 0 {
			progress("search: warming up")
		} else {
			progress(fmt.Sprintf("search: round %d of %d", number, o.rounds))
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
