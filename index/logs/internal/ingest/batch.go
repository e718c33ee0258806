// Package ingest puts files, pipes and requests into a store, and each entry of them once.
package ingest

import (
	"context"
	"maps"
	"slices"
	"time"

	"bole/index/logs/internal/entry"
	"bole/index/logs/internal/part"
	"bole/index/logs/internal/store"
)

// Target is one stream of a store.
type Target struct {
	Store  *store.Store
	Stream string
	Zone   *time.Location
	Layout string
}

func (t *Target) splitter(lines *entry.Lines, now time.Time) *entry.Splitter {
	return &entry.Splitter{Lines: lines, Clock: entry.Clock{Zone: t.Zone, Layout: t.Layout, Now: now}}
}

// batchMemory is what a batch may take before it is written, however many words or days it has.
const batchMemory = 48 << 20

// batch is the entries in some bytes of one origin, as a part for each day.
type batch struct {
	*Target
	origin   *part.Origin
	from, to int64
	days     map[string]*part.Builder
	// last is the builder of the day from lastStart up to lastEnd.
	last               *part.Builder
	lastStart, lastEnd int64
	// memory is that of the other builders.
	memory int
}

func (t *Target) newBatch(origin *part.Origin, from int64) *batch {
	return &batch{Target: t, origin: origin, from: from, to: from, days: map[string]*part.Builder{}}
}

// builder makes sure that a day gets a part, if only to say that it has no entry in these bytes.
func (b *batch) builder(day string) *part.Builder {
	if b.days[day] == nil {
		b.days[day] = b.Store.Codec.NewBuilder()
	}
	return b.days[day]
}

func (b *batch) add(e *entry.Entry) {
	if b.last == nil || e.Time < b.lastStart || e.Time >= b.lastEnd {
		// No day of any zone begins within a quarter of an hour.
		const quarter = int64(15 * time.Minute)
		b.last, b.lastStart, b.memory = b.builder(store.DayOf(e.Time, b.Zone)), e.Time-(e.Time%quarter+quarter)%quarter, 0
		b.lastEnd = b.lastStart + quarter
		for _, other := range b.days {
			if other != b.last {
				b.memory += other.Memory()
			}
		}
	}
	b.last.Add(b.origin, b.to, e.Time, e.Text)
	b.to += int64(len(e.Text))
}

func (b *batch) full() bool {
	return b.to-b.from >= store.PartBytes || b.last != nil && b.memory+b.last.Memory() >= batchMemory
}

func (b *batch) dayNames() []string { return slices.Sorted(maps.Keys(b.days)) }

func (b *batch) write(ctx context.Context) error {
	b.last = nil
	for _, day := range b.dayNames() {
		if err := b.Store.Write(ctx, b.Stream, day, 0, b.days[day], []part.Range{{Origin: b.origin.ID, From: b.from, To: b.to}}); err != nil {
			return err
		}
		delete(b.days, day)
	}
	return nil
}
