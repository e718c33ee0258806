package segfile

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// annex is a mapped file without a name, for arrays that are computed from a File while it is
// used. They are then the page cache's, which can drop them, and not the process's own memory.
// It is at most as large as the File.
type annex struct {
	mu sync.Mutex
	// file is nil until the first array comes. full says that no more are taken.
	file *os.File
	data []byte
	used int
	full bool
}

// Annex returns a read-only copy of an array, which is valid as long as the file's own are.
// It reports false if the file is on the heap, or there is no room.
func Annex[T Number](f *File, values []T) (_ []T, copied bool) {
	a, data := &f.annex, bytesOf(values)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file == nil && !a.full {
		a.full = f.file == nil || !a.create(f.dir, f.Size())
	}
	if a.full || a.used+len(data) > len(a.data) {
		return values, false
	}
	// A write to the mapping would kill the process when the disk is full.
	if _, err := a.file.WriteAt(data, int64(a.used)); err != nil {
		a.full = true
		return values, false
	}
	start, end := a.used, a.used+len(data)
	a.used = end + -end&(alignment-1)
	return cast[T](a.data[start:end:end]), true
}

func (a *annex) create(dir Dir, size int) bool {
	if dir.Spare == nil || !dir.Spare(size) {
		return false
	}
	file, err := os.CreateTemp(dir.Path, "*"+TemporarySuffix)
	if err != nil {
		return false
	}
	// Vector code reads past an array's end, so the file has its whole length from the start. It is sparse.
	if os.Remove(file.Name()) == nil && file.Truncate(int64(size+Padding)) == nil {
		if data, err := unix.Mmap(int(file.Fd()), 0, size+Padding, unix.PROT_READ, unix.MAP_SHARED); err == nil {
			a.file, a.data = file, data[:size]
			return true
		}
	}
	_ = file.Close()
	return false
}

func (a *annex) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file != nil {
		_, _ = unix.Munmap(a.data[:cap(a.data)]), a.file.Close()
	}
	a.full = true
}
