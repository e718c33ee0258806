// Package isolate reads documents in a child process. Go can neither stop a goroutine
// nor bound its memory, so that is the only way to survive any file.
package isolate

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"bole/doc2db/internal/extract"
)

// Argument, as a program's only one, tells it to call Serve.
const Argument = "--as-document-reader"

// setUpTime bounds the start of a child, which may have to compile PDFium on a busy machine.
const setUpTime = 5 * time.Minute

// Limits hold for each file.
type Limits struct {
	extract.Options
	Time time.Duration
	// Memory is in bytes.
	Memory int64
}

// Fault is an error for which the file is to blame.
type Fault string

func (f Fault) Error() string { return string(f) }

// A request gets two replies: one when the child is prepared, and one when it has read the file.
type (
	request struct {
		Limits Limits
		File   extract.File
	}
	reply struct {
		Document extract.Document
		Error    string
	}
)

// Reader has one child, which it starts when needed. One goroutine uses it.
type Reader struct {
	Limits Limits
	child  *exec.Cmd
	input  *gob.Encoder
	output *gob.Decoder
	crash  *firstLine
}

// Read returns what extract.Reader does. An error that is no Fault would befall any other file too.
func (r *Reader) Read(ctx context.Context, file extract.File) (extract.Document, error) {
	if r.child == nil {
		if err := r.start(); err != nil {
			return extract.Document{}, fmt.Errorf("starting a reader: %w", err)
		}
	}
	var prepared, read reply
	err := r.within(ctx, setUpTime, func() error {
		if err := r.input.Encode(request{r.Limits, file}); err != nil {
			return err
		}
		return r.output.Decode(&prepared)
	})
	if err != nil {
		prepared.Error = err.Error()
	}
	if prepared.Error != "" {
		return extract.Document{}, errors.New("a reader did not start: " + prepared.Error)
	}
	if err := r.within(ctx, r.Limits.Time, func() error { return r.output.Decode(&read) }); err != nil {
		return extract.Document{}, err
	}
	if read.Error != "" {
		return read.Document, Fault(read.Error)
	}
	return read.Document, nil
}

func (r *Reader) start() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(program, Argument)
	// In a group of its own it gets no Ctrl-C, which would look like a crash on its file.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.crash = new(firstLine)
	child.Stderr = r.crash
	input, err1 := child.StdinPipe()
	output, err2 := child.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	r.child, r.input, r.output = child, gob.NewEncoder(input), gob.NewDecoder(output)
	return nil
}

// within ends the child if the exchange with it fails or takes too long.
func (r *Reader) within(ctx context.Context, limit time.Duration, exchange func() error) error {
	child := r.child
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stop := context.AfterFunc(bounded, func() { _ = child.Process.Kill() })
	err := exchange()
	late := !stop()
	if err == nil && !late {
		return nil
	}
	r.Close()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case late:
		return Fault(fmt.Sprintf("reading it takes more than the limit of %v; -timeout raises it", limit))
	case child.ProcessState.ExitCode() == exitMemory:
		return Fault(fmt.Sprintf("reading it takes more than the limit of %d MB of memory; -memory_mb raises it", r.Limits.Memory>>20))
	}
	return Fault(strings.TrimSpace(fmt.Sprintf("it crashed its reader (%v) %s", child.ProcessState, r.crash.text)))
}

// Close ends the child. The Reader can still be used.
func (r *Reader) Close() {
	if r.child != nil {
		_ = r.child.Process.Kill()
		_ = r.child.Wait()
		r.child = nil
	}
}

// firstLine keeps the head of a panic and drops its stack.
type firstLine struct{ text string }

func (f *firstLine) Write(data []byte) (int, error) {
	if f.text == "" {
		f.text, _, _ = strings.Cut(string(data), "\n")
	}
	return len(data), nil
}
