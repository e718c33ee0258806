package ingest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// pollInterval is the pause between two looks at the files. Each that finds something new writes a part.
	pollInterval = 500 * time.Millisecond
	// A file stays open until it has been quiet for keepOpen, since its writer may go on after it is renamed or deleted.
	keepOpen = 5 * time.Minute
	// maxOpen leaves a process most of its usual 1,024 descriptors.
	maxOpen = 256
)

// followed is a file that has been seen.
type followed struct {
	input
	found found
	// added is how it was when it was last added, and quiet since when it has been so.
	added fs.FileInfo
	quiet time.Time
}

func (f *followed) close() {
	if f.file != nil {
		_ = f.file.Close()
		f.file = nil
	}
}

type follower struct {
	*Adder
	paths []string
	began time.Time
	files map[inode]*followed
	// resumed has the paths of which a rotated file was added before.
	resumed map[string]bool
	// failures has the paths that failed in the last look, with "" for the store, and failing those of this one.
	failures, failing map[string]bool
}

// Follow adds files and folders, and goes on as they grow and rotate, until ctx ends. It outlasts any error.
func (a *Adder) Follow(ctx context.Context, paths []string) {
	f := a.newFollower(paths)
	defer f.close()
	for ; ctx.Err() == nil; pause(ctx, pollInterval) {
		err := f.poll(ctx)
		if err == nil {
			err = a.Tidy(ctx, false)
		}
		if err != nil && ctx.Err() == nil {
			f.fail("", err)
		}
	}
}

func (a *Adder) newFollower(paths []string) *follower {
	return &follower{Adder: a, paths: paths, began: time.Now(), files: map[inode]*followed{}, resumed: map[string]bool{}}
}

func (f *follower) close() {
	for _, file := range f.files {
		file.close()
	}
}

// fail reports an error once for as long as it lasts.
func (f *follower) fail(path string, err error) {
	if !f.failures[path] {
		f.Report(path, Counts{}, err)
	}
	f.failing[path] = true
}

func (f *follower) poll(ctx context.Context) error {
	f.failures, f.failing = f.failing, map[string]bool{}
	var files []found
	for _, path := range f.paths {
		if absolute, err := filepath.Abs(path); err == nil {
			files = append(files, rotatedBeside(absolute)...)
		}
	}
	files = append(files, f.list(f.paths, func(path string, err error) {
		// A file is absent for a moment as it is rotated.
		if !errors.Is(err, fs.ErrNotExist) || f.failures == nil {
			f.fail(path, err)
		}
	})...)
	listed := map[inode]bool{}
	for _, each := range files {
		key := inodeOf(each.info)
		if f.files[key] == nil {
			f.files[key] = &followed{input: input{name: each.path}}
		}
		listed[key], f.files[key].found = true, each
	}
	// The oldest go first, so that the origins of one source begin in the order of their rotation.
	open := 0
	for _, key := range slices.SortedFunc(maps.Keys(f.files), func(a, b inode) int { return f.files[a].found.info.ModTime().Compare(f.files[b].found.info.ModTime()) }) {
		file := f.files[key]
		if err := f.look(ctx, file, listed[key]); err != nil {
			return err
		}
		if file.file != nil && (time.Since(file.quiet) > keepOpen || open == maxOpen) {
			file.close()
		} else if file.file != nil {
			open++
		}
		if file.file == nil && !listed[key] {
			delete(f.files, key)
		}
	}
	return nil
}

// look adds what is new in a file, if anything is.
func (f *follower) look(ctx context.Context, file *followed, listed bool) (err error) {
	if file.file == nil {
		if !listed || unchanged(file.added, file.found.info) {
			return nil
		}
		file.file, err = os.Open(file.found.path)
		if err != nil {
			f.fail(file.found.path, err)
			return nil
		}
		file.name = file.found.path
	}
	info, err := file.file.Stat()
	if err != nil || !os.SameFile(info, file.found.info) {
		// It was rotated between the listing and the opening, and the next look finds it again.
		file.close()
		return nil
	}
	if unchanged(file.added, info) {
		return nil
	}
	// Of what was rotated before, only the rest of a file that was added is wanted, and the files that came after it.
	from := file.found.rotatedFrom
	file.onlyKnown = from != "" && !f.resumed[from] && info.ModTime().Before(f.began.Add(-time.Second))
	if err := f.addFile(ctx, &file.input, file.found); err != nil {
		return err
	}
	f.resumed[from] = f.resumed[from] || file.known
	file.added, file.quiet = info, info.ModTime()
	return nil
}
