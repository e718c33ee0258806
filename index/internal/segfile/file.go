package segfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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
}

// mapping is what must be given back when a File is no longer used.
type mapping struct {
	data []byte
	// file is nil if data is on the heap. opened is how it was when it was mapped.
	file   *os.File
	opened os.FileInfo
	// temporary says that the file's first name is to be removed.
	temporary bool
	once      sync.Once
}

// Close frees the file at once. Nothing may read its arrays any more.
func (m *mapping) Close() {
	m.once.Do(func() {
		if m.file == nil {
			return
		}
		// None of these can lose data, and a file that is left over goes at the next start.
		_, _ = unix.Munmap(m.data), m.file.Close()
		if m.temporary {
			_ = os.Remove(m.file.Name())
		}
	})
}

// Open maps a saved file, and reads only its table of sections.
func Open(path string) (*File, error) { return open(path, false) }

func open(path string, temporary bool) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	m := &mapping{file: file, temporary: temporary}
	m.opened, err = file.Stat()
	if err == nil && m.opened.Size() > 0 {
		m.data, err = unix.Mmap(int(file.Fd()), 0, int(m.opened.Size()), unix.PROT_READ, unix.MAP_SHARED)
	}
	var f *File
	if err == nil {
		f, err = parse(m, false)
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	runtime.AddCleanup(f, (*mapping).Close, m)
	return f, nil
}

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
	f.sums = cast[uint32](m.data[size:][:4*chunks])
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
	for chunk := from / chunkBytes; chunk*chunkBytes < to; chunk++ {
		word, bit := &f.verified[chunk/64], uint64(1)<<(chunk%64)
		if word.Load()&bit != 0 {
			continue
		}
		if checksum(0, f.body[chunk*chunkBytes:min((chunk+1)*chunkBytes, len(f.body))]) != f.sums[chunk] {
			panic(fmt.Errorf("%w at byte %d", ErrDamaged, chunk*chunkBytes))
		}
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

// Array verifies and returns a whole section. It is read-only, and its capacity includes Padding.
func Array[T Number](f *File, name string) []T {
	lazy := LazyArray[T](f, name)
	return lazy.Slice(0, lazy.Len())
}
