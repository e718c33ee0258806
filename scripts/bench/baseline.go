package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"bole/common/testkit/proctest"
)

// timedRestarts is how many restarts of Bole a race takes the median of.
const timedRestarts = 3

// baseline is what three nodes take with one row, which is nearly all jieba's.
type baseline struct {
	restart time.Duration
	// private is in kibibytes, and the least that any start took.
	private int64
}

func measureBaseline(ctx context.Context, bin string) (baseline, error) {
	progress("Bole: starting on one row")
	base := baseline{private: math.MaxInt64}
	folder, err := os.MkdirTemp("", "bole-baseline-")
	if err != nil {
		return base, err
	}
	defer os.RemoveAll(folder)
	b, err := newBole(build{"Bole on one row", bin}, folder, 0)
	if err != nil {
		return base, err
	}
	defer b.cluster.Close()
	file := filepath.Join(folder, "one.csv")
	if err := os.WriteFile(file, []byte("1,Java,男,本科,北京\n"), 0o600); err != nil {
		return base, err
	}
	if err := b.importAndStart(ctx, file); err != nil {
		return base, err
	}
	base.restart, err = medianRestart(ctx, b, timedRestarts, func() error {
		err := proctest.GetJSON(ctx, b.cluster.URL(0, searchPath+"?q=java"), new(answer))
		base.private = min(base.private, memoryOf(b.at.processes).private)
		return err
	})
	return base, err
}

func stop(ctx context.Context, e engine) {
	for _, p := range e.deployment().processes {
		_ = p.Stop(ctx) // Not all end with the status 0. The checks after the next start find what was lost.
	}
}

// awaitAnswer repeats a check of a started engine until it passes.
func awaitAnswer(ctx context.Context, e engine, check func() error) error {
	waiting, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	var last error
	err := e.deployment().processes[0].Until(waiting, func() bool { last = check(); return last == nil })
	return errors.Join(last, err)
}

// medianRestart stops an engine and times its start, until check passes, so many times.
func medianRestart(ctx context.Context, e engine, times int, check func() error) (time.Duration, error) {
	var took []float64
	for range times {
		stop(ctx, e)
		began := time.Now()
		if err := e.start(ctx); err != nil {
			return 0, err
		}
		if err := awaitAnswer(ctx, e, check); err != nil {
			return 0, err
		}
		took = append(took, float64(time.Since(began)))
	}
	return time.Duration(median(took)), nil
}

// restartsOf is one for any but Bole on its own engine, since OpenSearch takes long to start.
func restartsOf(e engine) int {
	if _, own := e.(*bole); own {
		return timedRestarts
	}
	return 1
}

// report writes Bole's figures beyond the baseline.
func (b baseline) report(w io.Writer, own *entrant) {
	fmt.Fprintf(w, "\nBole beside jieba\tmeasured\ton one row\tdifference\n")
	private := func(when string, m memory) {
		fmt.Fprintf(w, "private memory, %s\t%d MB\t%d MB\t%d MB\n", when, megabytes(m.private), megabytes(b.private), megabytes(m.private-b.private))
	}
	private("loaded", own.loaded)
	private("after the race", own.raced)
	fmt.Fprintf(w, "restart\t%.2f s\t%.2f s\t%.2f s\n", own.restartTime.Seconds(), b.restart.Seconds(), (own.restartTime - b.restart).Seconds())
}
