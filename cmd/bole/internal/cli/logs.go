package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"bole/common/logsearch"
	"bole/index/logs"
)

const logsUsage = `Usage: bole logs COMMAND [flags]

  add     add files, folders or standard input to a stream
  search  print a stream's matching entries, oldest first
  list    list the streams and their sizes
  verify  check every part, and remake damaged indexes
  drop    remove a stream's days before a date

None needs a running node. bole logs COMMAND -h lists a command's flags.
`

// errNoMatch gives exit code 1 and no message, as in grep.
var errNoMatch = errors.New("no entry matches")

// searchError gives exit code 2, since 1 means errNoMatch.
type searchError struct{ error }

func runLogs(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if len(args) == 0 {
		return usageError{errors.New("bole logs takes a command: add, search, list, verify or drop")}
	}
	switch command, rest := args[0], args[1:]; command {
	case "add":
		return runLogsAdd(ctx, rest, stdout, stderr)
	case "search":
		return runLogsSearch(ctx, rest, stdout)
	case "list":
		return runLogsList(ctx, rest, stdout)
	case "verify":
		return runLogsVerify(ctx, rest, stdout)
	case "drop":
		return runLogsDrop(ctx, rest, stdout)
	case "help", "-h", "-help", "--help":
		_, err := io.WriteString(stdout, logsUsage)
		return err
	default:
		return usageError{fmt.Errorf("unknown command %q; bole logs help lists the commands", command)}
	}
}

func runLogsSearch(ctx context.Context, args []string, stdout io.Writer) error {
	var selection logsearch.Selection
	f := newLogsFlags("search", "-stream NAME [flags] [--] [QUERY]")
	f.StringVar(&selection.Stream, "stream", "", "`name` of the stream to search (required)")
	f.StringVar(&selection.From, "from", "", "first date or `time`, such as 2026-03-01 or '2026-03-01 09:30'")
	f.StringVar(&selection.To, "to", "", "date or `time` before which the entries must be")
	f.StringVar(&selection.Regex, "regex", "", "RE2 `pattern` that an entry must match too")
	f.StringVar(&selection.Filter, "filter", "", "`condition` on an entry's fields, such as 'status >= 500'")
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	if selection.Stream == "" {
		return f.misuse("give -stream, the name of the stream to search")
	}
	selection.Q = strings.Join(f.operands, " ")
	store, err := f.open()
	if err != nil {
		return searchError{err}
	}
	defer store.Close()
	out := bufio.NewWriterSize(stdout, 64<<10)
	entries, err := store.Export(ctx, selection, out)
	if err := cmp.Or(err, out.Flush()); err != nil {
		return searchError{err}
	}
	if entries == 0 {
		return errNoMatch
	}
	return nil
}

func runLogsList(ctx context.Context, args []string, stdout io.Writer) error {
	f := newLogsFlags("list", "[flags]")
	if err := f.parseOnlyFlags(args, stdout); err != nil {
		return err
	}
	store, err := f.open()
	if err != nil {
		return err
	}
	defer store.Close()
	streams, err := store.Streams(ctx, true)
	if err != nil {
		return err
	}
	if len(streams) == 0 {
		_, err := fmt.Fprintf(stdout, "%s has no stream; bole logs add makes one\n", f.storeIn(f.dataDir))
		return err
	}
	var unreadable []error
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STREAM\tENTRIES\tBYTES\tSTORED\tFIRST DAY\tLAST DAY")
	for _, s := range streams {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n", s.Name, s.Entries, s.Bytes, s.StoredBytes, s.FirstDay, s.LastDay)
		if len(s.Missing) > 0 {
			unreadable = append(unreadable, fmt.Errorf("%s: %w", s.Name, logsearch.Unreadable(s.Missing...)))
		}
	}
	return errors.Join(append(unreadable, table.Flush())...)
}

func runLogsVerify(ctx context.Context, args []string, stdout io.Writer) error {
	f := newLogsFlags("verify", "[flags]")
	f.StringVar(&f.stream, "stream", "", "`name` of the stream to check (default all)")
	if err := f.parseOnlyFlags(args, stdout); err != nil {
		return err
	}
	store, err := f.open()
	if err != nil {
		return err
	}
	defer store.Close()
	var parts, remade, damaged int
	err = store.Verify(ctx, f.stream, func(v logs.Verdict) {
		if !v.Ledger {
			parts++
		}
		if v.Damage != nil {
			damaged++
			fmt.Fprintf(stdout, "%s: cannot be read: %v\n", v.Path, v.Damage)
		} else if v.Remade != nil {
			remade++
			fmt.Fprintf(stdout, "%s: remade its index: %v\n", v.Path, v.Remade)
		}
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "%s checked, %s remade, %d damaged\n", plural(parts, "part", "parts"), plural(remade, "index", "indexes"), damaged)
	if damaged > 0 {
		return fmt.Errorf("%s cannot be read; restore from a backup, or delete a damaged part's .zst and .idx and run bole logs add -again on the original files", plural(damaged, "file", "files"))
	}
	return err
}

func runLogsDrop(ctx context.Context, args []string, stdout io.Writer) error {
	f := newLogsFlags("drop", "-stream NAME -before DAY [flags]")
	f.StringVar(&f.stream, "stream", "", "`name` of the stream (required)")
	before := f.String("before", "", "first `day` to keep, such as 2026-03-01 (required)")
	if err := f.parseOnlyFlags(args, stdout); err != nil {
		return err
	}
	if f.stream == "" || *before == "" {
		return f.misuse("give -stream and -before, the first day to keep")
	}
	store, err := f.open()
	if err != nil {
		return err
	}
	defer store.Close()
	days, err := store.Drop(ctx, f.stream, *before)
	if len(days) > 0 {
		fmt.Fprintf(stdout, "%s: dropped %s, from %s to %s\n", f.stream, plural(len(days), "day", "days"), days[0], days[len(days)-1])
	} else if err == nil {
		fmt.Fprintf(stdout, "%s has no day before %s\n", f.stream, *before)
	}
	return err
}

func plural(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}
