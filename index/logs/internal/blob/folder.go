package blob

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type folder string

// These two lie in the store's own folder. A file is written in the first, and then renamed.
const (
	temporaryFolder = ".tmp"
	lockFolder      = ".locks"
)

func (f folder) String() string { return string(f) }

func (f folder) Gap() int64 { return 8 << 10 }

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// fewItems come in one system call, during which the folder cannot change.
const fewItems = 64

// List reads a large folder twice, or it could miss both a file that is deleted and the one that replaces it.
func (f folder) List(_ context.Context, name string) ([]Item, error) {
	entries, err := os.ReadDir(f.path(name))
	if err == nil && len(entries) > fewItems {
		var again []os.DirEntry
		again, err = os.ReadDir(f.path(name))
		entries = append(entries, again...)
		slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		entries = slices.CompactFunc(entries, func(a, b os.DirEntry) bool { return a.Name() == b.Name() })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	items := make([]Item, len(entries))
	for i, entry := range entries {
		items[i] = Item{Name: entry.Name(), Folder: entry.IsDir()}
		if entry.IsDir() {
			continue
		}
		// A file that has just gone stays listed, and is then not found.
		if info, err := os.Stat(filepath.Join(f.path(name), entry.Name())); err == nil {
			items[i].Size, items[i].Folder = info.Size(), info.IsDir()
		}
	}
	return items, err
}

func (f folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.path(name))
}

func (f folder) ReadAt(_ context.Context, name string, buffer []byte, offset int64) error {
	file, err := os.Open(f.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(buffer, offset)
	return err
}

func (f folder) Put(_ context.Context, name string, content *io.SectionReader) error {
	if err := makeFolder(f.path(temporaryFolder)); err != nil {
		return err
	}
	file, err := os.CreateTemp(f.path(temporaryFolder), "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	// The group may read, so that one user can add what another serves.
	if err := cmp.Or(err, file.Chmod(0o640), file.Sync(), file.Close()); err != nil {
		return err
	}
	path := f.path(name)
	for tries := 1; ; tries++ {
		// Delete removes a folder that it leaves empty.
		err := cmp.Or(makeFolder(filepath.Dir(path)), os.Rename(file.Name(), path))
		if err == nil {
			return syncFolder(filepath.Dir(path))
		} else if !errors.Is(err, fs.ErrNotExist) || tries == 3 {
			return err
		}
	}
}

// makeFolder returns once the folder's name is durable.
func makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// syncFolder succeeds for one that has just been emptied and removed.
func syncFolder(path string) error {
	opened, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

func (f folder) Delete(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// As in a bucket, a folder is there only while it has a file.
	_ = syscall.Rmdir(filepath.Dir(f.path(name)))
	return nil
}

func (f folder) Sweep() {
	entries, _ := os.ReadDir(f.path(temporaryFolder))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(f.path(temporaryFolder), entry.Name()))
		}
	}
}

func (f folder) LockFile(name string) (string, error) {
	return filepath.Join(f.path(lockFolder), name), makeFolder(f.path(lockFolder))
}
