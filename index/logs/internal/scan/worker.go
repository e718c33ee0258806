package scan

import (
	"bytes"
	"context"
	"time"
	"unsafe"

	"bole/common/timeslice"
	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/match"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// worker is the memory with which one goroutine checks blocks.
type worker struct {
	stretch  part.Stretch
	contents part.Contents
	matcher  match.Matcher
	subject  subject
	matches  []store.Entry
	// values has each match's value of each facet.
	values []string
}

// release drops what a long entry has made large.
func (w *worker) release() {
	w.stretch.Release()
	if cap(w.contents.Text) > part.StretchBytes {
		*w = worker{}
	}
}

// read holds a turn of the scheduler only while it has no need to wait for the store.
func (w *worker) read(ctx context.Context, r *run, blocks []candidate) error {
	if err := blocks[0].member.Read(ctx, &w.stretch, blocks[0].number, blocks[len(blocks)-1].number); err != nil {
		return err
	}
	if r.Scheduler != nil {
		before := time.Duration(r.worked.Load())
		task := r.Scheduler.Start(ctx, before)
		defer func() { r.worked.Add(int64(task.End() - before)) }()
		ctx = task
	}
	for i := range blocks {
		if err := timeslice.Yield(ctx); err != nil {
			return err
		}
		if err := w.check(r, &blocks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) check(r *run, c *candidate) error {
	if err := w.stretch.Decode(c.number, &w.contents); err != nil {
		return err
	}
	matched := w.matcher.Match(r.Query, w.contents.Text, c.block().Steady, w.contents.Lines)
	w.matches, w.values, w.subject.fields.Pattern = w.matches[:0], w.values[:0], r.Pattern
	if matched.None() || r.closed && r.onlyText(c) {
		return r.take(int(matched.Count()), nil, nil)
	}
	for i, e := range c.member.Entries(c.block(), &w.contents) {
		if !matched.Test(uint(i)) || e.Time < r.From || e.Time >= r.To {
			continue
		}
		w.subject.Entry, w.subject.read = e, false
		if r.Regex != nil && !r.Regex.Match(Trimmed(e.Text)) || r.Filter != nil && !r.Filter(&w.subject) {
			continue
		}
		w.matches = append(w.matches, e)
		for _, name := range r.Facets {
			w.values = append(w.values, w.subject.Field(name))
		}
	}
	return r.take(len(w.matches), w.matches, w.values)
}

// Trimmed returns an entry's text without its last line's end.
func Trimmed(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
}

// subject is a match.Subject, which reads its fields only if one is asked for.
type subject struct {
	store.Entry
	fields entry.Fields
	read   bool
}

func (s *subject) Time() int64 { return s.Key.Time }

func (s *subject) Field(name string) string {
	if name == "source" {
		return s.From.Source
	}
	if !s.read {
		text := Trimmed(s.Text)
		s.fields.Read(unsafe.String(unsafe.SliceData(text), len(text)))
		s.read = true
	}
	return s.fields.Get(name)
}
