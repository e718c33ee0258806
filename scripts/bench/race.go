package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"bole/common/testkit/proctest"
)

// race is Bole and its peers, all running, which take turns on the same queries.
type race struct {
	options
	records   int
	base      baseline
	workloads []*workload
	// entrants begins with Bole.
	entrants []*entrant
	gin      *trial
	cliffs   []*trial
}

// workload holds the queries of one class. The timed ones are separate from those that warm up.
type workload struct {
	class
	timed, practice []query
	// totals has a plain scan's count for the first checkedQueries of practice, and inCity their counts within city.
	totals, inCity []int
	city           string
}

type entrant struct {
	engine
	fillTime, restartTime time.Duration
	loaded, raced         memory
	disk                  int64
	// trials is indexed like race.workloads, with nil for a class that the engine is not asked.
	trials []*trial
	// checked counts its typed queries that were compared with the plain scan, and short those that found too few.
	checked, short int
}

func runRace(ctx context.Context, o options, out io.Writer) error {
	folder, err := os.MkdirTemp("", "bole-race-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ports, err := proctest.Reserve(5 + nodes)
	if err != nil {
		return err
	}
	defer ports.Release()
	own, err := newBole(build{"Bole", o.bin}, filepath.Join(folder, "bole"), o.warmUp)
	if err != nil {
		return err
	}
	defer own.cluster.Close()
	own.configure(o, ports.Addresses[5:])
	own.cluster.DSN = o.dsn
	if o.dsn != "" {
		if err := checkEmpty(ctx, o.dsn); err != nil {
			return err
		}
	}
	r := &race{options: o, entrants: []*entrant{{engine: own}}}
	defer r.close()
	if err := r.enterPeers(folder, ports.Addresses[1:]); err != nil {
		return err
	}
	if err := r.prepare(ctx, folder); err != nil {
		return err
	}
	// The rows are garbage now, and are not to be collected during a round.
	debug.FreeOSMemory()
	r.base, err = measureBaseline(ctx, o.bin)
	if err != nil {
		return err
	}
	for _, e := range r.entrants {
		if err := r.admit(ctx, e); err != nil {
			return fmt.Errorf("%s: %w", e.deployment().name, err)
		}
	}
	constant, err := startConstant(ctx, ports.Addresses[0])
	if err != nil {
		return err
	}
	defer constant.Kill()
	r.gin = &trial{name: "gin, constant 4 KB", processes: []*proctest.Process{constant}, load: r.entrants[0].trials[0].load}
	r.gin.load.addresses = ports.Addresses[:1]
	if err := r.compete(ctx, own); err != nil {
		return err
	}
	if err := r.report(out); err != nil {
		return err
	}
	var names []string
	for _, w := range r.workloads {
		names = append(names, w.name)
	}
	return own.profile(ctx, o, names, r.entrants[0].trials)
}

func peerNames() []string { return []string{"meilisearch", "opensearch", "sphinx"} }

func (r *race) enterPeers(folder string, addresses []string) error {
	programs, err := filepath.Abs(r.peerBin)
	for i, e := range []engine{
		&meilisearch{at: deployment{name: "Meilisearch"}}, &openSearch{at: deployment{name: "OpenSearch", warmUp: r.jvmWarmUp}, transport: addresses[3]}, &sphinx{at: deployment{name: "Sphinx"}},
	} {
		s := e.deployment()
		if slices.Contains(r.peers, peerNames()[i]) {
			s.programs, s.folder, s.address = programs, filepath.Join(folder, peerNames()[i]), addresses[i]
			r.entrants, err = append(r.entrants, &entrant{engine: e}), errors.Join(err, os.Mkdir(s.folder, 0o700))
		}
	}
	return err
}

func (r *race) close() {
	for _, e := range r.entrants[1:] {
		e.deployment().kill()
	}
}

// prepare draws the queries and writes each engine's input, after which the rows can be freed.
func (r *race) prepare(ctx context.Context, folder string) error {
	progress("reading the profiles")
	file, rows, err := r.profiles(folder)
	if err != nil {
		return err
	}
	r.records = len(rows)
	for _, c := range slices.DeleteFunc(classes(), func(c class) bool { return c.suggest }) {
		if c.typed {
			typed := *r.workloads[len(r.workloads)-1]
			typed.class = c
			// The rounds take the queries in reverse, or each would find its records just read.
			typed.timed = slices.Clone(typed.timed)
			slices.Reverse(typed.timed)
			r.workloads = append(r.workloads, &typed)
			continue
		}
		h := &workload{class: c}
		h.timed, err = c.queries(rows, r.seed, r.queries)
		if err != nil {
			return err
		}
		h.practice, err = c.queries(rows, r.seed+1, practiceQueries)
		if err != nil {
			return err
		}
		h.scan(rows)
		r.workloads = append(r.workloads, h)
	}
	for _, e := range r.entrants {
		progress(e.deployment().name + ": preparing")
		e.deployment().profiles = file
		if err := e.prepare(ctx, rows); err != nil {
			return fmt.Errorf("%s: %w", e.deployment().name, err)
		}
	}
	syscall.Sync()
	return nil
}

func (h *workload) scan(rows []row) {
	checked := slices.Clone(h.practice[:checkedQueries])
	h.totals = count(checked, rows)
	if h.facets {
		h.city = rows[slices.IndexFunc(rows, func(r row) bool { return r.city != "" })].city
		for i := range checked {
			checked[i].city = h.city
		}
		h.inCity = count(checked, rows)
	}
}

// check compares an engine's reply to one practice query with the plain scan.
func (h *workload) check(ctx context.Context, e engine, number int) error {
	q := h.practice[number]
	reply, err := e.load(h.class, []query{q}).reply(ctx, 0)
	if err != nil {
		return err
	}
	got, err := e.read(h.class, reply)
	if err == nil {
		err = h.checkTotal(q, got.total, got.records, h.totals[number])
	}
	if err == nil && h.facets && !h.typed && got.cities[h.city] != h.inCity[number] {
		err = fmt.Errorf("it counts %d in %s, but a plain scan finds %d", got.cities[h.city], h.city, h.inCity[number])
	}
	if err != nil {
		return fmt.Errorf("%s, %q: %w", h.name, q.conditions(), err)
	}
	return nil
}

// check compares a workload's totals with the plain scan. A peer cuts stored tags into words, so that some
// typed tags do not find themselves. That is counted, and fails the race only if most do not.
func (e *entrant) check(ctx context.Context, h *workload) error {
	_, isBole := e.engine.(*bole)
	for number := range h.totals {
		err := h.check(ctx, e, number)
		if h.typed {
			e.checked++
		}
		if errors.Is(err, errShort) && !isBole && 2*e.short < max(e.checked, len(h.totals)) {
			e.short++
		} else if err != nil {
			return err
		}
	}
	return nil
}

// admit loads an engine, restarts it and checks it.
func (r *race) admit(ctx context.Context, e *entrant) (err error) {
	s := e.deployment()
	answers := func() error { return r.workloads[0].check(ctx, e, 0) }
	e.fillTime, err = timed(s.name+": loading", func() error {
		if err := e.fill(ctx); err != nil {
			return err
		}
		return awaitAnswer(ctx, e, answers)
	})
	if err != nil {
		return err
	}
	if err := e.settle(ctx); err != nil {
		return err
	}
	e.loaded = memoryOf(s.processes)
	stop(ctx, e)
	e.disk, err = diskBytes(s.data())
	if err != nil {
		return err
	}
	syscall.Sync()
	progress(fmt.Sprintf("%s: loaded in %.1f s; restarting", s.name, e.fillTime.Seconds()))
	e.restartTime, err = medianRestart(ctx, e, restartsOf(e.engine), answers)
	if err != nil {
		return err
	}
	progress(s.name + ": checking against a plain scan")
	e.trials = make([]*trial, len(r.workloads))
	for i, h := range r.workloads {
		if _, isSphinx := e.engine.(*sphinx); h.typed && isSphinx {
			continue
		}
		if err := e.check(ctx, h); err != nil {
			return err
		}
		e.trials[i] = &trial{name: s.name, processes: s.processes, load: e.load(h.class, h.timed)}
	}
	return nil
}

// practiceQueries of each class are there for warming up.
const practiceQueries = 40_000

func (r *race) warm(ctx context.Context, e *entrant) error {
	progress(e.deployment().name + ": warming up")
	const step = 200
	for began, from := time.Now(), 0; time.Since(began) < e.deployment().warmUp; from = (from + step) % practiceQueries {
		for i, h := range r.workloads {
			if e.trials[i] == nil {
				continue
			}
			if _, err := e.load(h.class, h.practice[from:from+step]).run(ctx, r.connections); err != nil {
				return fmt.Errorf("%s: %w", e.deployment().name, err)
			}
		}
	}
	return nil
}

// compete lets the engines take turns, so that a slow period of the machine affects all alike.
func (r *race) compete(ctx context.Context, own *bole) (err error) {
	for _, e := range r.entrants {
		if err := r.warm(ctx, e); err != nil {
			return err
		}
	}
	turns := []*trial{r.gin}
	for i := range r.workloads {
		for _, e := range r.entrants {
			if e.trials[i] != nil {
				turns = append(turns, e.trials[i])
			}
		}
	}
	if err := r.takeTurns(ctx, "race", turns); err != nil {
		return err
	}
	for _, e := range r.entrants {
		e.raced = memoryOf(e.deployment().processes)
	}
	r.cliffs, err = cliffs(ctx, own.cluster, r.workloads[len(r.workloads)-1].timed)
	if err != nil {
		return err
	}
	return r.takeTurns(ctx, "awkward queries", r.cliffs)
}

// trial holds one engine's measurements of one workload.
type trial struct {
	name      string
	processes []*proctest.Process
	load      load
	rounds    []round
}

func (r *race) takeTurns(ctx context.Context, what string, trials []*trial) error {
	for number := range r.rounds {
		progress(fmt.Sprintf("%s: round %d of %d", what, number+1, r.rounds))
		for _, each := range trials {
			if err := r.takeTurn(ctx, each, number); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeTurn sends the next part of a trial's load.
func (r *race) takeTurn(ctx context.Context, l *trial, number int) error {
	return l.record(func() (round, error) { return l.load.part(number, r.rounds).run(ctx, r.connections) })
}

// record adds a round, with the CPU time that the engine spent on it.
func (l *trial) record(run func() (round, error)) error {
	before := cpuOf(l.processes)
	result, err := run()
	if err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	result.cpu = cpuOf(l.processes) - before
	l.rounds = append(l.rounds, result)
	return nil
}
