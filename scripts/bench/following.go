package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bole/common/schema"
)

// copyTable is a copy of the profiles that no node follows.
const copyTable = "bench_unfollowed"

// setting is what happens beside the searches, and what was measured of it.
type setting struct {
	name string
	// writer is nil for no writes.
	writer *writer
	// marked times markers among the writes. quiet leaves the searches out.
	marked, quiet bool
	periods       []period
}

// period is one setting's turn in a round. CPU is in cores.
type period struct {
	searchRate, writeRate                           float64
	writerCPU, databaseCPU, nodesCPU, openSearchCPU float64
	delays                                          []time.Duration
}

func (b *bench) following(ctx context.Context, out io.Writer) (err error) {
	progress("following: copying the table")
	copied := schema.Users()
	copied.Table = copyTable
	if err := b.db.Create(ctx, copied); err != nil {
		return err
	}
	defer func() {
		_, dropped := b.db.SQL().ExecContext(context.WithoutCancel(ctx), "DROP TABLE "+copyTable)
		err = errors.Join(err, dropped)
	}()
	if _, err := b.db.SQL().ExecContext(ctx, "INSERT INTO "+copyTable+" SELECT * FROM "+b.db.Quote(usersTable)); err != nil {
		return err
	}
	idle, unfollowed, followed := &setting{name: "none"}, &setting{name: "to an unfollowed copy"}, &setting{name: "to the table", marked: true}
	unfollowed.writer, err = newWriter(ctx, b.db, copyTable, b.seed)
	if err != nil {
		return err
	}
	followed.writer, err = b.tableWriter(ctx)
	if err != nil {
		return err
	}
	settings := []*setting{idle, unfollowed, followed}
	if err := b.measureSettings(ctx, settings); err != nil {
		return err
	}

	fmt.Fprintf(out, "\nFollowing: %s on %d connections; transactions of %d rows (%d updates, 1 insert, 1 delete); median of %d rounds of %s\n",
		b.classes[0].name, b.connections, transactionRows, transactionRows-2, b.rounds, b.spell)
	fmt.Fprintln(out, "writes\trows/s\tqueries/s\tshare of idle\tleast–most\twriter CPU\tdatabase CPU\tnodes CPU")
	for _, s := range settings {
		s.print(out, idle)
	}
	fmt.Fprintln(out, "commit to searchable:", percentiles(followed.delays()))
	return nil
}

// measureSettings warms up under the last setting, and then gives each a period in every round.
func (b *bench) measureSettings(ctx context.Context, settings []*setting) error {
	progress("following: warming up")
	if _, err := b.measurePeriod(ctx, settings[len(settings)-1]); err != nil {
		return err
	}
	for number := range b.rounds {
		progress(fmt.Sprintf("following: round %d of %d", number+1, b.rounds))
		// The order rotates, so that no setting always inherits another's unfinished work.
		for i := range settings {
			s := settings[(number+i)%len(settings)]
			result, err := b.measurePeriod(ctx, s)
			if err != nil {
				return fmt.Errorf("writes %s: %w", s.name, err)
			}
			if s.marked && len(result.delays) == 0 {
				return errors.New("no marker was written; give a longer -spell")
			}
			s.periods = append(s.periods, result)
		}
	}
	return nil
}

func (s *setting) delays() (all []time.Duration) {
	for _, result := range s.periods {
		all = append(all, result.delays...)
	}
	return all
}

// measurePeriod searches or waits for at least -spell, with the setting's writer beside it.
func (b *bench) measurePeriod(ctx context.Context, s *setting) (result period, err error) {
	if err := b.catchUp(ctx); err != nil {
		return result, err
	}
	group, ctx := errgroup.WithContext(ctx)
	stop := make(chan struct{})
	if s.writer != nil {
		var mu sync.Mutex
		var marked func(marker)
		if s.marked {
			// Each marker has its own goroutine, so that a stall counts for every marker written during it.
			marked = func(m marker) {
				group.Go(func() error {
					delay, err := b.await(ctx, m)
					mu.Lock()
					defer mu.Unlock()
					result.delays = append(result.delays, delay)
					return err
				})
			}
		}
		group.Go(func() error {
			w, err := s.writer.run(ctx, stop, marked)
			result.writeRate, result.writerCPU = float64(w.rows)/w.elapsed.Seconds(), w.cpu.Seconds()/w.elapsed.Seconds()
			return err
		})
	}
	group.Go(func() error {
		defer close(stop)
		city, searches := b.classes[0].load, 0
		start, database, serving := time.Now(), cpuTime(b.databasePID), cpuOf(b.cluster.Nodes)
		backend := cpuOf(b.openSearch)
		if s.quiet {
			select {
			case <-time.After(b.spell):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for time.Since(start) < b.spell {
			if _, err := city.run(ctx, b.connections); err != nil {
				return err
			}
			searches += len(city.requests)
		}
		seconds := time.Since(start).Seconds()
		result.searchRate = float64(searches) / seconds
		result.databaseCPU = (cpuTime(b.databasePID) - database).Seconds() / seconds
		result.nodesCPU = (cpuOf(b.cluster.Nodes) - serving).Seconds() / seconds
		result.openSearchCPU = (cpuOf(b.openSearch) - backend).Seconds() / seconds
		return nil
	})
	err = group.Wait()
	return result, err
}

// print takes the share within each round, so that both rates were measured under the same machine load.
func (s *setting) print(out io.Writer, idle *setting) {
	var writes, rates, shares, writer, database, serving []float64
	for i, result := range s.periods {
		writes, rates = append(writes, result.writeRate), append(rates, result.searchRate)
		shares = append(shares, 100*result.searchRate/idle.periods[i].searchRate)
		writer, database, serving = append(writer, result.writerCPU), append(database, result.databaseCPU), append(serving, result.nodesCPU)
	}
	cores := func(values []float64) string {
		if slices.Max(values) == 0 {
			return "-"
		}
		return fmt.Sprintf("%.2f cores", median(values))
	}
	fmt.Fprintf(out, "%s\t%.0f\t%.0f\t%.0f%%\t%.0f–%.0f%%\t%s\t%s\t%s\n", s.name, median(writes), median(rates),
		median(shares), slices.Min(shares), slices.Max(shares), cores(writer), cores(database), cores(serving))
}
