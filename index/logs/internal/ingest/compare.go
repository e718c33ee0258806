package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// comparison is that of a file with the stored entries of an origin, wherever both have bytes.
type comparison struct {
	in      *input
	differs bool
	// covered counts the stored bytes between from and to. reach is where the furthest range of the origin ends.
	from, to, covered, reach int64
}

func (a *Adder) compare(ctx context.Context, r *record, c *comparison) error {
	for _, day := range r.Days {
		before := *c
		err := a.Store.WithDay(ctx, a.Stream, day, func(d *store.Day) error {
			*c = before
			for _, m := range d.Members {
				for _, each := range m.Ranges {
					if each.Origin == r.Origin {
						c.reach = max(c.reach, each.To)
					}
				}
			}
			return c.read(ctx, d.Runs(day, func(o *part.Origin) bool { return o.ID == r.Origin }))
		})
		if err != nil || c.differs {
			return err
		}
	}
	return nil
}

func (c *comparison) read(ctx context.Context, runs []store.Run) error {
	lines, done, err := c.in.lines(0)
	if err != nil {
		return err
	}
	defer done()
	slices.SortFunc(runs, func(a, b store.Run) int { return cmp.Compare(a.Offset, b.Offset) })
	var reader store.RunReader
	offset := c.in.base().length
	for _, run := range runs {
		if run.Offset+run.Bytes <= offset {
			continue
		}
		entries, err := reader.Read(ctx, run)
		if err != nil {
			return err
		}
		for _, e := range entries {
			c.covered += max(min(e.Offset+int64(len(e.Text)), c.to)-max(e.Offset, c.from), 0)
			for stored := e.Text; len(stored) > 0 && offset < e.Offset+int64(len(e.Text)); {
				line, err := lines.Next()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return readError{err}
				}
				offset += int64(len(line))
				if offset <= e.Offset {
					continue
				}
				// Either may lack the end of its last line. The store then has a line end in its place.
				if size := min(len(line), len(stored)-1); !bytes.Equal(line[:size], stored[:size]) {
					c.differs = true
					return nil
				}
				stored = stored[min(len(line), len(stored)):]
			}
		}
	}
	return nil
}
