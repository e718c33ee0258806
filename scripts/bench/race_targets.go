package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// The targets of Bole on OpenSearch.
const (
	// targetCPU is the most of Bole's own for a search, in milliseconds.
	targetCPU = 0.3
	// targetShare is the least of the peer's rate on whole tags, in percent.
	targetShare = 70.0
	// targetLoad is the most time for the first load, in plain bulk loads.
	targetLoad = 1.5
	// targetDelay is the most from a commit until it is searchable, at p99.
	targetDelay = 1500 * time.Millisecond
)

func verdict(met bool, target string, args ...any) string {
	if met {
		return fmt.Sprintf(target, args...) + ": met"
	}
	return fmt.Sprintf(target, args...) + ": MISSED"
}

// reportSearchTargets compares Bole on OpenSearch with the peer, which may be nil.
func (r *race) reportSearchTargets(w io.Writer, own, peer *entrant) {
	fmt.Fprintf(w, "\n%s\tBole's CPU ms a search\ttarget\tOpenSearch's\tthe peer's\tshare of the peer's rate\ttarget\n", own.deployment().name)
	for i, h := range r.workloads {
		t := own.trials[i]
		nodesCPU := t.perQuery(func(r round) time.Duration { return r.nodesCPU })
		fmt.Fprintf(w, "%s\t%.3f\t%s\t%.3f\t", h.name, nodesCPU, verdict(nodesCPU <= targetCPU, "at most %.1f", targetCPU), t.cpuPerQuery()-nodesCPU)
		if peer == nil {
			fmt.Fprintln(w, "-\t-\t-")
			continue
		}
		// The share is taken within each round, where both answered the same queries seconds apart.
		var shares []float64
		for number, result := range t.rounds {
			shares = append(shares, 100*result.rate/peer.trials[i].rounds[number].rate)
		}
		target := "-"
		if !h.typed {
			target = verdict(median(shares) >= targetShare, "at least %.0f%%", targetShare)
		}
		fmt.Fprintf(w, "%.3f\t%.0f%% (%.0f–%.0f)\t%s\n", peer.trials[i].cpuPerQuery(), median(shares), slices.Min(shares), slices.Max(shares), target)
	}
}

// reportLoadTarget also gives what the load costs for each profile. The peer may be nil.
func (r *race) reportLoadTarget(w io.Writer, own, peer *entrant) {
	s, records := own.deployment(), float64(r.records)
	fromTable := own.fillTime - s.cost.Import
	fmt.Fprintf(w, "\nfirst load\ttime\tto the bulk load\ttarget\n")
	times, target, timesWithImport := "-", "-", "-"
	if peer != nil {
		bulk := peer.fillTime.Seconds()
		fmt.Fprintf(w, "the peer's bulk load%s\t%.1f s\t-\t-\n", peer.deployment().mark(), bulk)
		times, timesWithImport = fmt.Sprintf("%.2f×", fromTable.Seconds()/bulk), fmt.Sprintf("%.2f×", own.fillTime.Seconds()/bulk)
		target = verdict(fromTable.Seconds() <= targetLoad*bulk, "at most %.1f×", targetLoad)
	}
	fmt.Fprintf(w, "from the filled table%s\t%.1f s\t%s\t%s\n", s.mark(), fromTable.Seconds(), times, target)
	fmt.Fprintf(w, "from the file, with the import%s\t%.1f s\t%s\t-\n", s.mark(), own.fillTime.Seconds(), timesWithImport)

	fmt.Fprintln(w, "\ncost of that load\tindex bytes a profile\tCPU s: OpenSearch\tits force merge\tBole\tdatabase\trows read a profile\tbytes sent a profile")
	fmt.Fprintf(w, "%s%s\t%.0f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.0f\n", s.name, s.mark(), float64(s.cost.IndexBytes)/records, s.cost.OpenSearchCPU.Seconds(),
		s.cost.MergeCPU.Seconds(), s.cost.BoleCPU.Seconds(), s.cost.Database.CPU.Seconds(), float64(s.cost.Database.RowsRead)/records, float64(s.cost.Database.BytesSent)/records)
	if peer != nil {
		s := peer.deployment()
		fmt.Fprintf(w, "%s%s\t%.0f\t%.1f\t%.1f\t-\t-\t-\t-\n", s.name, s.mark(), float64(s.cost.IndexBytes)/records, s.cost.OpenSearchCPU.Seconds(), s.cost.MergeCPU.Seconds())
	}
}

// reportFollowing gives the medians of the rounds, and the delays of all their markers.
func reportFollowing(w io.Writer, settings []*setting) {
	fmt.Fprintln(w, "writes\trows/s\tqueries/s\tcores: Bole\tOpenSearch\tdatabase\tcommit to searchable\ttarget")
	for _, s := range settings {
		var writes, searches, serving, backend, database []float64
		for _, p := range s.periods {
			writes, searches = append(writes, p.writeRate), append(searches, p.searchRate)
			serving, backend, database = append(serving, p.nodesCPU), append(backend, p.openSearchCPU), append(database, p.databaseCPU)
		}
		delay, target := "-", "-"
		if s.marked {
			delays := slices.Sorted(slices.Values(s.delays()))
			delay, target = percentiles(delays), verdict(delays[len(delays)*99/100] <= targetDelay, "p99 at most %d ms", targetDelay.Milliseconds())
		}
		fmt.Fprintf(w, "%s\t%.0f\t%.0f\t%.2f\t%.2f\t%.2f\t%s\t%s\n", s.name, median(writes), median(searches), median(serving), median(backend), median(database), delay, target)
	}
}
