package up

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

// console keeps the lines of several nodes from interleaving.
type console struct {
	mu sync.Mutex
	w  io.Writer
}

func (c *console) printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.w, format, args...)
}

var glogHeader = regexp.MustCompile(`^[IWEF]\d{4} \d\d:`)

// output passes one node's lines to the console, under the node's number.
// Until release it buffers the lines that are not glog's. They say why the node
// is about to exit, and a cause that all nodes share should be printed only once.
type output struct {
	log   *console
	index int

	mu       sync.Mutex
	partial  []byte
	buffered []string
	released bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.partial = append(o.partial, p...)
	for {
		line, rest, whole := bytes.Cut(o.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		o.line(string(line))
		o.partial = rest
	}
}

func (o *output) line(text string) {
	if o.released || glogHeader.MatchString(text) {
		o.log.printf("node %d: %s\n", o.index, text)
	} else {
		o.buffered = append(o.buffered, text)
	}
}

// endLine flushes a last line that has no line break.
func (o *output) endLine() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.partial) > 0 {
		o.line(string(o.partial))
		o.partial = nil
	}
}

func (o *output) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.released = true
	for _, text := range o.buffered {
		o.line(text)
	}
	o.buffered = nil
}

func (o *output) bufferedText() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.buffered, "\n")
}
