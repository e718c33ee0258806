package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"bole/index/logs"
)

func runLogsAdd(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	f := newLogsFlags("add", "-stream NAME [flags] FILE|FOLDER|-...")
	f.StringVar(&f.stream, "stream", "", "`name` of the stream to add to, which is made if it is new (required)")
	encodingName := f.String("encoding", "utf-8", "`name` of the files' encoding, such as gb18030; a byte order mark overrides it")
	again := f.Bool("again", false, "also add the entries of known files that were dropped or lost")
	follow := f.Bool("follow", false, "go on as the files grow and rotate, until Ctrl-C")
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	paths := slices.DeleteFunc(slices.Clone(f.operands), func(path string) bool { return path == "-" })
	piped := len(paths) < len(f.operands)
	from, err := logEncoding(*encodingName)
	switch {
	case err != nil:
		return usageError{err}
	case f.stream == "":
		return f.misuse("give -stream, the name of the stream to add to")
	case len(f.operands) == 0 || slices.Contains(paths, ""):
		return f.misuse("name the files or folders to add, or - for standard input")
	case *follow && piped && len(paths) > 0:
		return f.misuse("-follow takes either files or standard input")
	}
	store, err := f.open()
	if err != nil {
		return err
	}
	defer store.Close()
	adder, err := store.NewAdder(f.stream)
	if err != nil {
		return usageError{err}
	}
	adder.Host, err = os.Hostname()
	if err != nil {
		return err
	}
	report := &addReport{stdout: stdout, stderr: stderr, stream: f.stream, said: map[string]bool{}}
	adder.Encoding, adder.Again, adder.Report = from, *again, report.note
	if *follow && !piped {
		adder.Report = report.noteFollowed
		adder.Follow(ctx, paths)
	} else {
		err = adder.AddFiles(ctx, paths)
		if err == nil && piped {
			err = adder.AddPipe(ctx, os.Stdin)
		}
	}
	report.finish()
	switch {
	case errors.Is(err, context.Canceled) && *follow:
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; run the command again to add the rest")
	case err != nil:
		return fmt.Errorf("the log store %s: %w; once that is mended, run the command again to add the rest", f.storeIn(f.dataDir), err)
	}
	// A signal is how -follow ends, so it must not stop the merge.
	if err := adder.Tidy(context.WithoutCancel(ctx), true); err != nil {
		fmt.Fprintf(stderr, "bole: the entries are stored, but their parts were not merged: %v\n", err)
	}
	if report.failed > 0 {
		return fmt.Errorf("%s could not be read in full", plural(report.failed, "file", "files"))
	}
	return nil
}

// logEncoding returns nil for UTF-8, whose decoder would replace the bytes that are not valid.
func logEncoding(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	switch {
	case err != nil || named == encoding.Replacement:
		return nil, fmt.Errorf("-encoding %q is unknown; try utf-8, gb18030, big5 or utf-16le", name)
	case named == unicode.UTF8:
		return nil, nil
	}
	return named, nil
}

// addReport prints what became of each file.
type addReport struct {
	stdout, stderr io.Writer
	stream         string
	// counts is that of the file name, whose line is printed once the next begins.
	name   string
	counts logs.Counts
	// said has what is printed only once under -follow.
	said          map[string]bool
	total, failed int
}

func (r *addReport) note(name string, counts logs.Counts, err error) {
	if name != r.name {
		r.endFile()
	}
	r.name, r.total = name, r.total+counts.Entries
	r.counts.Add(counts)
	if err == nil {
		return
	}
	if r.counts.Entries > 0 {
		r.endFile()
	}
	r.name = ""
	r.warn(name, err)
	r.failed++
}

// noteFollowed prints a file's line only when it has news, or there would be two a second.
func (r *addReport) noteFollowed(name string, counts logs.Counts, err error) {
	r.total += counts.Entries
	if (counts.Entries > 0 || counts.NotText) && r.isNew(fmt.Sprint(name, counts.Untimed > 0, counts.NotUTF8 > 0)) || counts.Split > 0 {
		r.print(name, counts)
	}
	switch {
	case err == nil:
	case name == "":
		r.warn("the log store fails, and is tried again until it works", err)
	case r.isNew(name + err.Error()):
		r.warn(name, err)
	}
}

func (r *addReport) isNew(news string) bool {
	known := r.said[news]
	r.said[news] = true
	return !known
}

func (r *addReport) warn(subject string, err error) {
	if failure, ok := errors.AsType[*os.PathError](err); ok && failure.Path == subject {
		err = failure.Err
	}
	fmt.Fprintf(r.stderr, "bole: %s: %v\n", subject, err)
}

func (r *addReport) endFile() {
	if r.name != "" {
		r.print(r.name, r.counts)
	}
	r.name, r.counts = "", logs.Counts{}
}

func (r *addReport) print(name string, c logs.Counts) {
	fmt.Fprintf(r.stdout, "%s: %s added, %d without a time\n", name, plural(c.Entries, "entry", "entries"), c.Untimed)
	for _, warning := range c.Warnings() {
		fmt.Fprintf(r.stderr, "bole: %s: %s\n", name, warning)
	}
}

func (r *addReport) finish() {
	r.endFile()
	fmt.Fprintf(r.stdout, "%s added to %s\n", plural(r.total, "entry", "entries"), r.stream)
}
