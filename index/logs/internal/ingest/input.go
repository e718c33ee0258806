package ingest

import (
	"bytes"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding"

	"bole/index/logs/internal/entry"
)

// input is the first size bytes of a file.
type input struct {
	name     string
	file     *os.File
	size     int64
	modified time.Time
	encoding encoding.Encoding
	// piped says that the file holds a pipe's text. With onlyKnown, it is added only if it goes on with an origin.
	piped, onlyKnown bool

	// known says that it was found to go on with an origin that was there before.
	// anonymous says that its origin is its own, and would not be found again.
	compressed, known, anonymous bool
	// resume, if set, spares the next pass reading the file from its start.
	resume *position
	// before is set if it is a pipe's spool that goes on with the origin of the spool before. lineBase counts the lines of all those before.
	before   *predecessor
	lineBase int
	// head and origin are those that it was last found to have.
	head, origin uint64
}

// predecessor is the first bytes of an origin.
type predecessor struct {
	head, origin uint64
	hash         hasher
}

// base returns the sum of what its origin has before it.
func (in *input) base() hasher {
	if in.before != nil {
		return in.before.hash
	}
	return newHasher()
}

// position is where an input's last entry began. It is a guess, which the sum of that entry checks.
type position struct {
	record *record
	head   uint64
	offset int64
	line   int
	hash   hasher
	// start has the file's first bytes, which a file that was truncated and has grown again would not.
	start []byte
}

// lines reads from an offset of the file, and returns what ends that.
func (in *input) lines(from int64) (_ *entry.Lines, done func(), _ error) {
	raw := io.NewSectionReader(in.file, from, max(in.size-from, 0))
	if from > 0 {
		return entry.NewLines(raw, in.encoding), func() {}, nil
	}
	content, compressed, err := entry.Decompress(raw)
	if err != nil {
		return nil, nil, readError{err}
	}
	in.compressed = compressed
	lines := entry.NewLines(content, in.encoding)
	lines.Number = in.lineBase
	return lines, func() { _ = content.Close() }, nil
}

func (in *input) firstBytes(count int) []byte {
	start := make([]byte, min(int64(count), in.size))
	n, _ := in.file.ReadAt(start, 0)
	return start[:n]
}

func (in *input) startsAs(at *position) bool {
	return bytes.Equal(in.firstBytes(len(at.start)), at.start)
}

// noteTail takes the text of the input's last entry.
func (in *input) noteTail(r *reading, text []byte) {
	const compared = 1024
	in.head, in.origin = r.head, r.record.Origin
	if in.encoding != nil {
		text, _ = in.encoding.NewEncoder().Bytes(text)
	}
	if offset := in.size - int64(len(text)); !in.compressed && offset >= 0 {
		in.resume = &position{r.record, r.head, offset, r.line, r.beforeTail, in.firstBytes(compared)}
	}
}
