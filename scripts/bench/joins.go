package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bole/common/testkit/proctest"
)

// restSpells is how many times -spell the database is watched at rest.
const restSpells = 6

// joins measures a collection of five tables, on nodes of its own. It ends the nodes of the other sections.
func (b *bench) joins(ctx context.Context, out io.Writer) (err error) {
	b.cluster.Close()
	defer func() {
		for table := range candidateTables() {
			_, dropped := b.db.SQL().ExecContext(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+table)
			err = errors.Join(err, dropped)
		}
	}()
	progress("joins: making the tables")
	if err := b.makeCandidates(ctx); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nJoins: %d candidates with %d skills and %d jobs each\n", b.rows, skillsEach, jobsEach)
	flat, err := b.loadCandidates(ctx, "flat", flatConfig)
	b.cluster.Close()
	if err != nil {
		return err
	}
	joined, err := b.loadCandidates(ctx, "joined", joinedConfig)
	defer b.cluster.Close()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "first load\t%.1f s, which is %.2f times the %.1f s of one table\n", joined.Seconds(), joined.Seconds()/flat.Seconds(), flat.Seconds())
	fmt.Fprintf(out, "memory, loaded\t%s\n", memoryOf(b.cluster.Nodes))
	if b.db.MySQL() != nil {
		if err := b.atRest(ctx, out); err != nil {
			return err
		}
	}

	progress("joins: changing every table")
	w := newJoinWriter(b)
	changes, err := w.beside(ctx, func(context.Context) error { time.Sleep(time.Duration(b.rounds) * b.spell); return nil })
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "commit to searchable\tunder %.0f changes a second\n", changes.rate)
	for _, table := range slices.Sorted(maps.Keys(changes.delays)) {
		fmt.Fprintf(out, "  %s\t%s\n", table, percentiles(changes.delays[table]))
	}
	fmt.Fprintf(out, "  all\t%s\n", percentiles(changes.all()))

	progress("joins: renaming the large company")
	var renaming time.Duration
	rename := w.rename("bench_company", largeCompany)
	changes, err = w.beside(ctx, func(ctx context.Context) (err error) {
		time.Sleep(time.Second)
		renaming, err = w.show(ctx, &rename)
		time.Sleep(time.Second)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "renaming a company of %d\t%.1f s; other changes meanwhile, %.0f a second: %s\n", rename.records, renaming.Seconds(), changes.rate, percentiles(changes.all()))
	return nil
}

// loadCandidates replaces the cluster with a new one, and returns the time until that is ready.
func (b *bench) loadCandidates(ctx context.Context, name, config string) (time.Duration, error) {
	folder := filepath.Join(filepath.Dir(b.cluster.DataDir), name)
	cluster, err := proctest.NewCluster(b.cluster.Programs, folder, nodes)
	if err != nil {
		return 0, err
	}
	cluster.DSN, b.cluster = b.cluster.DSN, cluster
	if err := os.WriteFile(folder+".yaml", []byte(config), 0o600); err != nil {
		return 0, err
	}
	took, err := timed("joins: loading the "+name+" records", func() error { return cluster.StartAll(ctx, "-config", folder+".yaml") })
	if err != nil {
		return 0, err
	}
	var got answer
	if err := proctest.GetJSON(ctx, cluster.URL(0, candidatesPath), &got); err != nil || got.Total != b.rows {
		return 0, errors.Join(err, fmt.Errorf("the %s collection has %d records, and not %d", name, got.Total, b.rows))
	}
	return took, nil
}

// atRest reports what idle nodes cost a MySQL server.
func (b *bench) atRest(ctx context.Context, out io.Writer) error {
	progress("joins: at rest")
	before, err := b.rowsRead(ctx)
	if err != nil {
		return err
	}
	time.Sleep(restSpells * b.spell)
	after, err := b.rowsRead(ctx)
	if err != nil {
		return err
	}
	perMinute := float64(after-before) / (restSpells * b.spell).Minutes()
	fmt.Fprintf(out, "at rest\t%.0f rows read a minute, which is %.4f%% of the tables' rows\n", perMinute, 100*perMinute/float64(b.rows*(1+skillsEach+jobsEach)))
	var connections int
	err = b.db.SQL().QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'").Scan(&connections)
	fmt.Fprintf(out, "binlog connections\t%d, of %d nodes\n", connections, nodes)
	return err
}

func (b *bench) rowsRead(ctx context.Context) (sum int64, _ error) {
	rows, err := b.db.SQL().QueryContext(ctx, "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		var count int64
		if err := rows.Scan(&name, &count); err != nil {
			return 0, err
		}
		sum += count
	}
	return sum, rows.Err()
}
