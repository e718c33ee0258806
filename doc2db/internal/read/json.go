package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bole/common/schema"
)

var jsonStart = regexp.MustCompile(`^(\{\s*($|"[^"]|\})|\[\s*(\{|\[\s*["{]|\]?$))`)

// decode leaves bad UTF-8 as it is, for the reader to find.
func (s source) decode(input io.Reader) io.Reader {
	var decoder transform.Transformer = transform.Nop
	if s.encoding != unicode.UTF8 {
		decoder = s.encoding.NewDecoder()
	}
	return transform.NewReader(input, unicode.BOMOverride(decoder))
}

// decodedLines is newLines for text that is UTF-8 already.
func (s source) decodedLines(text io.Reader) *lines {
	reader := *s.Reader
	reader.encoding, s.Reader = unicode.UTF8, &reader
	return s.newLines(text)
}

// preview returns the start of the input without taking it. A line of JSON may be too long for lines.
func (s source) preview(input *bufio.Reader) *lines {
	head, _ := input.Peek(input.Size())
	text, _ := io.ReadAll(s.decode(bytes.NewReader(head)))
	return s.decodedLines(bytes.NewReader(bytes.ToValidUTF8(text, nil)))
}

// startsJSON reports whether the text is JSON, other than what is plainly JSON Lines.
func startsJSON(text *lines) bool {
	var head []string
	for at := 0; len(head) < 6; at++ {
		next, ok := text.peek(at)
		if !ok {
			break
		} else if filled(next.text) {
			head = append(head, next.text)
		}
	}
	if len(head) == 0 || !jsonStart.MatchString(schema.Trim(head[0])) {
		return false
	}
	if first := schema.Trim(head[0]); first[0] == '[' || strings.HasSuffix(first, "[") {
		return true
	}
	// A complete object on its own line shows JSON Lines, unless a comma or a closing bracket follows it.
	for at := 1; at < min(len(head), 5); at++ {
		goesOn := at+1 < len(head) && strings.ContainsAny(schema.Trim(head[at+1])[:1], "]},")
		if head[at][0] == '{' && checkJSON(head[at]) == nil && !goesOn && schema.Trim(head[0]) != "{" {
			return false
		}
	}
	return true
}

// lateJSON matches an object's first name, in an array or on a line of its own. A CSV value would have its quotes doubled.
var lateJSON = regexp.MustCompile(`(?m)(^\s*\[\s*\{|\{[ \t]*[\r\n])\s*"[^"\r\n]+"\s*:`)

// startsLateJSON reports whether JSON starts within the first few lines, and would be misread as CSV.
func startsLateJSON(text *lines) bool {
	var head strings.Builder
	for at := range 8 {
		next, _ := text.peek(at)
		head.WriteString(next.text)
	}
	return lateJSON.MatchString(head.String())
}

// jsonFile reads arrays of records, objects in a row, or one object that holds a whole table.
type jsonFile struct {
	*objects
	text *jsonStream
	// columns has the quoted names for records that are arrays.
	columns []string
}

func (s source) readJSON(input io.Reader) error {
	f := &jsonFile{objects: newObjects(s), text: &jsonStream{input: bufio.NewReaderSize(s.decode(input), 64<<10), line: 1}}
	defer f.flush()
	if first, _ := f.text.skip(); first != '{' {
		return f.readValues()
	}
	line := f.text.line
	value, err := f.text.value()
	long := errors.Is(err, errLongValue)
	if err != nil && !long {
		return s.errorf(line, "%w", err)
	}
	more, end := false, f.text.line
	if !long {
		_, more = f.text.skip()
	}
	if !more {
		records := labelledRecords(value)
		rows, columns := findRows(value)
		switch found := findWrapped(value, long); {
		case records != nil && long:
			return s.errorf(line, `a table written as one object of objects has a limit of %d MiB; write an array of records, as to_json(orient="records") does`, maxLineBytes>>20)
		case records != nil && checkJSON(value) == nil:
			return f.readLabelled(line, value, records)
		case found.path != nil:
			return f.readWrapped(line, value, found)
		case rows.path != nil:
			f.columns = columns
			return f.readWrapped(line, value, rows)
		}
	}
	f.text.putBack(value+strings.Repeat("\n", f.text.line-end), line)
	beyond, _ := f.text.input.Peek(f.text.input.Size())
	if more && end == line && startsOwnLines(f.text.ahead[len(value):]+string(beyond)) {
		rest := s.decodedLines(io.MultiReader(strings.NewReader(strings.Repeat("\n", line-1)+f.text.ahead), f.text.input))
		return s.readJSONL(rest)
	}
	return f.readValues()
}

// startsOwnLines reports whether what follows a first object of one line is JSON
// Lines too, as far as can be seen, and not objects with commas or over several lines.
func startsOwnLines(rest string) bool {
	next, _, _ := strings.Cut(strings.TrimLeft(rest, "\n"), "\n")
	next = schema.Trim(next)
	return rest[0] == '\n' && next != "{" && !strings.HasSuffix(next, "},")
}

func (f *jsonFile) readValues() error {
	for {
		var err error
		switch next, ok := f.text.skip(); {
		case !ok && f.text.failure(nil) == nil:
			return nil
		case !ok:
			return f.errorf(f.text.line, "%w", f.text.err)
		case next == '[':
			err = f.readArray()
		default:
			err = f.readRecord()
		}
		if err != nil {
			return err
		}
	}
}

func (f *jsonFile) readArray() error {
	line := f.text.line
	f.text.take(1)
	for {
		switch next, ok := f.text.skip(); {
		case !ok:
			return f.errorf(line, "%w", f.text.failure(errUnclosed))
		case next == ']':
			f.text.take(1)
			return nil
		}
		if err := f.readRecord(); err != nil {
			return err
		}
	}
}

func (f *jsonFile) readRecord() error {
	line := f.text.line
	value, err := f.text.value()
	if err != nil {
		return f.errorf(line, "%w", err)
	}
	if err := f.checkEncoding(line, value); err != nil {
		return err
	}
	if value[0] == '[' {
		return f.readRow(line, value)
	}
	return f.read(line, value)
}

func (f *jsonFile) checkEncoding(line int, value string) error {
	valid := utf8.ValidString(value)
	switch {
	case !valid && f.encoding == unicode.UTF8:
		return f.errorf(line, "the text is not UTF-8; name its encoding with -encoding, as in -encoding gb18030 for Chinese Windows")
	case f.encoding != unicode.UTF8 && (!valid || strings.Contains(value, "\ufffd")):
		return f.errorf(line, "the text is not in the encoding that -encoding names; leave the flag out if the file is UTF-8, or name the file's own")
	}
	return nil
}

// readWrapped reads the array within an object, of which start is the part that has been taken.
func (f *jsonFile) readWrapped(line int, start string, found wrapped) error {
	if err := f.note(line, "the records are the array %.80q; the members around it are left out", strings.Join(found.path, ".")); err != nil {
		return err
	}
	f.text.putBack(start[found.offset:], line+strings.Count(start[:found.offset], "\n"))
	if err := f.readArray(); err != nil {
		return err
	}
	f.text.putBack(strings.Repeat("{", len(found.path)), f.text.line)
	if _, err := f.text.value(); err != nil {
		return f.errorf(line, "%w", err)
	}
	if _, more := f.text.skip(); more {
		return f.errorf(f.text.line, "more JSON follows the object that holds the records; put each such object in a file of its own")
	}
	return f.readValues()
}
