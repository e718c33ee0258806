package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const candidatesPath = "/v1/collections/candidates/search?limit=0"

// joinWriter changes the candidates' tables at writeRate, and commits markers to each table in turn.
type joinWriter struct {
	*bench
	connections int
	// markers counts those of every run, since each takes a row of its own.
	markers atomic.Int64
}

func newJoinWriter(b *bench) *joinWriter {
	w := &joinWriter{bench: b, connections: serverConnections}
	if b.db.MySQL() == nil {
		w.connections = 1
	}
	return w
}

// joinMarker is a change of one row that gives some records a value which no other has.
type joinMarker struct {
	table, field, value string
	change              statement
	// count is SQL for the number of those records, where it may be other than 1.
	count   string
	records int
}

func (w *joinWriter) set(table, column, field string, id int) joinMarker {
	value := "marker" + rand.Text()[:12]
	return joinMarker{table: table, field: field, value: value, change: statement{"UPDATE " + table + " SET " + column + " = ? WHERE id = ?", []any{value, id}}}
}

// rename marks a row that many records share.
func (w *joinWriter) rename(table string, id int) joinMarker {
	field, users := "employer", "bench_candidate WHERE company_id = "
	if table == "bench_skill" {
		field, users = "skills", "bench_link WHERE skill_id = "
	}
	m := w.set(table, "name", field, id)
	m.count = fmt.Sprint("SELECT COUNT(*) FROM ", users, id)
	return m
}

func (w *joinWriter) nextMarker() joinMarker {
	const tables = 5
	number := int(w.markers.Add(1))
	turn := number / tables
	switch number % tables {
	case 0:
		return w.set("bench_candidate", "city", "city", turn%w.rows)
	case 1:
		return w.set("bench_job", "company", "past", turn%w.rows*jobsEach)
	case 2:
		return w.rename("bench_company", 1+turn%(companies-1))
	case 3:
		// The other changes touch only the links of the first range.
		return w.rename("bench_skill", skillRange+turn%skillRange)
	}
	skill := skillsEach*skillRange + turn%spareSkills
	return joinMarker{table: "bench_link", field: "skills", value: skillName(skill), count: fmt.Sprint("SELECT COUNT(*) + 1 FROM bench_link WHERE skill_id = ", skill),
		change: statement{"INSERT INTO bench_link VALUES (?, ?)", []any{turn % w.rows, skill}}}
}

// show commits a marker, and returns the time until a search finds every record that has it.
func (w *joinWriter) show(ctx context.Context, m *joinMarker) (_ time.Duration, err error) {
	m.records = 1
	if m.count != "" {
		if err := w.db.SQL().QueryRowContext(ctx, m.count).Scan(&m.records); err != nil {
			return 0, err
		}
	}
	_, committed, err := commit(ctx, w.db.SQL(), m.change)
	if err != nil {
		return 0, err
	}
	return w.awaitTotal(ctx, w.cluster.URL(0, candidatesPath+"&filter="+url.QueryEscape(m.field+" = '"+m.value+"'")), m.records, committed)
}

// transaction changes transactionRows rows, each of another candidate. Each connection has candidates of its own, so none deadlocks.
func (w *joinWriter) transaction(random *mathrand.Rand, connection int) []statement {
	someone := func() int { return random.IntN(w.rows/w.connections)*w.connections + connection }
	job := func() int { return someone()*jobsEach + 1 }
	first, second := someone(), someone()
	return []statement{
		{"UPDATE bench_candidate SET name = ? WHERE id IN (?, ?, ?)", []any{personName(random), someone(), someone(), someone()}},
		{"UPDATE bench_job SET years = years + 1 WHERE id IN (?, ?, ?)", []any{job(), job(), job()}},
		{"DELETE FROM bench_link WHERE candidate_id IN (?, ?) AND skill_id < ?", []any{first, second, skillRange}},
		{"INSERT INTO bench_link VALUES (?, ?), (?, ?)", []any{first, 2 * random.IntN(skillRange/2), second, 2*random.IntN(skillRange/2) + 1}},
	}
}

// joinChanges is the result of one run of a joinWriter.
type joinChanges struct {
	rate float64
	// delays has those of the markers, by table.
	delays map[string][]time.Duration
}

func (c joinChanges) all() []time.Duration {
	return slices.Concat(slices.Collect(maps.Values(c.delays))...)
}

// beside writes for as long as work takes.
func (w *joinWriter) beside(ctx context.Context, work func(context.Context) error) (joinChanges, error) {
	var mu sync.Mutex
	var next, rows atomic.Int64
	var elapsed time.Duration
	result, stop, start := joinChanges{delays: map[string][]time.Duration{}}, make(chan struct{}), time.Now()
	group, ctx := errgroup.WithContext(ctx)
	mark := func() error {
		m := w.nextMarker()
		delay, err := w.show(ctx, &m)
		mu.Lock()
		defer mu.Unlock()
		result.delays[m.table] = append(result.delays[m.table], delay)
		return err
	}
	for connection := range w.connections {
		random := mathrand.New(mathrand.NewPCG(w.seed+uint64(w.markers.Load()), uint64(connection)))
		group.Go(func() error {
			for {
				number := next.Add(1) - 1
				select {
				case <-stop:
					return nil
				case <-time.After(time.Until(start.Add(time.Duration(number) * time.Second * transactionRows / writeRate))):
				}
				changed, _, err := commit(ctx, w.db.SQL(), w.transaction(random, connection)...)
				if err != nil {
					return err
				}
				rows.Add(changed)
				if number%markEvery == 0 {
					group.Go(mark)
				}
			}
		})
	}
	group.Go(func() error {
		defer close(stop)
		defer func() { elapsed = time.Since(start) }()
		return work(ctx)
	})
	err := group.Wait()
	result.rate = float64(rows.Load()) / elapsed.Seconds()
	return result, err
}
