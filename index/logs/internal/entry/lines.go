// Package entry cuts a log into entries, and reads their times and fields.
package entry

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// MaxBytes is the length past which a line or an entry is split. Each search may hold a few in memory.
const MaxBytes = 4 << 20

// A line may run on by up to wordBytes past MaxBytes, so that it is not split within a word.
const wordBytes = 1024

const bufferBytes = 64 << 10

// Lines reads the text that is stored of an input: its bytes in UTF-8, with a line end put into each line that is too long.
type Lines struct {
	reader *bufio.Reader
	// long has a line that the reader's buffer cannot hold. rest is what is left of one that was split.
	long, rest []byte
	// Split counts the line ends that were put in. Number is that of the last line, in the input, from 1.
	Split, Number int
}

// NewLines takes a nil encoding for bytes that stay as they are. A byte order mark overrides it.
func NewLines(input io.Reader, from encoding.Encoding) *Lines {
	return &Lines{reader: decode(&lastingError{Reader: input}, from)}
}

// lastingError repeats a reader's first error, which a bufio.Reader gives only once, even to Peek.
type lastingError struct {
	io.Reader
	err error
}

func (r *lastingError) Read(buffer []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(buffer)
	}
	return n, r.err
}

// Next returns a line with its end, which only the last may lack. It is valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	if len(l.rest) == 0 {
		l.Number++
	}
	l.long, l.rest = append(l.long[:0], l.rest...), l.rest[:0]
	var err error
	for len(l.long) <= MaxBytes+wordBytes+utf8.UTFMax && !bytes.HasSuffix(l.long, []byte("\n")) && err == nil {
		var piece []byte
		piece, err = l.reader.ReadSlice('\n')
		if err == nil && len(l.long) == 0 {
			return piece, nil
		} else if errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
		l.long = append(l.long, piece...)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(l.long) == 0:
		return nil, io.EOF
	}
	return l.split(), nil
}

// split cuts a long line at the first space or character's start that will do. It never goes back
// for a better place, so a line that was stored half written is cut only after what was stored.
func (l *Lines) split() []byte {
	for cut := MaxBytes; cut < len(l.long) && l.long[cut] != '\n'; cut++ {
		past := cut - MaxBytes - wordBytes
		if l.long[cut-1] == ' ' || past >= 0 && utf8.RuneStart(l.long[cut]) || past == utf8.UTFMax-1 {
			l.rest = append(l.rest, l.long[cut:]...)
			l.Split++
			return append(l.long[:cut], '\n')
		}
	}
	return l.long
}
