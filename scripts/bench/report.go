package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

type report struct {
	options              options
	records              int
	importTime, loadTime time.Duration
	// loaded and served are the nodes' memory before and after the queries.
	loaded, served memory
	gin            *subject
	classes        []*subject
}

func (r report) print(out io.Writer) error {
	o := r.options
	database := "MySQL"
	if o.dsn == "" || strings.HasPrefix(o.dsn, "sqlite:") {
		database = "SQLite"
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nmachine\t%s\n", hardware())
	fmt.Fprintf(w, "data\t%d profiles (%s) in %s, seed %d\n", r.records, cmp.Or(o.file, "made up"), database, o.seed)
	fmt.Fprintf(w, "method\t%d nodes, %d connections, %d queries a class, median of %d rounds\n", nodes, o.connections, o.queries, o.rounds)
	fmt.Fprintf(w, "import\t%.1f s\n", r.importTime.Seconds())
	fmt.Fprintf(w, "load\t%.1f s\n", r.loadTime.Seconds())
	fmt.Fprintf(w, "memory, loaded\t%s\n", r.loaded)
	fmt.Fprintf(w, "memory, at the end\t%s\n\n", r.served)

	fmt.Fprintln(w, "class\tqueries/s\tleast–most\tratio to gin\tp50 ms\tp99 ms\treply bytes\tmatches")
	r.printLine(w, r.gin, "-")
	for _, s := range r.classes {
		r.printLine(w, s, strconv.Itoa(s.matches))
	}
	return w.Flush()
}

// printLine takes the ratio within each round, where both rates met the same machine.
func (r report) printLine(w io.Writer, s *subject, matches string) {
	var rates, ratios, p50s, p99s []float64
	for i, result := range s.rounds {
		rates = append(rates, result.rate)
		ratios = append(ratios, result.rate/r.gin.rounds[i].rate)
		p50s = append(p50s, result.p50.Seconds()*1000)
		p99s = append(p99s, result.p99.Seconds()*1000)
	}
	ratio := median(ratios)
	fmt.Fprintf(w, "%s\t%.0f\t%.0f–%.0f\t%.3f (1/%.1f)\t%.2f\t%.2f\t%d\t%s\n", s.name, median(rates),
		slices.Min(rates), slices.Max(rates), ratio, 1/ratio, median(p50s), median(p99s), s.rounds[0].replyBytes, matches)
}

func median[T int | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
