package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"

	"bole/common/table"
	"bole/common/testkit/proctest"
)

// follow measures how soon Bole on OpenSearch shows the commits of a steady writer, and what that costs.
func (r *race) follow(ctx context.Context, out io.Writer) error {
	e, own := r.entrantOf(r.onOpenSearch), r.onOpenSearch
	for _, other := range r.entrants {
		if other != e {
			stop(ctx, other)
		}
	}
	b := &bench{
		options: r.options, cluster: own.nodes.cluster, db: own.db, databasePID: own.databasePID, client: markerClient(),
		openSearch: []*proctest.Process{own.server.Process},
		// A period ends only between passes over the load, so that is kept short.
		classes: []*subject{{name: r.drawn[0].name, load: own.load(r.drawn[0].class, r.drawn[0].practice[:1000])}},
	}
	w, err := b.tableWriter(ctx)
	if err != nil {
		return err
	}
	settings := []*setting{
		{name: "alone", writer: w, quiet: true},
		{name: "with markers", writer: w, quiet: true, marked: true},
		{name: "with markers and searches", writer: w, marked: true},
	}
	shards, err := b.shards(ctx)
	if err != nil {
		return err
	}
	measure := func() error {
		return own.nodes.profileDuring(ctx, followingClass, func() error {
			// The searches come last, so that the rest is reported even if they time out.
			if err := b.measureSettings(ctx, settings[:2]); err != nil {
				return err
			}
			return b.measureSettings(ctx, settings[2:])
		})
	}
	if r.keep == "" {
		err = measure()
	} else {
		err = r.keepingRows(ctx, e, b, measure)
	}
	t := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(t, "\n%s follows %s, by %s; transactions of %d rows; %d rounds of %s\n", own.at.name, own.database, shards[0].Following, transactionRows, r.rounds, r.spell)
	reportFollowing(t, slices.DeleteFunc(settings, func(s *setting) bool { return len(s.periods) < r.rounds }))
	return errors.Join(err, t.Flush())
}

// keepingRows puts the rows back after write, even if that fails. A race that is interrupted leaves no load to reuse.
func (r *race) keepingRows(ctx context.Context, e *entrant, b *bench, write func() error) error {
	if err := os.Remove(e.deployment().loadFile()); err != nil {
		return err
	}
	var failed error
	if err := undoing(ctx, b.db, func() { failed = write() }); err != nil {
		return errors.Join(failed, err)
	}
	return errors.Join(failed, e.keepLoad(r.source), b.catchUp(ctx))
}

// undoing runs write, and then takes back the rows that it inserted, deleted or gave other tags.
func undoing(ctx context.Context, db *table.DB, write func()) (err error) {
	// A temporary table belongs to one connection, and stays out of a row binlog.
	conn, err := db.SQL().Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	run := func(statements ...string) error {
		for _, text := range statements {
			if _, err := conn.ExecContext(ctx, text); err != nil {
				return err
			}
		}
		return nil
	}
	users := db.Quote(usersTable)
	if err := run("CREATE TEMPORARY TABLE bench_saved AS SELECT * FROM "+users, "CREATE INDEX bench_saved_uid ON bench_saved (uid)"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, run("DROP TABLE bench_saved")) }()
	write()
	progress("following: putting the rows back")
	return run(
		"DELETE FROM "+users+" WHERE NOT EXISTS (SELECT 1 FROM bench_saved s WHERE s.uid = "+users+".uid AND HEX(s.keywords) = HEX("+users+".keywords))",
		"INSERT INTO "+users+" SELECT * FROM bench_saved WHERE uid NOT IN (SELECT uid FROM "+users+")")
}
