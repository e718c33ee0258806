package ingest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/store"
)

// PipeName stands for a pipe in its entries' source.
const PipeName = "stdin"

// spool holds a pipe's text in a temporary file, so that it can be known again as any file's can.
type spool struct {
	mu  sync.Mutex
	in  input
	out *bufio.Writer
	// size counts what out has taken.
	size int64
}

func newSpool(lineBase int) (*spool, error) {
	file, err := os.CreateTemp("", "bole-logs-")
	if err != nil {
		return nil, err
	}
	return &spool{in: input{name: PipeName, file: file, piped: true, lineBase: lineBase}, out: bufio.NewWriterSize(file, 64<<10)}, os.Remove(file.Name())
}

// succeed makes a spool go on with the origin of one that is full and stored, so that a pipe is one origin as its file would be.
func (s *spool) succeed(full *spool) error {
	hash := full.in.base()
	size, err := io.Copy(&hash.digest, io.NewSectionReader(full.in.file, 0, full.in.size))
	hash.length += size
	s.in.before = &predecessor{full.in.head, full.in.origin, hash}
	return err
}

// AddPipe adds a pipe's text as it arrives, until it ends. It does not wait for a read that blocks.
func (a *Adder) AddPipe(ctx context.Context, pipe io.Reader) error {
	spools, ended, stop := make(chan *spool), make(chan error, 1), make(chan struct{})
	defer close(stop)
	go func() { ended <- a.fill(pipe, spools, stop) }()
	var current *spool
	drain := func(ctx context.Context) error {
		if current == nil {
			return nil
		}
		current.mu.Lock()
		err := current.out.Flush()
		in, size := &current.in, current.size
		current.mu.Unlock()
		if err != nil || size == in.size {
			return err
		}
		in.size, in.modified = size, time.Now()
		counts, err := a.add(ctx, in)
		a.Report(PipeName, counts, nil)
		return err
	}
	defer func() {
		if current != nil {
			_ = current.in.file.Close()
		}
	}()
	// What has left the pipe is nowhere else, so a signal lets it be stored.
	lasting := context.WithoutCancel(ctx)
	for ticks := time.Tick(2 * pollInterval); ; {
		var err error
		select {
		case <-ctx.Done():
			return errors.Join(drain(lasting), ctx.Err())
		case cause := <-ended:
			if cause != nil {
				a.Report(PipeName, Counts{}, cause)
			}
			return drain(lasting)
		case next := <-spools:
			err = drain(lasting)
			if current != nil {
				err = cmp.Or(err, next.succeed(current), current.in.file.Close())
			}
			current = next
		case <-ticks:
			err = drain(lasting)
			// A merge that fails loses nothing, and the last one is reported.
			_ = a.Tidy(ctx, false)
		}
		if err != nil {
			return err
		}
	}
}

// fill copies a pipe to one spool after another, and sends each as it begins it.
func (a *Adder) fill(pipe io.Reader, spools chan<- *spool, stop <-chan struct{}) error {
	content, _, err := entry.Decompress(pipe)
	if err != nil {
		return err
	}
	defer content.Close()
	var current *spool
	full := cmp.Or(a.spoolBytes, store.PartBytes)
	for lines := entry.NewLines(content, a.Encoding); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// A spool ends between two entries, unless none begins for as long again.
		if current == nil || current.size >= 2*full || current.size >= full && a.hasTime(line, time.Now()) {
			current, err = newSpool(lines.Number - 1)
			if err != nil {
				return err
			}
			select {
			case spools <- current:
			case <-stop:
				return current.in.file.Close()
			}
		}
		current.mu.Lock()
		_, err = current.out.Write(line)
		current.size += int64(len(line))
		current.mu.Unlock()
		if err != nil {
			return err
		}
	}
}
