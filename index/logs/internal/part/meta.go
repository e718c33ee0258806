package part

import (
	"encoding/json"
	"slices"
)

// Origin is one file, under whatever names it has had, or one request. An entry is known by its origin and its offset in that.
type Origin struct {
	ID uint64 `json:"id"`
	// Began is when it was first seen, in Unix nanoseconds. It orders the origins of one source.
	Began  int64  `json:"began"`
	Source string `json:"source"`
}

// Range says that a part has all of its day's entries that begin within some bytes of an origin.
type Range struct {
	Origin uint64 `json:"origin"`
	From   int64  `json:"from"`
	To     int64  `json:"to"`
}

// Run is entries that follow each other in their origin and in a block.
type Run struct {
	*Origin
	Offset, Bytes int64
	Entries       int
}

// Block is a frame of entries.
type Block struct {
	// It lies at Offset, and takes Stored bytes, of which the first textStored are the text's frame.
	Offset, Stored, textStored int64
	// First and Last are its least and greatest time, in Unix nanoseconds.
	First, Last int64
	// Steady is what match.Folder says of its text.
	Steady  bool
	Runs    []Run
	Entries int
	Bytes   int64
}

// Meta is all of a part but its text and its words.
type Meta struct {
	Ranges []Range
	Blocks []Block
}

// trailer is a Meta as it is stored.
type trailer struct {
	Origins []*Origin `json:"origins"`
	Ranges  []Range   `json:"ranges"`
	// Blocks has for each its two stored sizes, First less the Last before, Last less First, Steady, and the number of its runs. Then
	// it has for each run the index of its origin, its Offset less the end of the run before, Bytes and Entries.
	Blocks []int64 `json:"blocks"`
	// Index is only in the index's file.
	Index *directory `json:"index,omitempty"`
}

const numbersPerBlock, numbersPerRun = 6, 4

func (m *Meta) trailer(index *directory) *trailer {
	t, numbers := &trailer{Ranges: m.Ranges, Index: index}, map[Origin]int{}
	var last, end int64
	for _, b := range m.Blocks {
		var steady int64
		if b.Steady {
			steady = 1
		}
		t.Blocks, last = append(t.Blocks, b.textStored, b.Stored-b.textStored, b.First-last, b.Last-b.First, steady, int64(len(b.Runs))), b.Last
		for _, run := range b.Runs {
			if _, known := numbers[*run.Origin]; !known {
				numbers[*run.Origin], t.Origins = len(t.Origins), append(t.Origins, run.Origin)
			}
			t.Blocks, end = append(t.Blocks, int64(numbers[*run.Origin]), run.Offset-end, run.Bytes, int64(run.Entries)), run.Offset+run.Bytes
		}
	}
	return t
}

func parseTrailer(text []byte) (_ *Meta, _ *directory, ok bool) {
	var t trailer
	if json.Unmarshal(text, &t) != nil || slices.Contains(t.Origins, nil) || t.Index != nil && !t.Index.valid() {
		return nil, nil, false
	}
	within := func(n, most int64) bool { return 0 < n && n <= most }
	m, runs := &Meta{Ranges: t.Ranges}, make([]Run, 0, len(t.Blocks)/(numbersPerBlock+numbersPerRun))
	var offset, last, end int64
	for n := t.Blocks; len(n) > 0; {
		if len(n) < numbersPerBlock || !within(n[0], maxFrame) || !within(n[1]-skippableHeader, maxFrame) || !within(n[5], int64(len(n)-numbersPerBlock)/numbersPerRun) {
			return nil, nil, false
		}
		b, count := Block{Offset: offset, Stored: n[0] + n[1], textStored: n[0], First: last + n[2], Last: last + n[2] + n[3], Steady: n[4] == 1}, int(n[5])
		n = n[numbersPerBlock:]
		for range count {
			if !within(n[0]+1, int64(len(t.Origins))) || !within(n[2], maxFrame-b.Bytes) || !within(n[3], n[2]) {
				return nil, nil, false
			}
			runs = append(runs, Run{t.Origins[n[0]], end + n[1], n[2], int(n[3])})
			b.Bytes, b.Entries, end, n = b.Bytes+n[2], b.Entries+int(n[3]), end+n[1]+n[2], n[numbersPerRun:]
		}
		b.Runs = runs[len(runs)-count:]
		m.Blocks, offset, last = append(m.Blocks, b), offset+b.Stored, b.Last
	}
	return m, t.Index, true
}

// Bytes returns the size of the text.
func (m *Meta) Bytes() (sum int64) {
	for i := range m.Blocks {
		sum += m.Blocks[i].Bytes
	}
	return sum
}

// storedBytes returns where the last block ends.
func (m *Meta) storedBytes() int64 {
	if last := len(m.Blocks) - 1; last >= 0 {
		return m.Blocks[last].Offset + m.Blocks[last].Stored
	}
	return 0
}
