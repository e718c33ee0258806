package segfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrDamaged means that a file does not hold what was written. Array and Lazy.Slice panic with
// it, since they are called from inner loops; Recover makes an error of that.
var ErrDamaged = errors.New("the file is damaged")

// File is safe for concurrent use. Its arrays, and strings made from them, are valid until it is
// closed or unreachable: they do not keep it alive.
type File struct {
	*mapping
	sections map[string][2]int
	// body is all sections.
	body []byte
	sums []uint32
	// verified has a bit for each chunk.
	verified []atomic.Uint64
	// checked is when Guard last found the file unchanged, in Unix nanoseconds.
	checked atomic.Int64
}

// mapping is what must be given back when a File is no longer used.
type mapping struct {
	data []byte
	// file is nil if data is on the heap. modified is its time of modification when it was mapped.
	file     *os.File
	modified unix.Timespec
	dir      Dir
	annex    annex

	// mu guards the rest. path is empty for a file that is only on the heap.
	mu            sync.Mutex
	path          string
	saved, closed bool
}

// Close frees the file at once. Nothing may read its arrays any more.
func (m *mapping) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file == nil || m.closed {
		return
	}
	m.closed = true
	m.annex.close()
	// None of these can lose data, and a file that is left over goes at the next start.
	_, _ = unix.Munmap(m.data), m.file.Close()
	if !m.saved {
		_ = os.Remove(m.path)
	}
}

// Open maps a saved file, and reads only its table of sections. A small one is copied to the heap.
func (d Dir) Open(name string) (*File, error) { return d.open(filepath.Join(d.Path, name), true) }

func (d Dir) open(path string, saved bool) (f *File, err error) {
	m := &mapping{dir: d, path: path, saved: saved}
	m.file, err = os.Open(path)
	if err != nil {
		return nil, err
	}
	err = Recover(nil, func() (err error) {
		if err := m.load(); err != nil {
			return err
		}
		// The checksums of a file that was just written were made from the same bytes.
		f, err = parse(m, !saved)
		return err
	})
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	runtime.AddCleanup(f, (*mapping).Close, m)
	return f, nil
}

func (m *mapping) load() (err error) {
	var info unix.Stat_t
	if err := unix.Fstat(int(m.file.Fd()), &info); err != nil {
		return err
	}
	if info.Size > memoryBytes {
		m.modified = info.Mtim
		m.data, err = unix.Mmap(int(m.file.Fd()), 0, int(info.Size), unix.PROT_READ, unix.MAP_SHARED)
		return err
	}
	file := m.file
	m.file, m.data = nil, alignedBytes(int(info.Size))
	_, err = io.ReadFull(file, m.data)
	return errors.Join(err, file.Close())
}

// alignedBytes returns memory in which any Number may lie.
func alignedBytes(size int) []byte { return bytesOf(make([]uint64, (size+7)/8))[:size] }

func parse(m *mapping, trusted bool) (*File, error) {
	end := len(m.data) - trailerBytes
	if end < 0 || binary.NativeEndian.Uint32(m.data[end+12:]) != magic {
		return nil, ErrDamaged
	}
	size := binary.NativeEndian.Uint64(m.data[end:])
	if size > uint64(end) || checksum(0, m.data[size:end+8]) != binary.NativeEndian.Uint32(m.data[end+8:]) {
		return nil, ErrDamaged
	}
	chunks := int(size+chunkBytes-1) / chunkBytes
	f := &File{mapping: m, body: m.data[:size], sections: map[string][2]int{}, verified: make([]atomic.Uint64, (chunks+63)/64)}
	f.sums = slices.Clone(cast[uint32](m.data[size:][:4*chunks]))
	table := m.data[int(size)+4*chunks : end]
	next := func() int {
		number, n := binary.Uvarint(table)
		table = table[n:]
		return int(number)
	}
	for len(table) > 0 {
		length := next()
		name := string(table[:length])
		table = table[length:]
		f.sections[name] = [2]int{next(), next()}
	}
	for i := 0; trusted && i < len(f.verified); i++ {
		f.verified[i].Store(^uint64(0))
	}
	return f, nil
}

func cast[T Number](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), cap(data)/size)[:len(data)/size]
}

// Size returns the file's bytes.
func (f *File) Size() int { return len(f.data) }

// Has reports whether the file has a section.
func (f *File) Has(name string) bool {
	_, has := f.sections[name]
	return has
}

// verify checks the chunks of a range of the body that have not been checked yet.
func (f *File) verify(from, to int) {
	for chunk := uint(from) / chunkBytes; chunk*chunkBytes < uint(to); chunk++ {
		if f.verified[chunk/64].Load()>>(chunk%64)&1 == 0 {
			f.verifyChunk(int(chunk))
		}
	}
}

func (f *File) verifyChunk(chunk int) {
	if checksum(0, f.body[chunk*chunkBytes:min((chunk+1)*chunkBytes, len(f.body))]) != f.sums[chunk] {
		panic(fmt.Errorf("%w at byte %d", ErrDamaged, chunk*chunkBytes))
	}
	if word, bit := &f.verified[chunk/64], uint64(1)<<(chunk%64); word.Load()&bit == 0 {
		word.Or(bit)
	}
}

// Lazy is a large section, of which only the parts that are read are verified.
type Lazy[T Number] struct {
	file   *File
	start  int
	values []T
}

// LazyArray returns a section, and reads none of it.
func LazyArray[T Number](f *File, name string) Lazy[T] {
	section, has := f.sections[name]
	if !has {
		panic(fmt.Errorf("%w: it has no section %s", ErrDamaged, name))
	}
	return Lazy[T]{f, section[0], cast[T](f.body[section[0] : section[1] : section[1]+Padding])}
}

// Len returns the number of values.
func (l *Lazy[T]) Len() int { return len(l.values) }

// Slice verifies and returns some values. They are read-only, and their capacity includes Padding.
func (l *Lazy[T]) Slice(from, to int) []T {
	size := int(unsafe.Sizeof(T(0)))
	l.file.verify(l.start+from*size, l.start+to*size)
	return l.values[from:to]
}

// At verifies and returns one value.
func (l *Lazy[T]) At(i int) T { return l.Slice(i, i+1)[0] }

// All verifies and returns all values.
func (l *Lazy[T]) All() []T { return l.Slice(0, l.Len()) }

// Array verifies and returns a whole section. It is read-only, and its capacity includes Padding.
func Array[T Number](f *File, name string) []T {
	lazy := LazyArray[T](f, name)
	return lazy.All()
}

// Deferred returns a function that gives a whole section, and verifies it on the first call.
func Deferred[T Number](f *File, name string) func() []T {
	lazy := LazyArray[T](f, name)
	return sync.OnceValue(lazy.All)
}
