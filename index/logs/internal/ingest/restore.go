package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// restore adds those entries of an input that the ledger has for stored, and that no day has.
func (a *Adder) restore(ctx context.Context, in *input, id identity, counts *Counts) error {
	rec := id.record
	var runs []store.Run
	for _, day := range rec.Days {
		err := a.Store.WithDay(ctx, a.Stream, day, func(d *store.Day) error {
			runs = append(runs, d.Runs(day, func(o *part.Origin) bool { return o.ID == rec.Origin })...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	store.SortRuns(runs)
	lines, done, err := in.lines(0)
	if err != nil {
		return err
	}
	defer done()
	origin := &part.Origin{ID: rec.Origin, Began: rec.Began, Source: a.Host + ":" + in.name}
	entries, b := a.splitter(lines, in.modified), a.newBatch(origin, 0)
	// The stored entries that begin up to offset reach as far as covered.
	for offset, covered := int64(0), int64(0); offset < rec.Done.Length && ctx.Err() == nil; {
		e, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return readError{err}
		}
		for ; len(runs) > 0 && runs[0].Offset <= offset; runs = runs[1:] {
			covered = max(covered, runs[0].Offset+runs[0].Bytes)
		}
		// An earlier copy of the file may end within a line. The last entry, if it has grown, is added with what is new.
		end := offset + int64(len(e.Text))
		if offset >= covered && (end == rec.Done.Length || end < rec.Done.Length && bytes.HasSuffix(e.Text, []byte("\n"))) {
			if b.to != offset || b.full() {
				if err := a.writeRestored(ctx, b, id); err != nil {
					return err
				}
				b = a.newBatch(origin, offset)
			}
			b.add(&e)
			counts.count(&e)
		}
		offset = end
	}
	return errors.Join(a.writeRestored(ctx, b, id), ctx.Err())
}

func (a *Adder) writeRestored(ctx context.Context, b *batch, id identity) error {
	days := b.dayNames()
	if days == nil {
		return nil
	}
	id.record.Days = slices.Compact(slices.Sorted(slices.Values(append(id.record.Days, days...))))
	a.touch(days, true)
	if err := a.save(ctx, id.record, id.head); err != nil {
		return err
	}
	return b.write(ctx)
}
