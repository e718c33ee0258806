package segfile

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Recover runs work, which reads mapped files on the calling goroutine, and keeps them open
// meanwhile. It returns ErrDamaged if work meets a wrong checksum or a page that cannot be
// read, or panics otherwise and one of the files is damaged. Any other panic goes on.
func Recover(files []*File, work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = diagnose(cause, files)
		}
	}()
	return work()
}

// Guard is Recover that also returns ErrDamaged if a file was written to before work ended,
// since a chunk is verified only once.
func Guard(files []*File, work func() error) error {
	// Given wrong numbers, work might allocate without bound. No check before it can rule out a
	// write while it runs, so one that was made a moment ago is as good.
	now := time.Now().UnixNano()
	if slices.ContainsFunc(files, func(f *File) bool { return f.file != nil && time.Duration(now-f.checked.Load()).Abs() > recentCheck }) {
		if err := checkUnchanged(files); err != nil {
			return err
		}
	}
	err := Recover(files, work)
	changed := checkUnchanged(files)
	if changed != nil {
		now = 0
	}
	for _, f := range files {
		f.checked.Store(now)
	}
	return cmp.Or(changed, err)
}

// recentCheck is about as long as a search takes.
const recentCheck = time.Millisecond

// diagnose returns the damage that explains a panic, or panics again.
func diagnose(cause any, files []*File) error {
	if _, fault := cause.(interface{ Addr() uintptr }); fault {
		return fmt.Errorf("%w: a page of it cannot be read", ErrDamaged)
	}
	if err, ok := cause.(error); ok && errors.Is(err, ErrDamaged) {
		return err
	}
	for _, f := range files {
		if err := f.Scrub(func() error { return nil }); err != nil {
			return err
		}
	}
	panic(cause)
}

// checkUnchanged relies on the system's setting a file's time before it changes any byte.
func checkUnchanged(files []*File) error {
	for _, f := range files {
		if f.file == nil {
			continue
		}
		var info unix.Stat_t
		if err := fstat(f.file.Fd(), &info); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if info.Size != int64(len(f.data)) || info.Mtim != f.modified {
			return fmt.Errorf("%w: another program has written to it", ErrDamaged)
		}
	}
	return nil
}

// Scrub verifies every chunk anew. It calls pause after each, and ends with its error.
func (f *File) Scrub(pause func() error) error {
	err := Recover(nil, func() error {
		for chunk := range f.sums {
			f.verifyChunk(chunk)
			if err := pause(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return checkUnchanged([]*File{f})
}
