package textindex

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"bole/common/timeslice"
)

// Filter is the records that a read is limited to. The zero Filter has all.
type Filter struct {
	Bitmap []uint64
	// Docs may have the same records in order, with which a read skips the blocks that have none.
	Docs []uint32
	// From and To, if To is not 0, leave only the docIDs from one up to, and without, the other.
	// Docs must then have no others.
	From, To uint32
}

const (
	// ProbeCost is about how many postings can be tested against a bitmap in the time that one docID is sought.
	ProbeCost = 8
	// window is how many positions apart two phrases may start and be near: about the
	// eight words that proximity models usually take.
	window = 16
	// yieldBlocks is how many blocks are read between two looks at the clock.
	yieldBlocks = 64
)

// Reader finds the records that hold a phrase, a batch at a time. It works in two phases: it
// intersects the docIDs of the phrase's lists, and reads positions only of what is left.
// The zero Reader is ready, and can be used for one phrase after another.
type Reader struct {
	// MinPoints, if above 0, lets Next pass over a block in which Scorer gives no record so many.
	MinPoints uint32
	Scorer    *Scorer

	phrase   Phrase
	cursors  []cursor
	bitmap   []uint64
	from, to uint32
	// sought is the filter's docIDs that are still to be looked up, if probing.
	sought    []uint32
	probing   bool
	wantFreqs bool
	// next is the first list's block to be read next, if not probing.
	next, reads int

	// docs is the batch. If that is the first list's whole block it lies in the cursor.
	// Otherwise it lies in kept, and indexes says where each is in the block.
	docs        []uint32
	whole       bool
	indexes     [BlockSize]uint8
	kept, freqs [BlockSize]uint32
	lengths     [BlockSize]uint32
	points      [BlockSize]uint64
	// found has where the record that is being checked lies in each list's block.
	found          []int
	starts, others []uint32
}

// Start turns to a phrase. Without wantFreqs the batches cannot be scored.
func (r *Reader) Start(phrase *Phrase, within Filter, wantFreqs bool) {
	r.phrase, r.wantFreqs, r.MinPoints = *phrase, wantFreqs, 0
	r.bitmap, r.sought, r.from, r.to = within.Bitmap, within.Docs, within.From, cmp.Or(within.To, math.MaxUint32)
	terms := len(phrase.terms)
	r.cursors, r.found = slices.Grow(r.cursors[:0], terms)[:terms], slices.Grow(r.found[:0], terms)[:terms]
	for i := range r.cursors {
		r.cursors[i].reset(&phrase.terms[i].List)
	}
	if terms == 0 {
		return
	}
	c := &r.cursors[0]
	r.next = c.blockOf(r.from)
	// postings is about how many lie between from and to. To seek in a bitmap costs little more than to decode it.
	postings, cost := c.docFreq*int(min(r.to-r.from, uint32(c.List.docs)))/c.List.docs, ProbeCost
	if c.bitmap != nil {
		cost = 1
	}
	r.probing = within.Docs != nil && len(within.Docs)*cost < postings
}

// Release lets go of the index that was last read.
func (r *Reader) Release() {
	cursors := r.cursors[:cap(r.cursors)]
	for i := range cursors {
		cursors[i].List, cursors[i].bitmap = List{}, nil
	}
	r.phrase, r.bitmap, r.sought, r.Scorer = Phrase{}, nil, nil, nil
}

// Next reads a batch that is not empty. It reports false at the end, and also if ctx ends.
func (r *Reader) Next(ctx context.Context) bool {
	for len(r.cursors) > 0 {
		r.reads += len(r.cursors)
		if r.reads >= yieldBlocks {
			r.reads = 0
			if timeslice.Yield(ctx) != nil {
				return false
			}
		}
		if !r.candidates() {
			return false
		}
		if len(r.cursors) > 1 {
			r.verify()
		} else if r.wantFreqs && len(r.docs) > 0 {
			r.readFreqs()
		}
		if len(r.docs) > 0 {
			return true
		}
	}
	return false
}

// Docs returns the batch's docIDs, in order. They are valid until Next.
func (r *Reader) Docs() []uint32 { return r.docs }

// candidates moves the first cursor to its next block that may have some of the filter's
// records, and makes those the batch. It reports false if there is no such block.
func (r *Reader) candidates() bool {
	if r.probing {
		return r.probe()
	}
	c, n := &r.cursors[0], 0
	for r.MinPoints > 0 && r.next < c.blocks && r.Scorer.MaxPoints(c.blockBound(r.next)) < r.MinPoints {
		r.next++
	}
	if r.next >= c.blocks || r.next > 0 && c.lastDoc(r.next-1) >= r.to-1 {
		return false
	}
	c.enter(r.next)
	r.next++
	docs, bitmap, first, end := c.decode(), r.bitmap, 0, c.count
	if docs[0] < r.from {
		first, _ = slices.BinarySearch(docs, r.from)
	}
	if c.last >= r.to {
		end, _ = slices.BinarySearch(docs, r.to)
	}
	r.docs, r.whole = docs[:end], bitmap == nil && first == 0
	if r.whole {
		return true
	}
	for ; first < end; first += 64 {
		for kept := passing(docs[first:min(first+64, end)], bitmap); kept != 0; kept &= kept - 1 {
			index := first + bits.TrailingZeros64(kept)
			r.kept[n%BlockSize], r.indexes[n%BlockSize] = docs[index], uint8(index)
			n++
		}
	}
	r.docs = r.kept[:n]
	return true
}

