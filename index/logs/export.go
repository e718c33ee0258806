package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"bole/common/logsearch"
	"bole/index/logs/internal/scan"
	"bole/index/logs/internal/store"
)

// export is one whose days have all opened.
type export struct {
	*selection
	days []string
}

// Export implements logsearch.Service.
func (l *Logs) Export(ctx context.Context, typed logsearch.Selection, to io.Writer) (entries int, _ error) {
	e, err := l.planExport(ctx, typed)
	if err != nil {
		return 0, err
	}
	err = l.export(ctx, e, to, func(_, sofar int) { entries = sofar })
	return entries, err
}

func (l *Logs) planExport(ctx context.Context, typed logsearch.Selection) (*export, error) {
	s, err := l.selection(typed, time.Now())
	if err != nil {
		return nil, err
	}
	if _, err := l.agree(ctx, s.Stream); err != nil {
		return nil, err
	}
	days, err := l.days(ctx, s.Stream)
	if err != nil {
		return nil, err
	}
	var near []string
	for _, day := range days {
		if s.covers(day, 1) {
			near = append(near, day)
		}
	}
	e, exist := &export{selection: s}, make([]bool, len(near))
	var missing []logsearch.MissingDay
	for i, err := range l.eachDay(ctx, s.Stream, near, func(i int, d *store.Day) error {
		exist[i] = d.Members != nil
		return nil
	}) {
		if exist[i] {
			e.days = append(e.days, near[i])
		} else if err != nil && l.needs(s, near[i]) {
			missing = append(missing, logsearch.MissingDay{Day: near[i], Error: err.Error()})
		}
	}
	if missing != nil && ctx.Err() == nil {
		return nil, logsearch.Unreadable(missing...)
	}
	return e, ctx.Err()
}

// An export holds a page of at most pageEntries or about pageBytes at a time.
const pageEntries, pageBytes = 20000, 4 << 20

// export tells progress of the days that are done, and of the entries so far.
func (l *Logs) export(ctx context.Context, e *export, to io.Writer, progress func(days, entries int)) error {
	out, entries := bufio.NewWriterSize(to, 64<<10), 0
	for done, day := range e.days {
		search := &scan.Search{Condition: e.condition, Limit: pageEntries, Whole: pageBytes}
		for more := true; more; {
			page, err := l.page(ctx, e.Stream, day, search)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				return logsearch.Unreadable(logsearch.MissingDay{Day: day, Error: err.Error()})
			}
			for i := range page.Hits {
				// The writer keeps its first error for Flush.
				_, _ = out.Write(page.Hits[i].Text)
				if !bytes.HasSuffix(page.Hits[i].Text, []byte("\n")) {
					_ = out.WriteByte('\n')
				}
				search.After = new(page.Hits[i].Key)
			}
			if err := out.Flush(); err != nil {
				return err
			}
			entries, more = entries+len(page.Hits), page.More && len(page.Hits) > 0
			progress(done, entries)
		}
	}
	progress(len(e.days), entries)
	return nil
}

func (l *Logs) page(ctx context.Context, stream, day string, search *scan.Search) (page *scan.Result, err error) {
	defer scan.Recover(&err)
	err = l.store.WithDay(ctx, stream, day, func(d *store.Day) (err error) {
		if d.Members == nil {
			return errors.New("the day was dropped during the export")
		}
		page, err = l.scanner.Search(ctx, d, search)
		return err
	})
	return page, err
}
