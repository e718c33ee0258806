package entry

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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

// decode returns an input in UTF-8, without its byte order mark. With no encoding and no mark, every byte stays as it is.
func decode(input io.Reader, from encoding.Encoding) *bufio.Reader {
	const utf8Mark = "\ufeff"
	raw := bufio.NewReaderSize(input, bufferBytes)
	_, _ = raw.Peek(len(utf8Mark))
	head, _ := raw.Peek(raw.Buffered())
	// In UTF-16 every digit and line end has a zero byte. Without one, the two bytes of its mark are only bad UTF-8.
	if (bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))) && bytes.IndexByte(head, 0) >= 0 {
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	} else if bytes.HasPrefix(head, []byte(utf8Mark)) {
		_, _ = raw.Discard(len(utf8Mark))
		return raw
	}
	if from == nil {
		return raw
	}
	return bufio.NewReaderSize(transform.NewReader(raw, wholeCharacters{from.NewDecoder()}), bufferBytes)
}

// wholeCharacters leaves out a last character whose rest has yet to be written. A U+FFFD
// in its place would make the file look like another once it has grown.
type wholeCharacters struct{ transform.Transformer }

func (w wholeCharacters) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = w.Transformer.Transform(dst, src, false)
	if atEOF && errors.Is(err, transform.ErrShortSrc) {
		return written, len(src), nil
	}
	return written, read, err
}
