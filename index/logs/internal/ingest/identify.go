package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// identity is what the ledger says of a file.
type identity struct {
	head uint64
	// record is that of the origin which the file goes on with, or nil. stored says that it has nothing new.
	record *record
	stored bool
	// others has every record that begins alike.
	others []*record
}

// identify finds the origin that a file is, has grown from, or is an earlier copy of. An origin never forks: a
// file that differs from one at any byte is another, even if they begin alike.
func (a *Adder) identify(ctx context.Context, in *input) (id identity, _ error) {
	lines, done, err := in.lines(0)
	if err != nil {
		return id, err
	}
	defer done()
	first, err := lines.Next()
	if errors.Is(err, io.EOF) {
		return identity{stored: true}, nil
	} else if err != nil {
		return id, readError{err}
	}
	if bytes.HasSuffix(first, []byte("\n")) {
		id.head = xxhash.Sum64(first) | 1
	}
	if in.piped && !a.hasTime(first, in.modified) {
		// Nothing tells this from the same words that are piped again, and a random head keeps any other input from going on with it.
		in.anonymous = true
		return identity{head: rand.Uint64() | 1}, nil
	}
	for _, head := range slices.Compact([]uint64{id.head, openHead}) {
		records, err := a.records(ctx, head)
		if err != nil {
			return id, err
		}
		id.others = append(id.others, records...)
	}
	alike, length, err := sift(lines, first, slices.Clone(id.others))
	if err != nil {
		return id, readError{err}
	}
	slices.SortFunc(alike, func(x, y *record) int { return cmp.Compare(y.Claimed.Length, x.Claimed.Length) })
	for _, r := range alike {
		// The sums say nothing of a file's last bytes if it ends before them. A record of half a line may be left from a crash.
		if length < r.Claimed.Length || r.name != a.recordName(id.head, r.Origin) {
			if agrees, err := a.agrees(ctx, in, r); err != nil {
				return id, err
			} else if !agrees {
				continue
			}
		}
		id.record, id.stored = r, length <= r.Done.Length
		break
	}
	return id, nil
}

func (a *Adder) hasTime(line []byte, now time.Time) bool {
	e, _ := a.splitter(entry.NewLines(bytes.NewReader(line), nil), now).Next()
	return e.Timed
}

// sift returns the records none of whose marks a file contradicts. It reads no further than one line past them, and returns how far that is.
func sift(lines *entry.Lines, line []byte, records []*record) (_ []*record, length int64, err error) {
	var stops []int64
	for _, r := range records {
		for _, m := range r.marks() {
			stops = append(stops, m.Length)
		}
	}
	slices.Sort(stops)
	stops = append(slices.DeleteFunc(slices.Compact(stops), func(stop int64) bool { return stop == 0 }), math.MaxInt64)
	h, furthest := newHasher(), int64(math.MaxInt64)
	reached := func(own mark) {
		records = slices.DeleteFunc(records, func(r *record) bool {
			return slices.ContainsFunc(r.marks(), func(m mark) bool { return m.Length == own.Length && m != own })
		})
		stops, furthest = stops[1:], 0
		for _, r := range records {
			furthest = max(furthest, r.Claimed.Length)
		}
	}
	for ; err == nil && len(records) > 0 && h.length <= furthest; line, err = lines.Next() {
		h.write(line, func() int64 { return stops[0] }, reached)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, h.length, err
}

// agrees reports whether a file has the same bytes as the stored entries of an origin, wherever both have some.
func (a *Adder) agrees(ctx context.Context, in *input, r *record) (bool, error) {
	for _, day := range r.Days {
		same := true
		err := a.Store.WithDay(ctx, a.Stream, day, func(d *store.Day) (err error) {
			same, err = sameBytes(ctx, in, d.Runs(day, func(o *part.Origin) bool { return o.ID == r.Origin }))
			return err
		})
		if err != nil || !same {
			return false, err
		}
	}
	return true, nil
}

func sameBytes(ctx context.Context, in *input, runs []store.Run) (bool, error) {
	lines, done, err := in.lines(0)
	if err != nil {
		return false, err
	}
	defer done()
	slices.SortFunc(runs, func(a, b store.Run) int { return cmp.Compare(a.Offset, b.Offset) })
	var reader store.RunReader
	var offset int64
	for _, run := range runs {
		entries, err := reader.Read(ctx, run)
		if err != nil {
			return false, err
		}
		for _, e := range entries {
			for stored := e.Text; len(stored) > 0 && offset < e.Offset+int64(len(e.Text)); {
				line, err := lines.Next()
				if errors.Is(err, io.EOF) {
					return true, nil
				} else if err != nil {
					return false, readError{err}
				}
				offset += int64(len(line))
				if offset <= e.Offset {
					continue
				}
				// Either may lack the end of its last line. The store then has a line end in its place.
				if size := min(len(line), len(stored)-1); !bytes.Equal(line[:size], stored[:size]) {
					return false, nil
				}
				stored = stored[min(len(line), len(stored)):]
			}
		}
	}
	return true, nil
}
