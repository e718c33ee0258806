package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes holds a row with several of the longest texts, and bounds the memory that a wrong file takes.
const maxLineBytes = 16 << 20

// line is a line of text with its ending.
type line struct {
	number int
	text   string
}

// lines is decoded text that can be looked ahead in.
type lines struct {
	source  source
	scanner *bufio.Scanner
	ahead   []line
	count   int
	// err is why the text ended early. The lines before it are good.
	err error
}

func (s source) newLines(input io.Reader) *lines {
	// The UTF-8 decoder would hide bad bytes as U+FFFD, which a good file may hold.
	var decoder transform.Transformer = transform.Nop
	if s.encoding != unicode.UTF8 {
		decoder = s.encoding.NewDecoder()
	}
	scanner := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(decoder)))
	scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
	// The scanner offers a long line again with each small read, and it is searched only once.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := lineEnd(data[searched:], atEOF)
		if end == 0 {
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		}
		end, searched = searched+end, 0
		return end, data[:end], nil
	})
	return &lines{source: s, scanner: scanner}
}

// lineEnd returns the offset after the first LF, CRLF or lone CR, or 0 if more data is needed.
func lineEnd(data []byte, atEOF bool) int {
	end := bytes.IndexByte(data, '\n') + 1
	if cr := bytes.IndexByte(data[:cmp.Or(end, len(data))], '\r'); cr >= 0 {
		end = cr + 1
	}
	switch {
	case end > 0 && data[end-1] == '\n':
	case end > 0 && end < len(data):
		if data[end] == '\n' {
			end++
		}
	case atEOF && len(data) > 0:
		end = len(data)
	default:
		return 0
	}
	return end
}

// peek returns the line n lines ahead, or false past the end.
func (l *lines) peek(n int) (line, bool) {
	for len(l.ahead) <= n {
		if l.err != nil || !l.scan() {
			return line{}, false
		}
	}
	return l.ahead[n], true
}

// drop passes n lines, which have been peeked at.
func (l *lines) drop(n int) { l.ahead = l.ahead[n:] }

func (l *lines) scan() bool {
	more := l.scanner.Scan()
	text := l.scanner.Text()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.err = l.source.errorf(l.count+1, "the line is longer than the limit of %d MiB", maxLineBytes>>20)
	case err != nil:
		// The scanner hands over the part of a line that came before a failed read.
		l.err = l.source.errorf(l.count+1, "%w", err)
	case !more:
	case l.count == 0 && (strings.HasPrefix(text, "\x00") || strings.IndexByte(text, 0) == 1):
		l.err = l.source.errorf(1, "the text has NUL bytes; if it is UTF-16, say so with -encoding utf-16le or -encoding utf-16be")
	case l.source.encoding == unicode.UTF8 && !utf8.ValidString(text):
		l.err = l.source.errorf(l.count+1, "the text is not UTF-8; name its encoding with -encoding, as in -encoding gb18030 for Chinese Windows")
	case l.source.encoding != unicode.UTF8 && (!utf8.ValidString(text) || strings.Contains(text, "\ufffd")):
		l.err = l.source.errorf(l.count+1, "the text is not in the encoding that -encoding names; leave the flag out if the file is UTF-8, or name the file's own")
	default:
		l.count++
		l.ahead = append(l.ahead, line{l.count, text})
		return true
	}
	return false
}
