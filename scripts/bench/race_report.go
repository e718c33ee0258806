package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

func (l *trial) each(figure func(round) float64) (figures []float64) {
	for _, result := range l.rounds {
		figures = append(figures, figure(result))
	}
	return figures
}

func (l *trial) rate() float64 { return median(l.each(func(r round) float64 { return r.rate })) }
func (l *trial) p99() float64 {
	return median(l.each(func(r round) float64 { return r.p99.Seconds() * 1000 }))
}

func (l *trial) cpuPerQuery() float64 {
	return l.perQuery(func(r round) time.Duration { return r.cpu })
}

// perQuery is in milliseconds.
func (l *trial) perQuery(spent func(round) time.Duration) float64 {
	var sum time.Duration
	for _, result := range l.rounds {
		sum += spent(result)
	}
	return sum.Seconds() * 1000 / float64(l.queries())
}

func (l *trial) queries() (sum int) {
	for _, result := range l.rounds {
		sum += result.queries
	}
	return sum
}

// trialColumns heads what figures gives after the name.
const trialColumns = "queries/s\tleast–most\tp50 ms\tp99 ms\tCPU ms a query"

func (l *trial) figures() string {
	rates := l.each(func(r round) float64 { return r.rate })
	return fmt.Sprintf("%s\t%.0f\t%.0f–%.0f\t%.1f\t%.1f\t%.2f", l.name, l.rate(), slices.Min(rates), slices.Max(rates),
		median(l.each(func(r round) float64 { return r.p50.Seconds() * 1000 })), l.p99(), l.cpuPerQuery())
}

// rivals returns the results of the peers that were asked a workload.
func (r *race) rivals(workload int) (trials []*trial) {
	for _, e := range r.entrants[1:] {
		if e.trials[workload] != nil && !isBole(e.engine) {
			trials = append(trials, e.trials[workload])
		}
	}
	return trials
}

func (r *race) report(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nmachine\t%s\ndata\t%d profiles (%s), seed %d\n", hardware(), r.records, cmp.Or(r.file, "made up"), r.seed)
	if r.rare {
		fmt.Fprintln(w, "\ta tenth of the tags occur once")
	}
	fmt.Fprintln(w, "\nengine\tversion\tfile to searchable\trestart\tdisk\tmemory, loaded\tmemory, after the race")
	for _, e := range r.entrants {
		s := e.deployment()
		fmt.Fprintf(w, "%s\t%s\t%.1f s%[4]s\t%.1f s%[4]s\t%[6]d MB%[4]s\t%[7]s%[4]s\t%[8]s\n", s.name, s.version, e.fillTime.Seconds(), s.mark(), e.restartTime.Seconds(), e.disk/1e6, e.loaded, e.raced)
	}
	for _, e := range r.entrants {
		fmt.Fprint(w, e.deployment().footnote())
	}
	r.base.report(w, r.entrants[0])
	fmt.Fprintf(w, "\n%d connections; %d queries a class, dealt over %d rounds, of which the median\n", r.connections, r.queries, r.rounds)
	fmt.Fprintf(w, "class\tengine\t%s\tto the best peer\nthe limit\t%s\t\n", trialColumns, r.gin.figures())
	for i, h := range r.workloads {
		own, ratios := r.entrants[0].trials[i], ""
		if rivals := r.rivals(i); rivals != nil {
			quickest := slices.MaxFunc(rivals, func(a, b *trial) int { return cmp.Compare(a.rate(), b.rate()) })
			steadiest := slices.MinFunc(rivals, func(a, b *trial) int { return cmp.Compare(a.p99(), b.p99()) })
			ratios = fmt.Sprintf("rate %.2f×, p99 %.2f×", own.rate()/quickest.rate(), own.p99()/steadiest.p99())
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", h.name, own.figures(), ratios)
		for _, e := range r.entrants[1:] {
			if e.trials[i] != nil {
				fmt.Fprintf(w, "\t%s\t\n", e.trials[i].figures())
			}
		}
	}
	for _, e := range r.entrants {
		if e.short > 0 {
			fmt.Fprintf(w, "%s finds fewer records than have the typed tags in %d of %d queries\n", e.deployment().name, e.short, e.checked)
		}
	}
	if r.cliffs != nil {
		fmt.Fprintf(w, "\nBole on awkward queries\t%s\n", trialColumns)
	}
	for _, l := range r.cliffs {
		fmt.Fprintln(w, l.figures())
	}
	if r.onOpenSearch != nil {
		own, peer := r.entrantOf(r.onOpenSearch), r.entrantOf(r.direct)
		r.reportSearchTargets(w, own, peer)
		r.reportLoadTarget(w, own, peer)
	}
	if err := w.Flush(); err != nil || r.chartFile == "" {
		return err
	}
	return os.WriteFile(r.chartFile, r.chart(), 0o644)
}

// chart draws each class's rates as bars, in SVG.
func (r *race) chart() []byte {
	const left, longest, pitch = 150, 430, 20
	var most float64
	for _, e := range r.entrants {
		for _, l := range e.trials {
			if l != nil {
				most = max(most, l.rate())
			}
		}
	}
	var drawn strings.Builder
	y := 2 * pitch
	bar := func(name, colour string, l *trial) {
		width := longest * l.rate() / most
		fmt.Fprintf(&drawn, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="15" fill="%s"/><text x="%.0f" y="%d">%.0f</text>`+"\n",
			left-8, y, name, left, y-12, width, colour, left+width+6, y, l.rate())
		y += pitch
	}
	for i, h := range r.workloads {
		fmt.Fprintf(&drawn, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y+pitch/2, h.name)
		y += 3 * pitch / 2
		bar("Bole", "#b4452c", r.entrants[0].trials[i])
		for _, e := range r.entrants[1:] {
			if e.engine == r.onOpenSearch {
				bar(e.deployment().name, "#d99a8b", e.trials[i])
			} else if e.trials[i] != nil {
				bar(e.deployment().name+" "+e.deployment().version, "#9aa0a6", e.trials[i])
			}
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/><text x="12" y="22" font-size="15">Queries a second over %d profiles</text>
%s</svg>
`, y, r.records, &drawn)
}
