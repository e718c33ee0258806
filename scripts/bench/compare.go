package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// build is a folder with bole and doc2db, and its name in the report.
type build struct{ name, bin string }

// parseBuilds reads name=folder,name=folder.
func parseBuilds(list string) (builds []build, _ error) {
	for item := range strings.SplitSeq(list, ",") {
		name, bin, _ := strings.Cut(item, "=")
		if name == "" || bin == "" {
			return nil, fmt.Errorf("%q is not name=folder", item)
		}
		builds = append(builds, build{name, bin})
	}
	return builds, nil
}

// runComparison races the build in -bin against those in -against, each with its own database and nodes.
func runComparison(ctx context.Context, o options, out io.Writer) error {
	folder, err := os.MkdirTemp("", "bole-race-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	r := &race{options: o}
	for i, b := range slices.Concat([]build{{"main", o.bin}}, o.against) {
		e, err := newBole(b, filepath.Join(folder, strconv.Itoa(i)), o.warmUp)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		defer e.cluster.Close()
		r.entrants = append(r.entrants, &entrant{engine: e})
	}
	if err := r.prepare(ctx, folder); err != nil {
		return err
	}
	debug.FreeOSMemory()
	if err := r.admit(ctx); err != nil {
		return err
	}
	for _, e := range r.entrants {
		if err := r.warm(ctx, e); err != nil {
			return err
		}
	}
	for number := range r.rounds {
		progress(fmt.Sprintf("round %d of %d", number+1, r.rounds))
		for i := range r.workloads {
			for _, e := range rotated(r.entrants, number) {
				if err := r.takeTurn(ctx, e.trials[i], number); err != nil {
					return err
				}
			}
		}
	}
	return r.reportComparison(out)
}

// rotated returns the order of turns in a round. Each round starts one further on, and every
// other round runs backwards, so that no build always runs beside the same one's garbage collection.
func rotated[T any](all []T, round int) []T {
	first := round / 2 % len(all)
	order := slices.Concat(all[first:], all[:first])
	if round%2 == 1 {
		slices.Reverse(order)
	}
	return order
}

// ratios divides within each round, where both builds answered the same queries seconds apart.
// It returns the median and the quartiles.
func ratios(values, base []float64) string {
	each := make([]float64, len(values))
	for i := range each {
		each[i] = values[i] / base[i]
	}
	slices.Sort(each)
	quarter := len(each) / 4
	return fmt.Sprintf("%.3f (%.2f–%.2f)", median(each), each[quarter], each[len(each)-1-quarter])
}

func (r *race) reportComparison(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nmachine\t%s\ndata\t%d profiles (%s), seed %d\n", hardware(), r.records, cmp.Or(r.file, "made up"), r.seed)
	fmt.Fprintln(w, "\nbuild\tversion\tfile to searchable\trestart\tmemory, after the race")
	for _, e := range r.entrants {
		s := e.deployment()
		fmt.Fprintf(w, "%s\t%s\t%.1f s\t%.1f s\t%s\n", s.name, s.version, e.fillTime.Seconds(), e.restartTime.Seconds(), memoryOf(s.processes))
	}
	fmt.Fprintf(w, "\n%d connections; %d queries a class, dealt over %d rounds. Ratios to main are the median of the rounds, with the quartiles\n", r.connections, r.queries, r.rounds)
	fmt.Fprintln(w, "class\tbuild\tqueries/s\trate to main\tCPU ms a query\tCPU to main\tCPU to main, all rounds")
	rate, cpu := func(r round) float64 { return r.rate }, func(r round) float64 { return r.cpu.Seconds() }
	for i, h := range r.workloads {
		base := r.entrants[0].trials[i]
		fmt.Fprintf(w, "%s\t%s\t%.0f\t\t%.3f\t\t\n", h.name, base.name, base.rate(), base.cpuPerQuery())
		for _, e := range r.entrants[1:] {
			l := e.trials[i]
			fmt.Fprintf(w, "\t%s\t%.0f\t%s\t%.3f\t%s\t%.3f\n", l.name, l.rate(), ratios(l.each(rate), base.each(rate)),
				l.cpuPerQuery(), ratios(l.each(cpu), base.each(cpu)), l.cpuPerQuery()/base.cpuPerQuery())
		}
	}
	return w.Flush()
}
