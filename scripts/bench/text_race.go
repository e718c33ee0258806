package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"bole/common/testkit/proctest"
)

const (
	// One in practiceShare of a class's queries warms up, and is not timed.
	practiceShare = 5
	// warmTurn is short, so that the JVM compiles for all classes at once.
	warmTurn = 500 * time.Millisecond
	// sampledTotals of a class's queries show whether the engines match about as many texts.
	sampledTotals = 20
)

// textRace is Bole and perhaps OpenSearch, which take turns on the same texts and queries.
type textRace struct {
	options
	input     *textInput
	base      baseline
	workloads []textWorkload
	// entrants begins with Bole.
	entrants []*textEntrant
}

type textWorkload struct {
	name            string
	timed, practice []textQuery
}

type textEntrant struct {
	entrant
	texts textEngine
	// matches has the mean total of each workload's sampled queries.
	matches []int
}

func runTextRace(ctx context.Context, o options, out io.Writer) error {
	folder, release, err := workFolder(o.keep)
	if err != nil {
		return err
	}
	defer release()
	ports, err := proctest.Reserve(nodes)
	if err != nil {
		return err
	}
	defer ports.Release()
	own, err := newBole(build{"Bole", o.bin}, filepath.Join(folder, "bole"), o.warmUp)
	if err != nil {
		return err
	}
	defer own.cluster.Close()
	own.configure(o, ports.Addresses)
	r := &textRace{options: o, entrants: []*textEntrant{{entrant: entrant{engine: own}, texts: own}}}
	if slices.Contains(o.peers, "opensearch") {
		peer := &openSearch{at: deployment{name: "OpenSearch", folder: filepath.Join(folder, "opensearch"), warmUp: o.jvmWarmUp}}
		defer peer.close()
		r.entrants = append(r.entrants, &textEntrant{entrant: entrant{engine: peer}, texts: peer})
	}
	if err := r.prepare(ctx, folder); err != nil {
		return err
	}
	// OpenSearch loads first, since it idles afterwards, whereas Bole compares its index with the table.
	for _, e := range slices.Backward(r.entrants) {
		if err := r.admit(ctx, e); err != nil {
			return fmt.Errorf("%s: %w", e.deployment().name, err)
		}
	}
	if err := r.checkTotals(ctx, own); err != nil {
		return err
	}
	if err := r.compete(ctx); err != nil {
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

func (r *textRace) prepare(ctx context.Context, folder string) (err error) {
	r.input, err = prepareTexts(ctx, r.options, folder)
	if err != nil {
		return err
	}
	for _, c := range textClasses() {
		if slices.Contains(r.classes, c.name) {
			queries := c.queries(r.input.queries)
			split := len(queries) / practiceShare
			r.workloads = append(r.workloads, textWorkload{name: c.name, practice: queries[:split], timed: queries[split:]})
		}
	}
	debug.FreeOSMemory()
	r.base, err = measureBaseline(ctx, r.bin)
	return err
}

// textTotal asks one query, and checks the size of its page.
func textTotal(ctx context.Context, e textEngine, q textQuery) (int, error) {
	reply, err := e.loadTexts([]textQuery{q}).reply(ctx, 0)
	if err != nil {
		return 0, fmt.Errorf("%q: %w", q.parts, err)
	}
	got, err := e.read(class{}, reply)
	if err == nil && got.records != min(got.total, textPageSize) {
		err = fmt.Errorf("%q: %d hits for a total of %d", q.parts, got.records, got.total)
	}
	return got.total, err
}

func checkTextTotal(ctx context.Context, e textEngine, q textQuery, scanned int) error {
	total, err := textTotal(ctx, e, q)
	if err == nil && total != scanned {
		err = fmt.Errorf("%q: the total is %d, but a plain scan finds %d", q.parts, total, scanned)
	}
	return err
}

// admit loads an engine or takes its kept data, restarts it and readies its trials.
func (r *textRace) admit(ctx context.Context, e *textEntrant) error {
	s := e.deployment()
	hasAll := func() error { return checkTextTotal(ctx, e.texts, textQuery{}, int(r.input.scan.Texts)) }
	if err := r.fillOrReuse(ctx, e, hasAll); err != nil {
		return err
	}
	stop(ctx, e.engine)
	measure := diskBytes
	if e == r.entrants[0] {
		measure = indexBytes
	}
	disk, err := measure(s.data())
	if err != nil {
		return err
	}
	e.disk = disk
	syscall.Sync()
	progress(fmt.Sprintf("%s: loaded in %.1f s; restarting", s.name, e.fillTime.Seconds()))
	e.restartTime, err = medianRestart(ctx, e.engine, restartsOf(e.engine), hasAll)
	if err != nil {
		return err
	}
	for _, w := range r.workloads {
		sample, sum := w.practice[:min(sampledTotals, len(w.practice))], 0
		for _, q := range sample {
			total, err := textTotal(ctx, e.texts, q)
			if err != nil {
				return err
			}
			sum += total
		}
		e.matches = append(e.matches, sum/len(sample))
		e.trials = append(e.trials, &trial{name: s.name, processes: s.processes, load: e.texts.loadTexts(w.timed)})
	}
	return nil
}

func (r *textRace) fillOrReuse(ctx context.Context, e *textEntrant, hasAll func() error) (err error) {
	s := e.deployment()
	if err := e.recall(r.input.source, r.reload); err != nil {
		return err
	}
	if err := e.texts.prepareTexts(ctx); err != nil {
		return err
	}
	if s.earlier != nil {
		if e != r.entrants[0] {
			return nil
		}
		// This build may have to rebuild the kept index, which is no restart.
		progress(s.name + ": starting on the kept data")
		return e.start(ctx)
	}
	if err := e.texts.createTexts(ctx); err != nil {
		return err
	}
	syscall.Sync()
	e.fillTime, err = timed(s.name+": loading", func() error {
		if err := e.texts.fillTexts(ctx, r.input.file); err != nil {
			return err
		}
		return hasAll()
	})
	if err != nil {
		return err
	}
	if err := e.settle(ctx); err != nil {
		return err
	}
	e.loaded = memoryOf(s.processes)
	return e.keepLoad(r.input.source)
}

// checkTotals compares Bole with the plain scan. OpenSearch folds less, and lets a phrase span punctuation.
func (r *textRace) checkTotals(ctx context.Context, own *bole) error {
	progress("Bole: checking against a plain scan")
	for _, p := range r.input.scan.Probes {
		wanted := map[textMatch]int{allWords: p.All, anyWord: p.Any}
		if p.Phrase {
			wanted = map[textMatch]int{exactPhrase: p.All}
		}
		for match, scanned := range wanted {
			if err := checkTextTotal(ctx, own, textQuery{match, p.Parts}, scanned); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *textRace) warm(ctx context.Context, e *textEntrant) error {
	s := e.deployment()
	progress(s.name + ": warming up")
	var loads []load
	for _, w := range r.workloads {
		loads = append(loads, e.texts.loadTexts(w.practice))
	}
	asked := make([]int, len(loads))
	for began := time.Now(); time.Since(began) < s.warmUp; {
		for i, l := range loads {
			result, err := l.runFor(ctx, r.connections, asked[i], warmTurn)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			asked[i] += result.queries
		}
	}
	return nil
}

// compete gives each engine turns of equal length, since the rates of the classes lie a hundredfold apart.
// In a round the engines begin at the same query.
func (r *textRace) compete(ctx context.Context) error {
	for _, e := range slices.Backward(r.entrants) {
		if err := r.warm(ctx, e); err != nil {
			return err
		}
	}
	for number := range r.rounds {
		progress(fmt.Sprintf("race: round %d of %d", number+1, r.rounds))
		for i, w := range r.workloads {
			for j := range r.entrants {
				t := r.entrants[(j+number)%len(r.entrants)].trials[i]
				err := t.record(func() (round, error) {
					return t.load.runFor(ctx, r.connections, number*len(w.timed)/r.rounds, r.turn)
				})
				if err != nil {
					return err
				}
			}
		}
	}
	for _, e := range r.entrants {
		e.raced = memoryOf(e.deployment().processes)
	}
	return nil
}
