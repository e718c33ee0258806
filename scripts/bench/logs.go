package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"bole/common/testkit/proctest"
)

// logBench measures log search against gzip and a plain scan.
type logBench struct {
	options
	files   *logFiles
	classes []logClass
	bole    *bole
	client  *http.Client
	table   *tabwriter.Writer
}

func findLogTools() error {
	for _, program := range []string{"gzip", "zstd", "rg"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("the benchmark of logs needs %s (on Debian, apt-get install gzip zstd ripgrep)", program)
		}
	}
	return nil
}

func runLogs(ctx context.Context, o options, out io.Writer) error {
	if err := findLogTools(); err != nil {
		return err
	}
	work, release, err := workFolder(o.keep)
	if err != nil {
		return err
	}
	defer release()
	folder, err := os.MkdirTemp("", "bole-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	b := &logBench{options: o, client: &http.Client{Transport: &http.Transport{}}, table: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	b.bole, err = newBole(build{"Bole", o.bin}, folder, 0)
	if err != nil {
		return err
	}
	defer b.bole.cluster.Close()
	ports, err := proctest.Reserve(nodes)
	if err != nil {
		return err
	}
	defer ports.Release()
	b.bole.configure(o, ports.Addresses)
	b.files, err = prepareLogs(ctx, o, work)
	if err != nil {
		return err
	}
	b.classes, err = drawLogClasses(b.files.streams[b.files.searched], (1+o.rounds)*searchesPerScan, o.seed)
	if err != nil {
		return err
	}
	// A failure still prints the rows that came before it.
	err = b.measure(ctx)
	fmt.Fprintf(out, "\nmachine  %s\nlogs     %s (%s), seed %d; %d nodes search the stream %s\n\n",
		hardware(), inMegabytes(b.files.bytes), cmp.Or(o.file, "made up"), o.seed, nodes, b.files.searched)
	return errors.Join(err, b.table.Flush())
}

func (b *logBench) measure(ctx context.Context) error {
	for _, step := range []func(context.Context) error{b.add, b.bole.start, b.settle, b.searches} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	b.row("largest node's private memory", inMegabytes(b.largestNode()*1024))
	b.row()
	for _, step := range []func(context.Context) error{b.profile, b.stop, b.fewerDays} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// add compresses the files with gzip, and then adds them to the store.
func (b *logBench) add(ctx context.Context) error {
	streams := slices.Sorted(maps.Keys(b.files.streams))
	var gzipped byteCounter
	var gzip, bole usage
	for _, stream := range streams {
		progress("gzip: " + stream)
		cmd := exec.CommandContext(ctx, "gzip", append([]string{"-6", "-c"}, b.files.streams[stream]...)...)
		cmd.Stdout = &gzipped
		used, err := runCommand(cmd)
		if err != nil {
			return err
		}
		gzip = gzip.then(used)
		progress("adding: " + stream)
		used, err = b.command(ctx, "add", append([]string{"-stream", stream}, b.files.streams[stream]...)...)
		if err != nil {
			return err
		}
		bole = bole.then(used)
	}
	stored, index, err := storeBytes(b.store())
	if err != nil {
		return err
	}
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }
	b.row("adding "+strings.Join(streams, ", "), "Bole", "gzip -6", "Bole / gzip")
	b.row("size", inMegabytes(stored), inMegabytes(int64(gzipped)), quotient(stored, int64(gzipped)))
	b.row("  of which the index", inMegabytes(index), "", quotient(index, int64(gzipped)))
	b.row("CPU", seconds(bole.cpu), seconds(gzip.cpu), quotient(bole.cpu, gzip.cpu))
	b.row("time", seconds(bole.wall), seconds(gzip.wall), quotient(bole.wall, gzip.wall))
	b.row("peak resident memory", inMegabytes(bole.peak*1024))
	b.row()
	return nil
}

// settle waits for a second in which the nodes are nearly idle, so that no merge or start-up work runs beside the searches.
func (b *logBench) settle(ctx context.Context) error {
	const mostSeconds = 15
	for range mostSeconds {
		before := cpuOf(b.bole.cluster.Nodes)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
		if cpuOf(b.bole.cluster.Nodes)-before < 100*time.Millisecond {
			return nil
		}
	}
	progress("the nodes are still busy, which will slow the searches")
	return nil
}

func (b *logBench) stop(ctx context.Context) error {
	b.client.CloseIdleConnections()
	for _, node := range b.bole.cluster.Nodes {
		if err := node.Stop(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *logBench) store() string { return filepath.Join(b.bole.cluster.DataDir, "logs") }

// command runs one of the commands under bole logs.
func (b *logBench) command(ctx context.Context, name string, args ...string) (usage, error) {
	args = append([]string{"logs", name, "-data_dir", b.bole.cluster.DataDir}, args...)
	return runCommand(exec.CommandContext(ctx, b.bole.cluster.Programs.Bole, args...))
}

// largestNode returns the most private memory of any node, in kibibytes.
func (b *logBench) largestNode() (private int64) {
	for node := range nodes {
		private = max(private, memoryOf(b.bole.cluster.Nodes[node:node+1]).private)
	}
	return private
}

// row gives every line all the cells, since a shorter line would end the alignment of its columns.
func (b *logBench) row(cells ...string) {
	var all [5]string
	copy(all[:], cells)
	fmt.Fprintln(b.table, strings.Join(all[:], "\t"))
}

// storeBytes adds up the lengths of files, which is how gzip's output is counted.
func storeBytes(store string) (all, index int64, _ error) {
	err := filepath.Walk(store, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		all += info.Size()
		if filepath.Ext(path) == ".idx" {
			index += info.Size()
		}
		return nil
	})
	return all, index, err
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func inMegabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

func quotient[T ~int64 | float64](a, b T) string { return fmt.Sprintf("%.2f", float64(a)/float64(b)) }
