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
	if in.before != nil {
		if id, err := a.identifyLater(ctx, in); err != nil || id.record != nil {
			return id, err
		}
		in.before = nil
	}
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
	return a.choose(ctx, in, id, lines, first)
}

// identifyLater finds the origin of the spool before a pipe's later one, unless something else has gone on with that.
func (a *Adder) identifyLater(ctx context.Context, in *input) (id identity, _ error) {
	records, err := a.records(ctx, in.before.head)
	if err != nil {
		return id, err
	}
	id.head, id.others = in.before.head, slices.DeleteFunc(records, func(r *record) bool { return r.Origin != in.before.origin })
	lines, done, err := in.lines(0)
	if err != nil {
		return id, err
	}
	defer done()
	return a.choose(ctx, in, id, lines, nil)
}

// choose fills in which of an identity's others the input has. first has been read from lines already.
func (a *Adder) choose(ctx context.Context, in *input, id identity, lines *entry.Lines, first []byte) (identity, error) {
	alike, length, err := sift(in.base(), lines, first, slices.Clone(id.others))
	if err != nil {
		return id, readError{err}
	}
	// A claim counts only if the file is known to have its bytes.
	extent := func(r *record) int64 {
		if length >= r.Claimed.Length {
			return r.Claimed.Length
		}
		return r.Done.Length
	}
	slices.SortFunc(alike, func(x, y *record) int { return cmp.Compare(extent(y), extent(x)) })
	for _, r := range alike {
		// The sums say nothing of a file's last bytes if it ends before them. A record of half a line may be left from a crash.
		if length < r.Claimed.Length || r.name != a.recordName(id.head, r.Origin) {
			c := comparison{in: in, from: r.Done.Length, to: length}
			if err := a.compare(ctx, r, &c); err != nil {
				return id, err
			}
			switch {
			case c.differs:
				continue
			case length <= r.Done.Length || length >= r.Claimed.Length:
			case c.reach <= length:
				// The claim may be that of another file which begins alike, and nothing that is stored depends on it.
				r.withdrawClaim()
			case c.covered >= length-r.Done.Length:
				id.record, id.stored = r, true
				return id, nil
			default:
				// The claim's parts reach further, and would hide this file's entries.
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
func sift(h hasher, lines *entry.Lines, line []byte, records []*record) (_ []*record, length int64, err error) {
	var stops []int64
	for _, r := range records {
		for _, m := range r.marks() {
			stops = append(stops, m.Length)
		}
	}
	slices.Sort(stops)
	stops = append(slices.DeleteFunc(slices.Compact(stops), func(stop int64) bool { return stop <= h.length }), math.MaxInt64)
	furthest := int64(math.MaxInt64)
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
