package forward

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Badger writes through sparse mapped files, partly on goroutines of its own. A full
// disk there is not an error but SIGBUS, so free space is checked before it writes.
const (
	// flushRoom holds the memory tables as files, their logs, and checkEvery.
	flushRoom = 96 << 20
	// A compaction writes tables again before it deletes them: at most the whole store,
	// and in a large one a few dozen tables of 16 MB.
	mostCompacted = 768 << 20
	// checkEvery is how many bytes are written on the strength of one check.
	checkEvery = 4 << 20
)

// ErrFull is in the chain of an error whose cause is too little free space.
var ErrFull = errors.New("the disk is too full")

// Free returns the bytes that an ordinary user may still write to the disk of dir.
func Free(dir string) (int64, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0, fmt.Errorf("read the free space of %s: %w", dir, err)
	}
	return int64(disk.Bavail) * int64(disk.Bsize), nil //nolint:unconvert // The types differ by system.
}

// room fails unless the store in dir can flush and compact, and leave reserve bytes
// free. Its message leaves out the free space, so that it stays the same and is logged once.
func room(dir string, reserve int64) error {
	free, err := Free(dir)
	if err != nil || free >= reserve+flushRoom+mostCompacted {
		return err
	}
	entries, err := os.ReadDir(dir)
	var tables int64
	for _, entry := range entries {
		// A compaction may have deleted it since.
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".sst" {
			tables += info.Size()
		}
	}
	need := flushRoom + min(tables, mostCompacted)
	switch {
	case err != nil || free >= reserve+need:
		return err
	case reserve == 0:
		return fmt.Errorf("%w: the index in %s needs %d MB free; make room", ErrFull, filepath.Dir(dir), need>>20+1)
	}
	return fmt.Errorf("%w: the index in %s needs %d MB free, of which -min_free_mb is %d; make room", ErrFull, filepath.Dir(dir), (reserve+need)>>20+1, reserve>>20)
}

// KeepFree makes batches stop while that many bytes are left, beside the store's own needs.
// It must come before the store is shared.
func (s *Store) KeepFree(bytes int64) { s.reserve = bytes }

// Room says why no batch can be written, if none can.
func (s *Store) Room() error { return room(s.dir, s.reserve) }

// allowance spaces the checks of one writer.
type allowance struct {
	dir           string
	reserve, left int64
}

func (a *allowance) spend(bytes int) error {
	if a.left -= int64(bytes); a.left >= 0 {
		return nil
	}
	err := room(a.dir, a.reserve)
	if err == nil {
		a.left = checkEvery
	}
	return err
}

// Beside wraps a writer to the same disk, so that it may use the reserve but fails
// before it takes the room that the store needs.
func (s *Store) Beside(w io.Writer) io.Writer { return &besideWriter{w, allowance{dir: s.dir}} }

type besideWriter struct {
	w io.Writer
	allowance
}

func (b *besideWriter) Write(p []byte) (written int, err error) {
	for len(p) > written && err == nil {
		n := min(len(p)-written, checkEvery)
		if err = b.spend(n); err == nil {
			n, err = b.w.Write(p[written : written+n])
			written += n
		}
	}
	return written, err
}
