package ingest

import (
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// Adder adds files to a stream. It serves one goroutine.
type Adder struct {
	Target
	// Encoding is nil for bytes that are stored as they are.
	Encoding encoding.Encoding
	// Again also adds the entries of a known file that the store no longer has.
	Again bool
	// Host begins each source. Report is told what was added from a file, and what kept the rest from it.
	Host   string
	Report func(name string, counts Counts, err error)
	// touched has the days that have yet to be tidied as settled, with true for those that got parts since any Tidy.
	touched map[string]bool
	// spoolBytes is the size at which a pipe's spool ends, or 0 for that of a part.
	spoolBytes int64
}

// readError is one of an input, and not of the store.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// errChanged means that a file is no longer what it was a moment ago.
var errChanged = readError{errors.New("it was rewritten while it was being read; add it again")}

// add adds what is new in an input. It takes turns with other adders on this machine, which spares them the same work.
func (a *Adder) add(ctx context.Context, in *input) (counts Counts, _ error) {
	if err := a.Store.Create(ctx, a.Zone); err != nil {
		return counts, err
	}
	path, err := a.Store.Files.LockFile(a.Stream)
	if err != nil {
		return counts, err
	}
	lock := flock.New(path)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return counts, err
	}
	if at := in.resume; at != nil {
		in.resume = nil
		var now record
		id := identity{head: at.head, record: at.record}
		current := blob.ReadJSON(ctx, a.Store.Files, at.record.name, &now) == nil && now.Claimed == at.record.Claimed
		if current && at.head != openHead && in.startsAs(at) {
			if err := a.extend(ctx, in, id, at, &counts); !errors.Is(err, errChanged) {
				return counts, err
			}
		}
		if in.anonymous {
			err = a.extend(ctx, in, id, nil, &counts)
			return counts, err
		}
	}
	id, err := a.identify(ctx, in)
	if id.record != nil {
		in.known, in.head, in.origin = true, id.head, id.record.Origin
		// An adder that was killed may have left these days untidy.
		a.touch(id.record.Days, false)
	}
	if err == nil && a.Again && id.record != nil && in.before == nil {
		err = a.restore(ctx, in, id, &counts)
	}
	if err != nil || id.stored || id.record == nil && in.onlyKnown {
		return counts, err
	}
	err = a.extend(ctx, in, id, nil, &counts)
	return counts, err
}

// reading is one pass over what is new in an input.
type reading struct {
	*Adder
	identity
	in     *input
	hash   hasher
	batch  *batch
	origin part.Origin
	// tail is the last entry that was read, and beforeTail the sum up to it.
	tail       tail
	beforeTail hasher
	// line is the number of the line at which tail begins.
	line    int
	untimed bool
	// differs says that the input has not the bytes that are stored.
	differs bool
}

// extend reads on from the last entry that is stored, since that may have grown. at, if set, says where it lies.
func (a *Adder) extend(ctx context.Context, in *input, id identity, at *position, counts *Counts) error {
	r := &reading{Adder: a, identity: id, in: in, hash: in.base()}
	if r.record == nil {
		r.record = &record{Began: time.Now().UnixNano()}
	}
	r.origin = part.Origin{ID: r.record.Origin, Began: r.record.Began, Source: a.Host + ":" + in.name}
	var start int64
	if at != nil {
		start, r.hash = at.offset, at.hash
	}
	lines, done, err := in.lines(start)
	if err != nil {
		return err
	}
	defer done()
	if at != nil {
		lines.Number = at.line - 1
	}
	for r.hash.length < r.record.Tail.Offset {
		line, err := lines.Next()
		if err != nil {
			return errChanged
		}
		r.sum(line)
	}
	entries := a.splitter(lines, in.modified)
	entries.Inherited, r.batch = r.record.Tail.Time, a.newBatch(&r.origin, r.hash.length)
	return r.read(ctx, entries, counts)
}

func (r *reading) sum(text []byte) {
	done := r.record.Done
	r.hash.write(text, func() int64 {
		if r.hash.length < done.Length {
			return min(done.Length, nextPrefix(r.hash.length))
		}
		return nextPrefix(r.hash.length)
	}, func(m mark) {
		r.differs = r.differs || m.Length == done.Length && m != done
		if m.Length == firstPrefix<<len(r.record.Prefixes) {
			r.record.Prefixes = append(r.record.Prefixes, m.Sum)
		}
	})
}

