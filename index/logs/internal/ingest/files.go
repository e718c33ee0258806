package ingest

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"bole/index/logs/internal/entry"
)

// found is a file that a path leads to.
type found struct {
	path string
	info fs.FileInfo
	// inFolder says that nobody named it.
	inFolder bool
	// rotatedFrom is set if it is only named like a path that is followed.
	rotatedFrom string
}

// list returns the files of some paths. It reports those that cannot be read, and passes over hidden ones and the store itself.
func (a *Adder) list(paths []string, failed func(path string, err error)) (files []found) {
	own, _ := os.Stat(a.Store.Files.String())
	var visit func(path string, inFolder bool)
	visit = func(path string, inFolder bool) {
		info, err := os.Stat(path)
		var entries []os.DirEntry
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			files = append(files, found{path: path, info: info, inFolder: inFolder})
		case info.IsDir() && !os.SameFile(info, own):
			// A link to a folder could lead in a circle.
			if link, _ := os.Lstat(path); !inFolder || link != nil && link.IsDir() {
				entries, err = os.ReadDir(path)
			}
		case !inFolder:
			err = errors.New("it is no file or folder of logs; send a pipe to standard input, and name - in its place")
		}
		if err != nil {
			failed(path, err)
		}
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), ".") {
				visit(filepath.Join(path, e.Name()), true)
			}
		}
	}
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		visit(path, false)
	}
	return files
}

// rotatedEnding is what logrotate and its kin add to a name.
var rotatedEnding = regexp.MustCompile(`^[._-]\d[\d._-]*(\.gz|\.zst)?$`)

// rotatedBeside returns the files that a named one has been rotated to. They may have its last lines.
func rotatedBeside(path string) (files []found) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		if ending, ok := strings.CutPrefix(e.Name(), filepath.Base(path)); ok && rotatedEnding.MatchString(ending) {
			if info, err := os.Stat(path + ending); err == nil && info.Mode().IsRegular() {
				files = append(files, found{path: path + ending, info: info, rotatedFrom: path})
			}
		}
	}
	return files
}

// isText takes a run of NULs at the start for the hole that truncating leaves.
func (in *input) isText() bool {
	lines, done, err := in.lines(0)
	if err != nil {
		return true
	}
	defer done()
	line, _ := lines.Next()
	return !bytes.Contains(bytes.TrimLeft(line[:min(len(line), entry.MaxBytes/4096)], "\x00"), []byte{0})
}

// addFile adds what is new in an open file, and reports on it. Its error is that of the store.
func (a *Adder) addFile(ctx context.Context, in *input, f found) error {
	info, err := in.file.Stat()
	if err != nil {
		a.Report(in.name, Counts{}, err)
		return nil
	}
	in.size, in.modified, in.encoding = info.Size(), info.ModTime(), a.Encoding
	if f.inFolder && in.resume == nil && !in.isText() {
		a.Report(in.name, Counts{NotText: true}, nil)
		return nil
	}
	counts, err := a.add(ctx, in)
	if errors.Is(err, errChanged) {
		a.Report(in.name, counts, nil)
		counts, err = a.add(ctx, in)
	}
	if unreadable, ok := errors.AsType[readError](err); !ok {
		if err == nil || counts.Entries > 0 {
			a.Report(in.name, counts, nil)
		}
		return err
	} else if f.rotatedFrom == "" {
		a.Report(in.name, counts, unreadable)
	} else {
		// It is still being packed.
		a.Report(in.name, counts, nil)
	}
	return nil
}

// AddFiles adds files and folders. It goes on past one that cannot be read, and stops at an error of the store.
func (a *Adder) AddFiles(ctx context.Context, paths []string) error {
	for _, f := range a.list(paths, func(path string, err error) { a.Report(path, Counts{}, err) }) {
		file, err := os.Open(f.path)
		if err != nil {
			a.Report(f.path, Counts{}, err)
			continue
		}
		if err := errors.Join(a.addFile(ctx, &input{name: f.path, file: file}, f), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// inode tells a file under any name.
type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Its type differs between systems.
}

func unchanged(a, b fs.FileInfo) bool {
	return a != nil && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// pause returns when it is time to look at the inputs again, or ctx has ended.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
