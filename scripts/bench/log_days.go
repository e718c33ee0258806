package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// oneDay is what newly started nodes take to search the last day.
type oneDay struct {
	// first and median are in seconds.
	first, median float64
	// private is that of the largest node afterwards, in kibibytes.
	private int64
	matches int
}

// fewerDays shows whether the days that nobody asks about cost anything. It drops nine tenths of them.
func (b *logBench) fewerDays(ctx context.Context) error {
	days, err := filepath.Glob(filepath.Join(b.store(), b.files.searched, "????-??-??"))
	if err != nil {
		return err
	}
	if len(days) < 2 {
		progress("the logs have one day, so there are none to drop")
		return nil
	}
	tenth, last := max(len(days)/10, 1), filepath.Base(days[len(days)-1])
	progress("searching one day")
	all, err := b.searchOneDay(ctx, last)
	if err != nil {
		return err
	}
	for stream := range b.files.streams {
		if _, err := b.command(ctx, "drop", "-stream", stream, "-before", filepath.Base(days[len(days)-tenth])); err != nil {
			return err
		}
	}
	few, err := b.searchOneDay(ctx, last)
	if err != nil {
		return err
	}
	if all.matches != few.matches {
		return fmt.Errorf("%s had %d matches, and has %d without the earlier days", last, all.matches, few.matches)
	}
	b.row("one day, "+b.classes[0].name, fmt.Sprintf("of %d days", len(days)), fmt.Sprintf("of %d", tenth), "all / a tenth")
	b.row("first search after a start", inMilliseconds(all.first), inMilliseconds(few.first), quotient(all.first, few.first))
	b.row("median of a search", inMilliseconds(all.median), inMilliseconds(few.median), quotient(all.median, few.median))
	b.row("largest node's private memory", inMegabytes(all.private*1024), inMegabytes(few.private*1024), quotient(all.private, few.private))
	return nil
}

// searchOneDay starts the nodes, searches for the terms of the first class, and stops them.
func (b *logBench) searchOneDay(ctx context.Context, day string) (got oneDay, _ error) {
	if err := b.bole.start(ctx); err != nil {
		return got, err
	}
	if err := b.settle(ctx); err != nil {
		return got, err
	}
	c := b.classes[0]
	var times []float64
	for i, term := range c.terms {
		result, took, err := b.search(ctx, i%nodes, c.path(b.files.searched, term)+"&from="+day)
		if err != nil {
			return got, err
		}
		times = append(times, took)
		got.matches += *result.Total
	}
	got.first, got.median, got.private = times[0], median(times), b.largestNode()
	return got, b.stop(ctx)
}
