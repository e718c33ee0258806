package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
)

// setUp reports what all sections share.
func (b *bench) setUp(ctx context.Context, out io.Writer) error {
	shards, err := b.shards(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nmachine\t%s\n", hardware())
	fmt.Fprintf(out, "data\t%d profiles (%s), seed %d\n", b.records, cmp.Or(b.file, "made up"), b.seed)
	fmt.Fprintf(out, "database\t%s; %d nodes follow it by %s\n", b.database, nodes, shards[0].Following)
	fmt.Fprintf(out, "import\t%.1f s\n", b.importTime.Seconds())
	fmt.Fprintf(out, "load\t%.1f s\n", b.loadTime.Seconds())
	fmt.Fprintf(out, "memory, loaded\t%s\n", b.loaded)
	return nil
}

// print takes the ratio within each round, so that both rates were measured under the same machine load.
func (s *subject) print(w io.Writer, gin *subject, matches string) {
	var rates, ratios, p50s, p99s []float64
	for i, result := range s.rounds {
		rates = append(rates, result.rate)
		ratios = append(ratios, result.rate/gin.rounds[i].rate)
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