func (r *reading) read(ctx context.Context, entries *entry.Splitter, counts *Counts) error {
	// pending counts what the batch holds too.
	pending, last := *counts, []byte(nil)
	commit := func() error {
		err := r.commit(ctx)
		if err == nil {
			*counts = pending
		}
		return err
	}
	for ctx.Err() == nil {
		e, err := entries.Next()
		if r.differs || err != nil && r.hash.length < r.record.Done.Length {
			return errChanged
		} else if err != nil {
			// What came before an error is kept.
			if err := commit(); err != nil {
				return err
			} else if last != nil {
				r.in.noteTail(r, last)
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return readError{err}
		}
		if r.batch.full() && r.hash.length > r.record.Done.Length {
			if err := commit(); err != nil {
				return err
			}
		}
		r.beforeTail, r.tail, last = r.hash, tail{Offset: r.hash.length, Time: e.Time}, append(last[:0], e.Text...)
		r.line = e.Line
		r.sum(e.Text)
		if done := r.record.Done.Length; r.tail.Offset < done && r.hash.length == done && r.batch.to == r.batch.from && r.record.Pending == nil {
			// The last entry is as it was stored, and no unfinished batch has stored it otherwise.
			r.batch.from, r.batch.to = done, done
			continue
		} else if r.tail.Offset < done {
			r.batch.builder(r.record.Tail.Day)
		}
		r.batch.add(&e)
		r.untimed = !e.Timed
		if r.record.Done.Length > 0 && r.tail.Offset == r.record.Tail.Offset {
			// It was counted before it grew.
			pending.countCut(&e)
		} else {
			pending.count(&e)
		}
	}
	return ctx.Err()
}

// commit writes the batch, with a claim before it and the fact after it, and begins the next.
func (r *reading) commit(ctx context.Context) error {
	if r.batch.to == r.batch.from {
		return nil
	}
	reached, rec := r.hash.mark(), r.record
	if rec.name == "" {
		rec.Origin = r.newOrigin(reached)
		r.origin.ID = rec.Origin
	}
	if reached.Length >= rec.Claimed.Length {
		rec.Claimed = reached
	}
	for _, day := range rec.Pending {
		r.batch.builder(day)
	}
	rec.Pending = r.batch.dayNames()
	rec.Days = slices.Compact(slices.Sorted(slices.Values(append(rec.Days, r.batch.dayNames()...))))
	r.touch(r.batch.dayNames(), true)
	if err := r.save(ctx, rec, r.head); err != nil {
		return err
	}
	if err := r.batch.write(ctx); err != nil {
		return err
	}
	if reached == rec.Claimed {
		rec.Pending = nil
	}
	rec.Done, rec.Tail = reached, r.tail
	rec.Tail.Day = store.DayOf(r.tail.Time, r.Zone)
	if r.untimed {
		rec.Tail.Time = 0
	}
	r.batch = r.newBatch(&r.origin, reached.Length)
	return r.save(ctx, rec, r.head)
}

// newOrigin goes by the first batch, so that two machines which add one file to a bucket at once add it once.
func (r *reading) newOrigin(first mark) uint64 {
	if r.head == openHead || r.in.piped {
		return rand.Uint64()
	}
	id := first.Sum
	for slices.ContainsFunc(r.others, func(other *record) bool { return other.Origin == id }) {
		id++
	}
	return id
}

func (a *Adder) touch(days []string, written bool) {
	if a.touched == nil {
		a.touched = map[string]bool{}
	}
	for _, day := range days {
		a.touched[day] = a.touched[day] || written
	}
}

// Tidy merges the small parts of the days that were written to. With settled it takes them for finished.
func (a *Adder) Tidy(ctx context.Context, settled bool) error {
	var errs []error
	for _, day := range slices.Sorted(maps.Keys(a.touched)) {
		if settled || a.touched[day] {
			errs = append(errs, a.Store.Tidy(ctx, a.Stream, day, settled))
		}
		a.touched[day] = false
	}
	if settled {
		clear(a.touched)
	}
	return errors.Join(errs...)
}
