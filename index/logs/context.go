package logs

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"bole/common/logsearch"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// neighbourhood finds an entry and those around it.
type neighbourhood struct {
	*selection
	day    string
	origin uint64
	offset int64
	around int
	reader store.RunReader
}

// Context implements logsearch.Service. The neighbours are of the entry's day, and of the stream's days on either side.
func (l *Logs) Context(ctx context.Context, stream, id string, around int) (found *logsearch.Context, _ error) {
	s, err := l.selection(logsearch.Selection{Stream: stream}, time.Now())
	if err != nil {
		return nil, err
	}
	if _, err := l.agree(ctx, stream); err != nil {
		return nil, err
	}
	days, err := l.days(ctx, stream)
	if err != nil {
		return nil, err
	}
	day, origin, offset, valid := scan.ParseID(id)
	n := &neighbourhood{selection: s, day: day, origin: origin, offset: offset, around: min(around, logsearch.MaxContext)}
	if at := slices.Index(days, n.day); valid && at >= 0 {
		err = l.store.WithDay(ctx, stream, n.day, func(d *store.Day) (err error) {
			defer scan.Recover(&err)
			found, err = n.find(ctx, l.runsAround(ctx, n, d, days[max(at-1, 0):min(at+2, len(days))]))
			return err
		})
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, logsearch.Unreadable(logsearch.MissingDay{Day: n.day, Error: err.Error()})
	case found == nil:
		return nil, logsearch.Refuse(logsearch.NotFound, "unknown_entry", "the stream %s has no entry %.80q", stream, id)
	}
	return found, nil
}

// runsAround returns those of the entry's source, in its order.
func (l *Logs) runsAround(ctx context.Context, n *neighbourhood, d *store.Day, days []string) []store.Run {
	own := d.Runs(n.day, func(o *part.Origin) bool { return o.ID == n.origin })
	at := slices.IndexFunc(own, n.mayHold)
	if at < 0 || n.around == 0 {
		return own
	}
	ofSource := func(o *part.Origin) bool { return o.ID == n.origin || o.Source == own[at].Source }
	runs := d.Runs(n.day, ofSource)
	for _, day := range days {
		if day != n.day {
			// A day fails alone.
			_ = l.store.WithDay(ctx, n.Stream, day, func(d *store.Day) error {
				runs = append(runs, d.Runs(day, ofSource)...)
				return nil
			})
		}
	}
	store.SortRuns(runs)
	return runs
}

func (n *neighbourhood) mayHold(run store.Run) bool {
	return run.Day == n.day && run.ID == n.origin && run.Offset <= n.offset && n.offset < run.Offset+run.Bytes
}

// find returns nil if no run has the entry.
func (n *neighbourhood) find(ctx context.Context, runs []store.Run) (*logsearch.Context, error) {
	for i, run := range runs {
		if !n.mayHold(run) {
			continue
		}
		entries, err := n.reader.Read(ctx, run)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Offset == n.offset })
		if at < 0 {
			continue
		}
		found := &logsearch.Context{Entry: n.condition.Show(scan.Hit{Entry: entries[at]}, n.day, n.zone, false)}
		if found.Before, err = n.walk(ctx, runs, i, -1); err != nil {
			return nil, err
		}
		slices.Reverse(found.Before)
		found.After, err = n.walk(ctx, runs, i, 1)
		return found, err
	}
	return nil, nil
}

// walk returns the neighbours in one direction from the entry's own run, nearest first.
func (n *neighbourhood) walk(ctx context.Context, runs []store.Run, own, step int) ([]logsearch.Entry, error) {
	shown := []logsearch.Entry{}
	for i := own; i >= 0 && i < len(runs) && len(shown) < n.around; i += step {
		entries, err := n.reader.Read(ctx, runs[i])
		if err != nil && runs[i].Day != n.day && !errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		if step < 0 {
			slices.Reverse(entries)
		}
		for _, e := range entries {
			if len(shown) < n.around && (i != own || (e.Offset-n.offset)*int64(step) > 0) {
				shown = append(shown, n.condition.Show(n.condition.Shortened(e), runs[i].Day, n.zone, false))
			}
		}
	}
	return shown, nil
}
