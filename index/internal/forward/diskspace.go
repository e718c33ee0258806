package forward

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Badger writes through sparse mapped files, partly on goroutines of its own. A full
// disk there is not an error but SIGBUS, so free space is checked before it writes.
const (
	// flushSpace covers flushing the memtables, their write-ahead logs, and checkEvery.
	flushSpace = 96 << 20
	// A compaction writes tables again before it deletes them: at most the whole store,
	// and in a large one a few dozen tables of 16 MB.
	maxCompactionSpace = 768 << 20
	// checkEvery is how many bytes may be written between two checks.
	checkEvery = 4 << 20
)

// ErrFull is in the chain of an error whose cause is too little free space.
var ErrFull = errors.New("the disk is too full")

// checkDiskSpace fails unless the store in dir can flush and compact, and leave reserve bytes
// free. Its message leaves out the free space, so that it stays the same and is logged once.
func checkDiskSpace(dir string, reserve int64) error {
	free, err := Free(dir)
	if err != nil || free >= reserve+flushSpace+maxCompactionSpace {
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
	need := flushSpace + min(tables, maxCompactionSpace)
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

// CheckDiskSpace fails with ErrFull if there is too little space to write a batch.
func (s *Store) CheckDiskSpace() error { return checkDiskSpace(s.dir, s.reserve) }

// CanSpare reports whether so many bytes would be a small part of what the disk has beyond the reserve.
func (s *Store) CanSpare(bytes int) bool {
	return checkDiskSpace(s.dir, s.reserve+8*int64(bytes)) == nil
}

// spaceBudget checks the disk once for every checkEvery bytes that one writer spends.
type spaceBudget struct {
	dir           string
	reserve, left int64
}

func (a *spaceBudget) spend(bytes int) error {
	a.left -= int64(bytes)
	if a.left >= 0 {
		return nil
	}
	err := checkDiskSpace(a.dir, a.reserve)
	if err == nil {
		a.left = checkEvery
	}
	return err
}

// GuardWriter wraps a writer to the store's disk. It may use the reserve, but fails
// before it takes the space that the store needs.
func (s *Store) GuardWriter(w io.Writer) io.Writer { return &guardedWriter{w, spaceBudget{dir: s.dir}} }

type guardedWriter struct {
	w io.Writer
	spaceBudget
}

func (b *guardedWriter) Write(p []byte) (written int, err error) {
	for len(p) > written && err == nil {
		n := min(len(p)-written, checkEvery)
		err = b.spend(n)
		if err == nil {
			n, err = b.w.Write(p[written : written+n])
			written += n
		}
	}
	return written, err
}
