// Package entry cuts a log into entries, and reads their times and fields.
package entry

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the longest line and the longest entry. Each search may hold a few in memory.
const MaxBytes = 4 << 20

const bufferBytes = 64 << 10

// Decompress returns the content of a plain, gzip or zstd input, and whether it was compressed.
func Decompress(input io.Reader) (_ io.ReadCloser, compressed bool, _ error) {
	buffered := bufio.NewReaderSize(input, bufferBytes)
	head, _ := buffered.Peek(4)
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		content, err := gzip.NewReader(buffered)
		return content, true, err
	case string(head) == "\x28\xb5\x2f\xfd":
		content, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, true, err
		}
		return content.IOReadCloser(), true, nil
	}
	if format := map[string]string{"PK\x03\x04": "zip", "BZh9": "bzip2", "\xfd7zX": "xz", "\x04\x22\x4d\x18": "lz4", "7z\xbc\xaf": "7z"}[string(head)]; format != "" {
		return nil, true, errors.New("it is compressed by " + format + "; unpack it, or compress it by gzip or zstd")
	}
	return io.NopCloser(buffered), false, nil
}

// Lines reads the text that is stored of an input: its bytes in UTF-8, with a line end put into each line that is too long.
type Lines struct {
	reader  *bufio.Reader
	encoded bool
	// long has a line that the reader's buffer cannot hold. rest is what is left of one that was split.
	long, rest []byte
	// Split counts the line ends that were put in. Number is that of the last line, in the input, from 1.
	Split, Number int
}

// NewLines takes a nil encoding for bytes that stay as they are. A byte order mark overrides it.
func NewLines(input io.Reader, from encoding.Encoding) *Lines {
	decoder := transform.Transformer(transform.Nop)
	if from != nil {
		decoder = from.NewDecoder()
	}
	return &Lines{reader: bufio.NewReaderSize(transform.NewReader(input, unicode.BOMOverride(decoder)), bufferBytes), encoded: from != nil}
}

// Next returns a line with its end, which only the last may lack. It is valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	if len(l.rest) == 0 {
		l.Number++
	}
	l.long, l.rest = append(l.long[:0], l.rest...), l.rest[:0]
	var err error
	for len(l.long) <= MaxBytes && !bytes.HasSuffix(l.long, []byte("\n")) && err == nil {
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
	case len(l.long) > MaxBytes:
		return l.split(), nil
	case err != nil && l.encoded:
		// The rest of this character has yet to be written.
		l.long = bytes.TrimRight(l.long, "\ufffd")
	}
	if len(l.long) == 0 {
		return nil, io.EOF
	}
	return l.long, nil
}

// split cuts after a space if one is near, and never within a character.
func (l *Lines) split() []byte {
	const near = 1024
	cut := MaxBytes - near + bytes.LastIndexByte(l.long[MaxBytes-near:MaxBytes-1], ' ') + 1
	for !utf8.RuneStart(l.long[cut]) && cut < MaxBytes-1 {
		cut++
	}
	l.rest = append(l.rest, l.long[cut:]...)
	l.Split++
	return append(l.long[:cut], '\n')
}
