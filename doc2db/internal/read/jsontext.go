package read

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/bytedance/sonic"
)

const jsonSpace = " \t\r\n"

var (
	errLongValue = fmt.Errorf("the JSON value that starts here is longer than the limit of %d MiB, or lacks a closing bracket", maxLineBytes>>20)
	errUnclosed  = errors.New("the file ends within the JSON value that starts here; it is cut short, or lacks a closing bracket")
)

// nesting finds where a JSON value ends, by its brackets and quotes alone.
type nesting struct {
	depth                    int
	started, quoted, escaped bool
}

// scan returns how much of the text belongs to the value, and whether that is its end.
func (n *nesting) scan(text string) (length int, ended bool) {
	for i := range len(text) {
		c, first := text[i], !n.started
		n.started = true
		switch {
		case n.escaped:
			n.escaped = false
		case n.quoted:
			// No string holds a line's end, so a lost quote spoils only its own line.
			n.escaped, n.quoted = c == '\\', c != '"' && c != '\n'
			if !n.quoted && n.depth == 0 {
				return i + 1, true
			}
		case c == '"':
			n.quoted = true
		case n.depth == 0 && !first && strings.IndexByte(jsonSpace+",]}{", c) >= 0:
			return i, true
		case c == '{', c == '[':
			n.depth++
		case c == '}', c == ']':
			n.depth--
			if n.depth <= 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}

// children yields the members of an object, or the items of an array with empty
// names. The text may be cut short.
func children(text string) iter.Seq2[string, jsonSpan] {
	return func(yield func(string, jsonSpan) bool) {
		rest := text[1:]
		next := func() jsonSpan {
			rest = strings.TrimLeft(rest, jsonSpace+",:")
			length, _ := new(nesting).scan(rest)
			span := jsonSpan{rest[:length], len(text) - len(rest)}
			rest = rest[length:]
			return span
		}
		for {
			name, value := "", next()
			if text[0] == '{' && strings.HasPrefix(value.text, `"`) {
				name, value = scalarText(value.text), next()
			}
			if value.text == "" || value.text[0] == '}' || value.text[0] == ']' || !yield(name, value) {
				return
			}
		}
	}
}

// jsonSpan is a value and its offset within its parent.
type jsonSpan struct {
	text   string
	offset int
}

// scalarText unquotes a string. A number or a boolean stays as it is written, and null, NaN and Infinity are empty.
func scalarText(value string) string {
	var text string
	switch {
	case value == "null", isNonFinite(value):
		return ""
	case len(value) < 2 || value[0] != '"':
		return value
	case !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	case sonic.ConfigStd.UnmarshalFromString(value, &text) != nil:
		return value
	}
	return text
}

// isNonFinite reports whether a value is one of the bare words that Python adds to JSON's numbers.
func isNonFinite(value string) bool {
	return value == "NaN" || value == "Infinity" || value == "-Infinity"
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// checkJSON returns the syntax error of a value, in which NaN and Infinity are allowed.
func checkJSON(text string) error {
	if json.Valid([]byte(text)) {
		return nil
	}
	// An array of the same length stands in for each, so that the error's offset holds for the text.
	strict := stringOrNonFinite.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return "[" + strings.Repeat(" ", len(token)-2) + "]"
	})
	return json.Unmarshal([]byte(strict), new(json.RawMessage))
}

// jsonStream cuts decoded text into JSON values, however long its lines are.
type jsonStream struct {
	input *bufio.Reader
	// ahead is text that was read and not yet taken. It starts on that line.
	ahead string
	line  int
	// err is why the input ended.
	err error
}

func (j *jsonStream) fill() bool {
	if j.ahead == "" && j.err == nil {
		_, j.err = j.input.Peek(1)
		data, _ := j.input.Peek(j.input.Buffered())
		j.ahead = string(data)
		_, _ = j.input.Discard(len(data))
	}
	return j.ahead != ""
}

func (j *jsonStream) take(length int) string {
	taken := j.ahead[:length]
	j.ahead, j.line = j.ahead[length:], j.line+strings.Count(taken, "\n")
	return taken
}

// putBack makes text, which starts on that line, the next to be read.
func (j *jsonStream) putBack(text string, line int) { j.ahead, j.line = text+j.ahead, line }

// skip passes white space and commas, and returns the next byte without taking it.
func (j *jsonStream) skip() (byte, bool) {
	for j.fill() {
		j.take(len(j.ahead) - len(strings.TrimLeft(j.ahead, jsonSpace+",")))
		if j.ahead != "" {
			return j.ahead[0], true
		}
	}
	return 0, false
}

// failure is why the input ended, or atEOF if it was read to its end.
func (j *jsonStream) failure(atEOF error) error {
	if errors.Is(j.err, io.EOF) {
		return atEOF
	}
	return j.err
}

// value takes the value that starts at the next byte. With an error, it returns the part that was read.
func (j *jsonStream) value() (string, error) {
	var text strings.Builder
	var n nesting
	for j.fill() {
		length, ended := n.scan(j.ahead)
		text.WriteString(j.take(length))
		if text.Len() > maxLineBytes {
			return text.String(), errLongValue
		} else if ended {
			return text.String(), nil
		}
	}
	return text.String(), j.failure(errUnclosed)
}
