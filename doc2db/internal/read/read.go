// Package read turns CSV, XLSX and JSON files into a collection's records.
package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"bole/common/schema"
	"bole/common/table"
)

// Location is a line of a text file or a row of a sheet, from 1. Line 0 is the whole source.
type Location struct {
	Source string
	Line   int
}

func (p Location) String() string {
	if p.Line == 0 {
		return p.Source
	}
	return fmt.Sprintf("%s:%d", p.Source, p.Line)
}

// Unknown is Item.Done for an input of unknown length.
const Unknown = -1

// Item is one of three things: a note for the user, a bad row's Err, or a good row's Change.
type Item struct {
	Location Location
	Note     string
	Err      error
	Change   table.Change
	// MadeKey says that the row had no key, and got one from its values.
	MadeKey bool
	// Done is the share of the file that has been read.
	Done float64
}

// Reader reads files for one collection.
type Reader struct {
	coll     *schema.Collection
	headings headings
	encoding encoding.Encoding
	// visit is set, and coll is not, in a reader from NewExplorer.
	visit func(Row)
	// paths maps each heading that an explorer has seen to its full path, as Path returns it.
	paths map[string]string
}

// New returns a reader that takes text without a byte order mark to be in the named encoding.
func New(coll *schema.Collection, encodingName string) (*Reader, error) {
	named, err := NamedEncoding(encodingName)
	return &Reader{coll: coll, headings: newHeadings(coll), encoding: named}, err
}

// NamedEncoding returns the encoding that the -encoding flag names.
func NamedEncoding(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return nil, fmt.Errorf("-encoding %q is unknown; usual ones are utf-8, gb18030, big5 and utf-16le", name)
	}
	return named, nil
}

// source is one file or sheet that is being read.
type source struct {
	*Reader
	name string
	out  func(Item) error
	done func() float64
	// bareDate is set in a workbook, where it spells a date that has lost its format.
	bareDate func(cell string) string
	// sheets is shared by the sheets of a workbook.
	sheets *sheets
	values *valueReader
}

// Read passes each row of the input to emit, in order. The content decides the
// format. An error, emit's too, means that the rest of the input was not read.
func (r *Reader) Read(name string, input io.Reader, emit func(Item) error) (err error) {
	counted := &countingReader{Reader: input}
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			counted.size = info.Size()
		}
	}
	s := source{Reader: r, name: name, out: emit, done: counted.share, values: newValueReader(r.coll)}
	defer func() { err = s.finishValues(err) }()
	buffered := bufio.NewReaderSize(counted, 64<<10)
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return s.errorf(0, "%w", err)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return s.readSheets(buffered)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return s.errorf(0, "this is an .xls or password-protected workbook; save it as .xlsx without a password")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return s.errorf(0, "this file is compressed; unpack it, or pipe it in with zcat")
	case startsJSON(s.preview(buffered)):
		return s.readJSON(buffered)
	}
	text := s.newLines(buffered)
	for {
		first, ok := text.peek(0)
		switch start := schema.Trim(first.text); {
		case !ok && text.err != nil:
			return text.err
		case !ok:
			return s.note(0, "the file is empty")
		case start == "":
			text.drop(1)
		case startsJSONL(text):
			return s.readJSONL(text)
		case startsLateJSON(text):
			return s.errorf(first.number, "this is JSON with other text before it, such as a comment or a code fence; remove what stands around the JSON")
		default:
			return s.readCSV(text)
		}
	}
}

func (s source) emit(line int, item Item) error {
	item.Location, item.Done = Location{s.name, line}, s.done()
	return s.out(item)
}

func (s source) note(line int, format string, args ...any) error {
	return s.emit(line, Item{Note: fmt.Sprintf(format, args...)})
}

func (s source) reject(line int, cause error) error { return s.emit(line, Item{Err: cause}) }

func (s source) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", Location{s.name, line}, fmt.Errorf(format, args...))
}

type countingReader struct {
	io.Reader
	read, size int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	return n, err
}

func (c *countingReader) share() float64 {
	if c.size == 0 {
		return Unknown
	}
	return float64(c.read) / float64(c.size)
}
