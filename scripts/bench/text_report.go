package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

func (r *textRace) report(out io.Writer) error {
	w, scan, own := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), r.input.scan, r.entrants[0]
	fmt.Fprintf(w, "\nmachine\t%s\ndata\t%d texts (%s), %d MB of UTF-8\n", hardware(), scan.Texts, r.input.source, scan.Bytes/1e6)
	fmt.Fprintf(w, "checked\tBole's totals for %d queries equal a plain scan's\n", len(scan.Probes))

	fmt.Fprintln(w, "\nengine\tversion\tfile to searchable\trestart\tindex on disk\tmemory, loaded\tmemory, after the race")
	for _, e := range r.entrants {
		s := e.deployment()
		fmt.Fprintf(w, "%s\t%s\t%.1f s%s\t%.1f s\t%d MB, %.2f× the text\t%s%s\t%s\n", s.name, s.version, e.fillTime.Seconds(), s.mark(),
			e.restartTime.Seconds(), e.disk/1e6, float64(e.disk)/float64(scan.Bytes), e.loaded, s.mark(), e.raced)
	}
	for _, e := range r.entrants {
		fmt.Fprint(w, e.deployment().footnote())
	}
	for _, peer := range r.entrants[1:] {
		fmt.Fprintf(w, "From file to searchable, Bole takes %.2f× the time of %s.\n", own.fillTime.Seconds()/peer.fillTime.Seconds(), peer.deployment().name)
	}
	r.base.report(w, &own.entrant)

	fmt.Fprintf(w, "\n%d connections; the median of %d turns of %s\n", r.connections, r.rounds, r.turn)
	fmt.Fprintf(w, "class\tengine\t%s\tmean total\tasks a query\tto the peer\n", trialColumns)
	for i, workload := range r.workloads {
		name, ratios := workload.name, ""
		for _, peer := range r.entrants[1:] {
			ratios = fmt.Sprintf("rate %.2f×, p99 %.2f×", own.trials[i].rate()/peer.trials[i].rate(), own.trials[i].p99()/peer.trials[i].p99())
		}
		for _, e := range r.entrants {
			t := e.trials[i]
			fmt.Fprintf(w, "%s\t%s\t%d\t%.1f\t%s\n", name, t.figures(), e.matches[i], float64(t.queries())/float64(len(workload.timed)), ratios)
			name, ratios = "", ""
		}
	}
	return w.Flush()
}
