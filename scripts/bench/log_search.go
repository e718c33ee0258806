package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"bole/common/logsearch"
)

// searchesPerScan is how many searches a round times. Only the first has a scan, which takes far longer.
const searchesPerScan = 5

// searches times each class beside the scan. Round 0 warms up, and an id is drawn anew for every search.
func (b *logBench) searches(ctx context.Context) error {
	b.row("median of a search", "Bole", "rg -z on zstd", "scan / Bole", "matches")
	for _, c := range b.classes {
		progress("searching: " + c.name)
		var times, scans []float64
		var totals []int
		var differing string
		for i, term := range c.terms {
			result, took, err := b.search(ctx, i%nodes, c.path(b.files.searched, term))
			if err != nil {
				return err
			}
			if i < searchesPerScan {
				continue
			}
			total := len(result.Hits)
			if result.Total != nil {
				total = *result.Total
			}
			times, totals = append(times, took), append(totals, total)
			if c.firstPage || i%searchesPerScan != 0 {
				continue
			}
			lines, took, err := b.scan(ctx, c, term)
			if err != nil {
				return err
			}
			scans = append(scans, took)
			if lines != total {
				differing = fmt.Sprintf("%s is in %d entries, but the scan finds %d lines", term, total, lines)
			}
		}
		// The word is in the last column, since tabwriter takes a Chinese character for one cell wide.
		matches := strconv.Itoa(median(totals))
		if c.word != "" {
			matches += " of " + c.word
		}
		if differing != "" {
			// Only made-up logs are sure to have a term on one line of an entry, and in one spelling.
			if b.file == "" {
				return errors.New(differing)
			}
			matches += "; " + differing
		}
		if c.firstPage {
			b.row(c.name, inMilliseconds(median(times)), "", "", matches)
		} else {
			b.row(c.name, inMilliseconds(median(times)), inMilliseconds(median(scans)), fmt.Sprintf("%.1f", median(scans)/median(times)), matches)
		}
	}
	return nil
}

func inMilliseconds(seconds float64) string { return fmt.Sprintf("%.1f ms", seconds*1000) }

// search also returns the seconds until the reply was read whole.
func (b *logBench) search(ctx context.Context, node int, path string) (result logsearch.Result, seconds float64, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.bole.cluster.URL(node, path), nil)
	if err != nil {
		return result, 0, err
	}
	start := time.Now()
	reply, err := b.client.Do(request)
	if err != nil {
		return result, 0, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	seconds = time.Since(start).Seconds()
	if err != nil {
		return result, 0, err
	}
	if reply.StatusCode != http.StatusOK {
		return result, 0, fmt.Errorf("%s: status %d: %s", path, reply.StatusCode, body)
	}
	err = json.Unmarshal(body, &result)
	return result, seconds, err
}

// scan counts the lines that have a term, with ripgrep on every core.
func (b *logBench) scan(ctx context.Context, c logClass, term string) (lines int, seconds float64, _ error) {
	args := []string{"--no-config", "--no-ignore", "--search-zip", "--text", "--count", "--no-filename", "--fixed-strings"}
	if c.id != nil {
		args = append(args, "--word-regexp")
	}
	var counts strings.Builder
	cmd := exec.CommandContext(ctx, "rg", append(args, "--", strings.Trim(term, "*"), b.files.zstd)...)
	cmd.Stdout = &counts
	start := time.Now()
	_, err := runCommand(cmd)
	seconds = time.Since(start).Seconds()
	const noMatch = 1
	if err != nil && cmd.ProcessState.ExitCode() != noMatch {
		return 0, 0, err
	}
	for count := range strings.FieldsSeq(counts.String()) {
		n, err := strconv.Atoi(count)
		if err != nil {
			return 0, 0, fmt.Errorf("rg: %w", err)
		}
		lines += n
	}
	return lines, seconds, nil
}

func (b *logBench) profile(ctx context.Context) error {
	var names []string
	var trials []*trial
	for _, c := range b.classes {
		var paths []string
		for _, term := range c.terms {
			paths = append(paths, c.path(b.files.searched, term))
		}
		names, trials = append(names, c.name), append(trials, &trial{load: newLoad(b.bole.cluster.HTTP, paths)})
	}
	// One search at a time, as they were timed.
	o := b.options
	o.connections = 1
	return b.bole.profile(ctx, o, names, trials)
}
