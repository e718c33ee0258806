// Package logcorpus makes up the logs of a job site: a Java service's own, nginx's, and events as JSON Lines.
package logcorpus

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// requestBytes is about what one request adds to the three streams together.
const requestBytes = 640

// Options say which logs to write. The same options give the same bytes.
type Options struct {
	// Bytes is roughly the size of all streams together, were the last day whole.
	Bytes int64
	Days  int
	// Until is when the logs end. They are in China's time zone, which is Bole's default.
	Until time.Time
	Seed  uint64
	// Streams are some of those that Streams returns. The choice changes none of them.
	Streams []string
}

// Streams returns the names of the kinds of log.
func Streams() []string { return []string{"app", "access", "events"} }

// Zone returns the time zone of the logs.
func Zone() *time.Location { return time.FixedZone("CST", 8*60*60) }

// Write writes <stream>-<day>.log for each stream and day. It overwrites no file.
func Write(ctx context.Context, folder string, o Options) error {
	if o.Days < 1 || o.Bytes/int64(o.Days) < requestBytes {
		return fmt.Errorf("logs need at least one day, and %d bytes for each", requestBytes)
	}
	for _, stream := range o.Streams {
		if !slices.Contains(Streams(), stream) {
			return fmt.Errorf("the stream %q is none of %s", stream, strings.Join(Streams(), ", "))
		}
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	year, month, last := o.Until.Add(-time.Nanosecond).In(Zone()).Date()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for back := range o.Days {
		group.Go(func() error { return o.writeDay(ctx, folder, time.Date(year, month, last-back, 0, 0, 0, 0, Zone())) })
	}
	return group.Wait()
}

func (o Options) writeDay(ctx context.Context, folder string, day time.Time) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	writers := make([]*bufio.Writer, len(Streams()))
	for i, stream := range Streams() {
		if !slices.Contains(o.Streams, stream) {
			continue
		}
		name := filepath.Join(folder, stream+"-"+day.Format(time.DateOnly)+".log")
		file, failure := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if failure != nil {
			return failure
		}
		writers[i] = bufio.NewWriterSize(file, 256<<10)
		defer func() { err = errors.Join(err, writers[i].Flush(), file.Close()) }()
	}
	r := newRequest(rand.New(rand.NewPCG(o.Seed, uint64(day.Unix()))))
	appenders := []func([]byte) []byte{r.appendApp, r.appendAccess, r.appendEvent}
	requests := o.Bytes / int64(o.Days) / requestBytes
	var text []byte
	for number := range requests {
		at := day.Add(time.Duration(number) * (24 * time.Hour / time.Duration(requests)))
		if !at.Before(o.Until) {
			break
		}
		r.next(at, number)
		for i, w := range writers {
			// A stream that is left out still draws its random numbers.
			text = appenders[i](text[:0])
			if w == nil {
				continue
			}
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}
