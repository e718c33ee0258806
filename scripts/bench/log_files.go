package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bole/scripts/internal/logcorpus"
)

const madeUpLogDays = 30

// logFiles is the input of the benchmark of logs.
type logFiles struct {
	// streams has the files of each stream.
	streams map[string][]string
	bytes   int64
	// searched is the stream app, or else the largest. zstd is a folder of its files, compressed for the scan.
	searched, zstd string
	// digest stands for the files' paths, sizes and times.
	digest string
}

// prepareLogs makes what the work folder lacks.
func prepareLogs(ctx context.Context, o options, work string) (*logFiles, error) {
	folder := o.file
	if folder == "" {
		folder = filepath.Join(work, "text")
		err := fillOnce(folder, fmt.Sprintf("%d MB of logs, seed %d", o.logMegabytes, o.seed), func() error {
			progress("making up logs")
			return logcorpus.Write(ctx, folder, logcorpus.Options{Bytes: int64(o.logMegabytes) * 1e6, Days: madeUpLogDays,
				Until: time.Date(2026, 7, 1, 0, 0, 0, 0, logcorpus.Zone()), Seed: o.seed, Streams: logcorpus.Streams()})
		})
		if err != nil {
			return nil, err
		}
	}
	files, err := listLogs(folder)
	if err != nil {
		return nil, err
	}
	files.zstd = filepath.Join(work, "zstd")
	return files, fillOnce(files.zstd, "logs with the digest "+files.digest, func() error {
		progress("compressing for the scan")
		args := append([]string{"-q", "-f", "--output-dir-flat", files.zstd}, files.streams[files.searched]...)
		_, err := runCommand(exec.CommandContext(ctx, "zstd", args...))
		return err
	})
}

// fillOnce empties a folder and calls fill, unless an earlier run has filled it from the same source.
func fillOnce(folder, source string, fill func() error) error {
	mark := folder + ".json"
	done, err := readKept(mark, source, nil)
	if done || err != nil {
		return err
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return writeKept(mark, source, nil)
}

// listLogs puts each file of a folder in the stream that its name begins with, up to a hyphen or a dot.
func listLogs(folder string) (*logFiles, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("want a folder of logs: %w", err)
	}
	files, sizes, digest := &logFiles{streams: map[string][]string{}}, map[string]int64{}, sha256.New()
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		stream, _, _ := strings.Cut(strings.ReplaceAll(entry.Name(), ".", "-"), "-")
		if stream == "" || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		if ext := filepath.Ext(path); ext == ".gz" || ext == ".zst" {
			return nil, fmt.Errorf("%s is compressed; the comparison with gzip needs plain files", path)
		}
		files.streams[stream] = append(files.streams[stream], path)
		files.bytes += info.Size()
		sizes[stream] += info.Size()
		if sizes[stream] > sizes[files.searched] {
			files.searched = stream
		}
		fmt.Fprintln(digest, path, info.Size(), info.ModTime().UnixNano())
	}
	if files.bytes == 0 {
		return nil, fmt.Errorf("%s has no log files", folder)
	}
	if sizes["app"] > 0 {
		files.searched = "app"
	}
	files.digest = fmt.Sprintf("%.8x", digest.Sum(nil))
	return files, nil
}