// passing returns a bit for each of up to 64 docs, set if a bitmap has it or is nil.
func passing(docs []uint32, bitmap []uint64) (kept uint64) {
	if bitmap == nil {
		return math.MaxUint64 >> (64 - len(docs))
	}
	for i := len(docs) - 1; i >= 0; i-- {
		kept = 2*kept + bitmap[docs[i]>>6]>>(docs[i]&63)&1
	}
	return kept
}

// probe is candidates for a filter of few records, which it looks up one by one.
func (r *Reader) probe() bool {
	c, sought, n := &r.cursors[0], r.sought, 0
	for len(sought) > 0 && c.lacks(sought[0]) {
		sought = sought[1:]
	}
	if len(sought) == 0 || !c.reach(sought[0]) {
		return false
	}
	for ; len(sought) > 0 && sought[0] <= c.last; sought = sought[1:] {
		index, found := c.find(sought[0])
		r.kept[n%BlockSize], r.indexes[n%BlockSize] = sought[0], uint8(index)
		if found {
			n++
		}
	}
	r.sought, r.docs, r.whole = sought, r.kept[:n], false
	return true
}

// index returns where a record of the batch is in the first list's block.
func (r *Reader) index(i int) int {
	if r.whole {
		return i
	}
	return int(r.indexes[i])
}

// readFreqs reads those of a phrase that is one list.
func (r *Reader) readFreqs() {
	c := &r.cursors[0]
	if !r.whole && len(r.docs) < ProbeCost {
		for i := range r.docs {
			r.freqs[i] = c.freq(int(r.indexes[i]))
		}
		return
	}
	unpackPlusOne(&r.freqs, c.data[c.packedFreqs:], c.count, c.freqWidth)
	if !r.whole {
		// The indexes ascend, so none is overwritten before it is read.
		for i, index := range r.indexes[:len(r.docs)] {
			r.freqs[i] = r.freqs[index%BlockSize]
		}
	}
}

// verify leaves in the batch the records that hold a phrase of several lists.
func (r *Reader) verify() {
	n := 0
	for i, doc := range r.docs {
		r.found[0] = r.index(i)
		if !r.inOtherLists(doc) {
			continue
		}
		if freq := r.phraseFreq(); freq > 0 {
			r.kept[n], r.freqs[n] = doc, uint32(freq)
			n++
		}
	}
	r.docs = r.kept[:n]
}

// inOtherLists is the first phase. It fills in found.
func (r *Reader) inOtherLists(doc uint32) bool {
	for i := 1; i < len(r.cursors); i++ {
		c := &r.cursors[i]
		if c.lacks(doc) || !c.reach(doc) {
			return false
		}
		index, found := c.find(doc)
		if !found {
			return false
		}
		r.found[i] = index
	}
	return true
}

// phraseFreq is the second phase. Two phrases are near no more often than either stands.
func (r *Reader) phraseFreq() int {
	r.starts = r.phraseStarts(r.starts[:0], false)
	if !r.phrase.near || len(r.starts) == 0 {
		return len(r.starts)
	}
	r.others = r.phraseStarts(r.others[:0], true)
	near, others := 0, r.others
	for _, start := range r.starts {
		for len(others) > 0 && others[0]+window < start {
			others = others[1:]
		}
		if len(others) > 0 && others[0] <= start+window {
			near++
		}
	}
	return min(near, len(r.others))
}

// phraseStarts returns, in the memory of starts, where the phrase or the other one starts in the record that was found.
func (r *Reader) phraseStarts(starts []uint32, other bool) []uint32 {
	first := true
	for i := range r.cursors {
		term := &r.phrase.terms[i]
		if term.other != other {
			continue
		}
		positions := r.cursors[i].positions(r.found[i])
		if first {
			for first = false; positions.left > 0; {
				if position := positions.next(); position >= term.offset {
					starts = append(starts, position-term.offset)
				}
			}
			continue
		}
		kept, position := 0, positions.next()
		for _, start := range starts {
			for position < start+term.offset && positions.left > 0 {
				position = positions.next()
			}
			if position == start+term.offset {
				starts[kept] = start
				kept++
			}
		}
		starts = starts[:kept]
		if kept == 0 {
			break
		}
	}
	return starts
}

// appendOccurrences appends where a Positional phrase starts in every record.
func (r *Reader) appendOccurrences(ctx context.Context, out []occurrence, phrase *Phrase) ([]occurrence, error) {
	for r.Start(phrase, Filter{}, false); len(r.cursors) > 0; {
		if !r.candidates() || timeslice.Yield(ctx) != nil {
			break
		}
		for i, doc := range r.docs {
			r.found[0] = r.index(i)
			if !r.inOtherLists(doc) {
				continue
			}
			r.starts = r.phraseStarts(r.starts[:0], false)
			for _, start := range r.starts {
				out = append(out, occurrence(doc)<<32|occurrence(start))
			}
		}
	}
	return out, ctx.Err()
}
