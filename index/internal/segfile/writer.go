// Package segfile is the container of a segment: named arrays in one immutable file,
// which is mapped into memory and read as it lies.
//
// A file is its sections, each aligned to a cache line and followed by padding; then the
// CRC-32C of each chunk of those bytes; then the table of sections; then the trailer. Numbers
// are in the machine's byte order, and a file of the other order reads as damaged.
package segfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"time"
	"unsafe"
)

const (
	// Padding is how many bytes past a section's end may be read, as vector code does.
	Padding   = 32
	alignment = 64
	// chunkBytes is the unit that is verified: a first read of a short list costs a few microseconds.
	chunkBytes = 64 << 10
	// memoryBytes is the largest file that stays on the heap. A busy table makes many
	// segments that are merged away before they would be saved.
	memoryBytes = 1 << 20
	// TemporarySuffix ends the name of a file that is not saved yet.
	TemporarySuffix = ".tmp"
	// The trailer has the sections' length in 8 bytes, the CRC-32C of what lies between them and it, and magic.
	trailerBytes = 16
	magic        = 0x32656c62
)

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// Number is what an array may hold.
type Number interface {
	~byte | ~uint16 | ~int32 | ~uint32 | ~int | ~int64 | ~uint64
}

// Dir is where large files are written. With the zero Dir all stay on the heap.
type Dir struct {
	// Path is a folder for files that are not saved yet. What a dead process left in it is garbage.
	Path string
	// Guard, if set, wraps each file's writer, to refuse writes while the disk is nearly full.
	Guard func(io.Writer) io.Writer
	// Spare, if set, reports whether the disk can spare so many bytes for what only saves time.
	Spare func(bytes int) bool
}

func (d Dir) guard(w io.Writer) io.Writer {
	if d.Guard == nil {
		return w
	}
	return d.Guard(w)
}

// Writer writes one file. It keeps its first error for Finish, which must be called.
type Writer struct {
	dir Dir
	// memory has all bytes until they are too many, and then file takes over.
	memory   []byte
	file     *os.File
	buffered *bufio.Writer
	err      error

	size int
	sums []uint32
	// table has the sections that have ended. name and start are those of the open one.
	table []byte
	name  string
	start int
}

// NewWriter starts a file.
func (d Dir) NewWriter() *Writer { return &Writer{dir: d} }

// Begin ends the open section and starts another. Its name must be new, and not empty.
func (w *Writer) Begin(name string) {
	if w.name != "" {
		w.table = append(binary.AppendUvarint(w.table, uint64(len(w.name))), w.name...)
		w.table = binary.AppendUvarint(binary.AppendUvarint(w.table, uint64(w.start)), uint64(w.size))
		var zeros [Padding + alignment]byte
		w.append(zeros[:Padding+-(w.size+Padding)&(alignment-1)])
	}
	w.name, w.start = name, w.size
}

// Len returns the bytes in the open section.
func (w *Writer) Len() int { return w.size - w.start }

// Append adds to the open section.
func Append[T Number](w *Writer, values []T) { w.append(bytesOf(values)) }

// Put writes a whole section.
func Put[T Number](w *Writer, name string, values []T) {
	w.Begin(name)
	Append(w, values)
}

func bytesOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

func (w *Writer) append(data []byte) {
	w.write(data)
	for len(data) > 0 {
		if w.size%chunkBytes == 0 {
			w.sums = append(w.sums, 0)
		}
		n, sum := min(len(data), chunkBytes-w.size%chunkBytes), &w.sums[len(w.sums)-1]
		*sum, data, w.size = checksum(*sum, data[:n]), data[n:], w.size+n
	}
}

func (w *Writer) write(data []byte) {
	if w.file == nil && w.err == nil && w.dir.Path != "" && len(w.memory)+len(data) > memoryBytes {
		w.err = w.spill()
	}
	switch {
	case w.err != nil:
	case w.file == nil:
		if len(data) > cap(w.memory)-len(w.memory) {
			// append alone would grow it by a quarter at a time.
			w.memory = slices.Grow(w.memory, max(len(data), len(w.memory), 4<<10))
		}
		w.memory = append(w.memory, data...)
	default:
		_, w.err = w.buffered.Write(data)
	}
}

func (w *Writer) spill() (err error) {
	w.file, err = os.CreateTemp(w.dir.Path, "*"+TemporarySuffix)
	if err != nil {
		return err
	}
	w.buffered = bufio.NewWriterSize(w.dir.guard(w.file), memoryBytes)
	_, err = w.buffered.Write(w.memory)
	w.memory = nil
	return err
}

// Finish returns the file, which is removed from the disk when it is closed, unless it was saved.
func (w *Writer) Finish() (*File, error) {
	w.Begin("")
	footer := append(bytesOf(w.sums), w.table...)
	footer = binary.NativeEndian.AppendUint64(footer, uint64(w.size))
	footer = binary.NativeEndian.AppendUint32(footer, checksum(0, footer))
	w.write(binary.NativeEndian.AppendUint32(footer, magic))
	if w.file == nil {
		if w.err != nil {
			return nil, w.err
		}
		exact := alignedBytes(len(w.memory))
		copy(exact, w.memory)
		return parse(&mapping{data: exact}, true)
	}
	// File times are coarse. Set back, this one differs from that of any later write.
	past := time.Now().Add(-2 * time.Second)
	if err := cmp.Or(w.err, w.buffered.Flush(), w.file.Close(), os.Chtimes(w.file.Name(), past, past)); err != nil {
		return nil, errors.Join(err, os.Remove(w.file.Name()))
	}
	return w.dir.open(w.file.Name(), false)
}
