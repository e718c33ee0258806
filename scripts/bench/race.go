package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	// source names the profiles, for the loads that are kept.
	source  string
	records int
	base    baseline
	// drawn has a workload of each class, and workloads those that -classes chose.
	drawn, workloads []*workload
	// entrants begins with Bole.
	entrants []*entrant
	// direct and onOpenSearch are the engines of two of them, or nil.
	direct       *openSearch
	onOpenSearch *boleOnOpenSearch
	gin          *trial
	cliffs       []*trial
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
	folder, release, err := workFolder(o.keep)
	if err != nil {
		return err
	}
	defer release()
	// The addresses are gin's, two peers', and those of two clusters' profiles.
	ports, err := proctest.Reserve(3 + 2*nodes)
	if err != nil {
		return err
	}
	defer ports.Release()
	own, err := newBole(build{"Bole", o.bin}, filepath.Join(folder, "bole"), o.warmUp)
	if err != nil {
		return err
	}
	r := &race{options: o, entrants: []*entrant{{engine: own}}}
	defer r.close()
	own.configure(o, ports.Addresses[3+nodes:])
	own.cluster.DSN = o.dsn
	if o.dsn != "" {
		if err := checkEmpty(ctx, o.dsn); err != nil {
			return err
		}
	}
	if err := r.enterPeers(folder, ports.Addresses[1:3+nodes]); err != nil {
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
	if err := r.admit(ctx); err != nil {
		return err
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
	if err := own.profile(ctx, o, names, r.entrants[0].trials); err != nil || r.onOpenSearch == nil {
		return err
	}
	err = r.onOpenSearch.nodes.profile(ctx, o, names, r.entrantOf(r.onOpenSearch).trials)
	if err != nil || !slices.Contains(r.classes, followingClass) {
		return err
	}
	return r.follow(ctx, out)
}

func peerNames() []string {
	return []string{"meilisearch", "opensearch", boleOnOpenSearchName, "sphinx"}
}

// enterPeers takes an address each for Meilisearch and Sphinx, and then one for each node of Bole on OpenSearch.
func (r *race) enterPeers(folder string, addresses []string) error {
	programs, err := filepath.Abs(r.peerBin)
	if err != nil {
		return err
	}
	for _, name := range peerNames() {
		if !slices.Contains(r.peers, name) {
			continue
		}
		var e engine
		at := deployment{programs: programs, folder: filepath.Join(folder, name)}
		switch name {
		case "meilisearch":
			at.name, at.address = "Meilisearch", addresses[0]
			e = &meilisearch{at: at}
		case "sphinx":
			at.name, at.address = "Sphinx", addresses[1]
			e = &sphinx{at: at}
		case "opensearch":
			at.name, at.warmUp = "OpenSearch", r.jvmWarmUp
			r.direct = &openSearch{at: at}
			e = r.direct
		case boleOnOpenSearchName:
			at.name, at.warmUp = "Bole on OpenSearch", r.jvmWarmUp
			r.onOpenSearch, err = newBoleOnOpenSearch(r.options, at, addresses[2:])
			if err != nil {
				return err
			}
			e = r.onOpenSearch
		}
		r.entrants = append(r.entrants, &entrant{engine: e})
	}
	return nil
}

// entrantOf returns nil for an engine that is not in the race.
func (r *race) entrantOf(wanted engine) *entrant {
	for _, e := range r.entrants {
		if e.engine == wanted {
			return e
		}
	}
	return nil
}

func (r *race) close() {
	for _, e := range r.entrants {
		e.close()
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
	r.source, err = r.profileSource()
	if err != nil {
		return err
	}
	for _, c := range raceClasses() {
		if c.typed {
			typed := *r.drawn[len(r.drawn)-1]
			typed.class = c
			// The rounds take the queries in reverse, or each would find its records just read.
			typed.timed = slices.Clone(typed.timed)
			slices.Reverse(typed.timed)
			r.drawn = append(r.drawn, &typed)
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
		r.drawn = append(r.drawn, h)
	}
	r.workloads = slices.DeleteFunc(slices.Clone(r.drawn), func(h *workload) bool { return !slices.Contains(r.classes, h.id()) })
	for _, e := range r.entrants {
		if err := e.recall(r.source, r.reload); err != nil {
			return err
		}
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
	for number := range h.totals {
		err := h.check(ctx, e, number)
		if h.typed {
			e.checked++
		}
		if errors.Is(err, errShort) && !isBole(e.engine) && 2*e.short < max(e.checked, len(h.totals)) {
			e.short++
		} else if err != nil {
			return err
		}
	}
	return nil
}

// admit loads, restarts and checks the engines. Each is stopped after its load, so that no load runs beside another's upkeep.
func (r *race) admit(ctx context.Context) error {
	for _, step := range []func(context.Context, *entrant) error{r.loadEngine, r.restartEngine, r.checkEngine} {
		for _, e := range r.entrants {
			if err := step(ctx, e); err != nil {
				return fmt.Errorf("%s: %w", e.deployment().name, err)
			}
		}
	}
	return nil
}

// answers returns the check of an engine's first answer.
func (r *race) answers(ctx context.Context, e *entrant) func() error {
	return func() error { return r.drawn[0].check(ctx, e, 0) }
}

func (r *race) loadEngine(ctx context.Context, e *entrant) (err error) {
	s := e.deployment()
	if s.earlier != nil {
		return nil
	}
	e.fillTime, err = timed(s.name+": loading", func() error {
		if err := e.fill(ctx); err != nil {
			return err
		}
		return awaitAnswer(ctx, e, r.answers(ctx, e))
	})
	if err != nil {
		return err
	}
	progress(fmt.Sprintf("%s: loaded in %.1f s", s.name, e.fillTime.Seconds()))
	if err := e.settle(ctx); err != nil {
		return err
	}
	e.loaded = memoryOf(s.processes)
	stop(ctx, e)
	e.disk, err = diskBytes(s.data())
	syscall.Sync()
	return err
}

func (r *race) restartEngine(ctx context.Context, e *entrant) (err error) {
	s := e.deployment()
	if s.earlier == nil {
		progress(s.name + ": restarting")
		e.restartTime, err = medianRestart(ctx, e, restartsOf(e.engine), r.answers(ctx, e))
		if err != nil {
			return err
		}
		return e.keepLoad(r.source)
	}
	progress(s.name + ": starting on the kept data")
	if _, err := medianRestart(ctx, e, 1, r.answers(ctx, e)); err != nil {
		return err
	}
	// The writes of an earlier race have left segments to merge. The cost stays that of the load.
	err = e.settle(ctx)
	s.cost = s.earlier.Cost
	return err
}

// checkEngine readies an engine's trials, once its answers are right.
func (r *race) checkEngine(ctx context.Context, e *entrant) error {
	s := e.deployment()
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
		if e.engine == r.onOpenSearch {
			e.trials[i].nodes = r.onOpenSearch.nodes.cluster.Nodes
		}
	}
	return nil
}

// practiceQueries of each class are there for warming up.
const practiceQueries = 40_000

func (r *race) warm(ctx context.Context, e *entrant) error {
	if !slices.ContainsFunc(e.trials, func(t *trial) bool { return t != nil }) {
		return nil
	}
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
	if !slices.Contains(r.classes, awkwardClass) {
		return nil
	}
	r.cliffs, err = cliffs(ctx, own.cluster, r.drawn[len(r.drawn)-1].timed)
	if err != nil {
		return err
	}
	return r.takeTurns(ctx, "awkward queries", r.cliffs)
}

// trial holds one engine's measurements of one workload.
type trial struct {
	name string
	// nodes are those of the processes that are Bole's, if it is in front of OpenSearch.
	processes, nodes []*proctest.Process
	load             load
	rounds           []round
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
	before, nodesBefore := cpuOf(l.processes), cpuOf(l.nodes)
	result, err := run()
	if err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	result.cpu, result.nodesCPU = cpuOf(l.processes)-before, cpuOf(l.nodes)-nodesBefore
	l.rounds = append(l.rounds, result)
	return nil
}
