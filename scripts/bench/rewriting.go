package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"bole/common/testkit/proctest"
)

const (
	passes = 10
	// passRows is the size of a pass's transactions.
	passRows = 500
	// saveWait is longer than the nodes' pause between saves.
	saveWait = 3 * time.Second
)

// rewriting moves every row's tags to another row in each pass, so that the
// index has as much to hold after the last pass as before the first.
func (b *bench) rewriting(ctx context.Context, out io.Writer) error {
	c, err := readContents(ctx, b.db, usersTable)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nRewriting: every row's tags, in transactions of %d rows\n", passRows)
	fmt.Fprintln(out, "pass\trows changed\twritten in\tapplied in\tprivate memory\tindex on disk\tchange table")
	for pass := 0; pass <= passes; pass++ {
		var changed int64
		start := time.Now()
		if pass > 0 {
			progress(fmt.Sprintf("rewriting: pass %d of %d", pass, passes))
			c.tags = append(c.tags[1:], c.tags[0])
			for from := 0; from < len(c.keys); from += passRows {
				to := min(from+passRows, len(c.keys))
				rows, _, err := commit(ctx, b.db.SQL(), setTags(b.db.Quote(usersTable), c.keys[from:to], c.tags[from:to]))
				if err != nil {
					return err
				}
				changed += rows
			}
		}
		writing := time.Since(start)
		if err := b.catchUp(ctx); err != nil {
			return err
		}
		applying := time.Since(start)
		time.Sleep(saveWait)
		disk, err := indexBytes(b.cluster.DataDir)
		if err != nil {
			return err
		}
		changes, err := b.changeTableSize(ctx)
		if err != nil {
			return err
		}
		private := memoryOf(b.cluster.Nodes).private * 1024 / 1e6
		progress(fmt.Sprintf("rewriting: %d MB private, %.1f MB on disk", private, float64(disk)/1e6))
		fmt.Fprintf(out, "%d\t%d\t%.1f s\t%.1f s\t%d MB\t%.1f MB\t%s\n", pass, changed, writing.Seconds(), applying.Seconds(),
			private, float64(disk)/1e6, changes)
	}
	return b.verify(ctx, out)
}

func (b *bench) verify(ctx context.Context, out io.Writer) error {
	p, err := proctest.Start(b.cluster.Programs.Bole, "verify", "-dsn", b.cluster.DSN, "-peers", strings.Join(b.cluster.Peers, ","))
	if err != nil {
		return err
	}
	err = p.Wait(ctx)
	fmt.Fprint(out, "bole verify: ", p.Stdout())
	return err
}

func (b *bench) changeTableSize(ctx context.Context) (string, error) {
	if b.db.MySQL() != nil {
		return "-", nil
	}
	var rows, bytes int64
	err := b.db.SQL().QueryRowContext(ctx, "SELECT (SELECT COUNT(*) FROM bole_"+usersTable+"_changes), page_count * page_size "+
		"FROM pragma_page_count, pragma_page_size").Scan(&rows, &bytes)
	return fmt.Sprintf("%d rows, in a database of %.1f MB", rows, float64(bytes)/1e6), err
}

func indexBytes(dataDir string) (sum int64, _ error) {
	for node := range nodes {
		size, err := diskBytes(filepath.Join(dataDir, fmt.Sprint("index", node)))
		sum += size
		if err != nil {
			return 0, err
		}
	}
	return sum, nil
}
