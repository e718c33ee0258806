package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bole/common/table"
)

const (
	// writeRate is in rows a second.
	writeRate = 1000
	// transactionRows are one insert, one delete, and updates for the rest.
	transactionRows = 10
	// markEvery is in transactions, and gives ten markers a second.
	markEvery = 10
	// serverConnections keep the rate when searches fill the processors and each round trip waits its turn.
	serverConnections = 8
)

// contents is a table's keys, each with its tags, in the order of the row ids.
type contents struct {
	keys []uint64
	tags []string
}

func readContents(ctx context.Context, db *table.DB, name string) (c contents, err error) {
	rows, err := db.SQL().QueryContext(ctx, "SELECT uid, COALESCE(keywords, '') FROM "+db.Quote(name)+" ORDER BY id")
	if err != nil {
		return c, err
	}
	defer rows.Close()
	for rows.Next() {
		var key uint64
		var tags string
		if err := rows.Scan(&key, &tags); err != nil {
			return c, err
		}
		c.keys, c.tags = append(c.keys, key), append(c.tags, tags)
	}
	return c, rows.Err()
}

// statement is SQL with its arguments.
type statement struct {
	text string
	args []any
}

// setTags gives each key the tags at the same index.
func setTags(quotedTable string, keys []uint64, tags []string) statement {
	var pairs, listed []any
	for i, key := range keys {
		pairs, listed = append(pairs, key, tags[i]), append(listed, key)
	}
	return statement{"UPDATE " + quotedTable + " SET keywords = CASE uid" + strings.Repeat(" WHEN ? THEN ?", len(keys)) +
		" END WHERE uid IN (?" + strings.Repeat(", ?", len(keys)-1) + ")", append(pairs, listed...)}
}

// commit runs the statements in one transaction. It returns the number of rows
// that they affected, and when COMMIT was sent.
func commit(ctx context.Context, db *sql.DB, statements ...statement) (rows int64, sent time.Time, err error) {
	// At this level InnoDB locks no gaps, so writers of different rows cannot deadlock.
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return 0, sent, err
	}
	defer func() { _ = tx.Rollback() }()
	for _, s := range statements {
		result, err := tx.ExecContext(ctx, s.text, s.args...)
		if err != nil {
			return 0, sent, err
		}
		affected, err := result.RowsAffected()
		if err != nil {
			return 0, sent, err
		}
		rows += affected
	}
	sent = time.Now()
	return rows, sent, tx.Commit()
}

// writer changes random rows of a table that nothing else writes to. New tags
// are those that some row had at first, so the data keeps its size and shape.
type writer struct {
	db          *sql.DB
	table       string
	connections int

	// mu guards the rest during a run.
	mu     sync.Mutex
	random *rand.Rand
	contents
	// spared has the keys of this run's markers, which are not written again.
	spared []uint64
	// taken is the first keys, sorted. An insert takes the next number after lastKey that is not among them.
	taken   []uint64
	lastKey uint64
}

func newWriter(ctx context.Context, db *table.DB, name string, seed uint64) (*writer, error) {
	c, err := readContents(ctx, db, name)
	connections := serverConnections
	if db.MySQL() == nil {
		connections = 1 // SQLite takes one writer at a time.
	}
	return &writer{
		db: db.SQL(), connections: connections, table: db.Quote(name), random: rand.New(rand.NewPCG(seed, 2)),
		contents: c, taken: slices.Sorted(slices.Values(c.keys)),
	}, err
}

// written is the result of one run of a writer.
type written struct {
	rows int64
	// cpu is that of the writer's own threads, which on SQLite do the database's work too.
	elapsed, cpu time.Duration
}

// run writes at writeRate until stop is closed. If marked is given, it hears of
// each marker once that is committed; the marker's row is left alone for the rest of the run.
func (w *writer) run(ctx context.Context, stop <-chan struct{}, marked func(marker)) (written, error) {
	var next, rows, cpu atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for range w.connections {
		group.Go(func() error {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			before := cpuTime("thread-self")
			defer func() { cpu.Add(int64(cpuTime("thread-self") - before)) }()
			for {
				// A late transaction is made up for, so that only a lasting shortfall lowers the rate.
				number := next.Add(1) - 1
				select {
				case <-stop:
					return nil
				case <-time.After(time.Until(start.Add(time.Duration(number) * time.Second * transactionRows / writeRate))):
				}
				changed, m, err := w.transact(ctx, marked != nil && number%markEvery == 0)
				if err != nil {
					return err
				}
				rows.Add(changed)
				if m.tag != "" {
					marked(m)
				}
			}
		})
	}
	err := group.Wait()
	w.keys, w.spared = append(w.keys, w.spared...), nil
	return written{rows: rows.Load(), elapsed: time.Since(start), cpu: time.Duration(cpu.Load())}, err
}

// transact commits one transaction. Its rows are out of keys meanwhile, so no other waits for them.
func (w *writer) transact(ctx context.Context, mark bool) (rows int64, m marker, err error) {
	w.mu.Lock()
	if len(w.keys) < transactionRows {
		w.mu.Unlock()
		return 0, m, fmt.Errorf("%s has too few rows for the writer; give more rows or a shorter -spell", w.table)
	}
	deleted, inserted, insertedTags := w.take(), w.newKey(), w.someTags()
	updated, tags := make([]uint64, transactionRows-2), make([]string, transactionRows-2)
	for i := range updated {
		updated[i], tags[i] = w.take(), w.someTags()
	}
	w.mu.Unlock()
	if mark {
		m, tags[0] = newMarker(updated[0], tags[0])
	}
	rows, m.committed, err = commit(ctx, w.db, setTags(w.table, updated, tags),
		statement{"INSERT INTO " + w.table + " (uid, keywords, gender, degree, city) SELECT ?, ?, gender, degree, city FROM " +
			w.table + " WHERE uid = ?", []any{inserted, insertedTags, deleted}},
		statement{"DELETE FROM " + w.table + " WHERE uid = ?", []any{deleted}})

	w.mu.Lock()
	defer w.mu.Unlock()
	if mark {
		w.spared, updated = append(w.spared, updated[0]), updated[1:]
	}
	w.keys = append(append(w.keys, updated...), inserted)
	return rows, m, err
}

// take removes a random key from keys.
func (w *writer) take() uint64 {
	index, last := w.random.IntN(len(w.keys)), len(w.keys)-1
	key := w.keys[index]
	w.keys[index], w.keys = w.keys[last], w.keys[:last]
	return key
}

func (w *writer) newKey() uint64 {
	for {
		w.lastKey++
		if _, found := slices.BinarySearch(w.taken, w.lastKey); !found {
			return w.lastKey
		}
	}
}

func (w *writer) someTags() string {
	return w.tags[w.random.IntN(len(w.tags))]
}
