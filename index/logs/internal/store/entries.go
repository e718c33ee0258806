package store

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"bole/index/logs/internal/match"
	"bole/index/logs/internal/part"
)

// Key is an entry's place in the order of its day. Those of one source and one time stay in their order.
type Key struct {
	Time   int64  `json:"t"`
	Began  int64  `json:"b"`
	Origin uint64 `json:"o"`
	Offset int64  `json:"a"`
}

// Compare is negative when k comes first.
func (k Key) Compare(other Key) int {
	if k.Time != other.Time {
		return cmp.Compare(k.Time, other.Time)
	}
	return cmp.Or(cmp.Compare(k.Began, other.Began), cmp.Compare(k.Origin, other.Origin), cmp.Compare(k.Offset, other.Offset))
}

// Entry is one that lies in a block's Contents.
type Entry struct {
	Key
	From *part.Origin
	// Text has its last line's end.
	Text []byte
}

// Entries yields those of a block that are not hidden, each with its index in the block.
func (m *Member) Entries(b *part.Block, c *part.Contents) iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		ends, i, start := match.Ends(make([]int, 0, 512), c.Text, c.Lines), 0, 0
		for _, run := range b.Runs {
			base := run.Offset - int64(start)
			for end := i + run.Entries; i < end; i, start = i+1, ends[i] {
				offset := base + int64(start)
				if !m.Hides(run.ID, offset, offset+1) && !yield(i, Entry{Key{c.Times[i], run.Began, run.ID, offset}, run.Origin, c.Text[start:ends[i]]}) {
					return
				}
			}
		}
	}
}

// Run is one of a day's.
type Run struct {
	part.Run
	Day    string
	member *Member
	block  int
}

// Runs returns those of some origins, in no order.
func (d *Day) Runs(day string, wanted func(*part.Origin) bool) (runs []Run) {
	for _, m := range d.Members {
		for number := range m.Blocks {
			for _, run := range m.Blocks[number].Runs {
				if wanted(run.Origin) {
					runs = append(runs, Run{run, day, m, number})
				}
			}
		}
	}
	return runs
}

// SortRuns puts runs in the order in which their source wrote them.
func SortRuns(runs []Run) {
	slices.SortFunc(runs, func(a, b Run) int { return Key{0, a.Began, a.ID, a.Offset}.Compare(Key{0, b.Began, b.ID, b.Offset}) })
}

// RunReader reads one run after another.
type RunReader struct {
	member   *Member
	block    int
	stretch  part.Stretch
	contents part.Contents
}

// Read returns a run's entries that are not hidden. They are valid until the next call.
func (r *RunReader) Read(ctx context.Context, run Run) (entries []Entry, _ error) {
	if r.member != run.member || r.block != run.block {
		r.member = nil
		if err := run.member.Read(ctx, &r.stretch, run.block, run.block); err != nil {
			return nil, err
		}
		if err := r.stretch.Decode(run.block, &r.contents); err != nil {
			return nil, err
		}
		r.member, r.block = run.member, run.block
	}
	for _, e := range run.member.Entries(&run.member.Blocks[run.block], &r.contents) {
		if e.Origin == run.ID && run.Offset <= e.Offset && e.Offset < run.Offset+run.Bytes {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Size is that of a day. Stored counts every file, and the others only what is not hidden.
type Size struct {
	Entries       int
	Bytes, Stored int64
}

// Size reads only the blocks that are partly hidden.
func (d *Day) Size(ctx context.Context) (size Size, _ error) {
	for _, item := range d.listing {
		size.Stored += item.Size
	}
	var reader RunReader
	for _, run := range d.Runs("", func(*part.Origin) bool { return true }) {
		if !run.member.Hides(run.ID, run.Offset, run.Offset+run.Bytes) {
			size.Entries, size.Bytes = size.Entries+run.Entries, size.Bytes+run.Bytes
			continue
		}
		entries, err := reader.Read(ctx, run)
		if err != nil {
			return size, err
		}
		for _, e := range entries {
			size.Entries, size.Bytes = size.Entries+1, size.Bytes+int64(len(e.Text))
		}
	}
	return size, nil
}
