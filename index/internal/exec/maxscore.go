package exec

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"bole/index/internal/postings"
	"bole/index/internal/textindex"
)

// A sum has a record's points so far in its lower half. Its upper half bounds what the record's positional clauses can add.
func lowerBound(sum uint64) uint32 { return uint32(sum) }
func upperBound(sum uint64) uint32 { return uint32(sum) + uint32(sum>>32) }

const (
	// maxWindow is the most docIDs that are scored at a time, so that their sums stay in a core's cache.
	maxWindow = 1 << 16
	// To list one record in listedShare, and keep to those, is quicker than to pass over all sums of a window.
	listedShare = 32
)

// ranker finds the best matches by MaxScore, in one window of docIDs after another, and there one
// clause at a time. While a window is open it reads lists whole, those of the rare terms first. Once the clauses
// that are left can lift only few records among the best, it closes, and looks up just those. With few
// matches it is closed from the start.
type ranker struct {
	// sums is by docID within the window. While that is closed, only those of the candidates count.
	sums *[maxWindow]uint64
	// matches is the bitmap of all that may be ranked.
	matches []uint64
	// candidates is what is read. It has Docs if the window is closed.
	candidates textindex.Filter
	closed     bool

	// At least wanted records are known to reach threshold. Those that pass it are in leaders or, with
	// their points from earlier windows, in banked.
	wanted          int
	threshold       uint32
	leaders, banked []uint32

	// window, if set, is less than maxWindow, so that a test's few records have several.
	window int

	docs, batch []uint32
	spare       []uint64
}

func (k *ranker) sum(doc uint32) *uint64 { return &k.sums[(doc-k.candidates.From)%maxWindow] }

// eachWindow adds the direct clauses in each window, and then calls finish with the matches that reach
// the threshold, or more. finish may bank points. With wanted at 0 nothing is pruned.
func (k *ranker) eachWindow(ctx context.Context, w *Workspace, r *relevance, matches postings.Set, wanted int, finish func(docs []uint32)) {
	if k.sums == nil {
		k.sums = new([maxWindow]uint64)
	}
	k.wanted, k.threshold, k.banked, k.matches = cmp.Or(wanted, math.MaxInt), 0, k.banked[:0], w.scratch.Bitmap(matches)
	words, most := len(k.matches), max(cmp.Or(k.window, maxWindow)/64, 1)
	windows := (words + most - 1) / most
	for i := 0; i < windows && ctx.Err() == nil; i++ {
		first, end, mark := i*words/windows, (i+1)*words/windows, w.scratch.Mark()
		k.candidates, k.leaders, k.closed = textindex.Filter{From: uint32(64 * first), To: uint32(64 * end)}, k.leaders[:0], false
		if matches.Len()*listedShare < w.scratch.Len() {
			k.close(k.matches)
			for _, doc := range k.candidates.Docs {
				*k.sum(doc) = 0
			}
		} else {
			// This also brings the sums into the cache, far quicker than reading them at random would.
			clear(k.sums[:64*(end-first)])
			if 2*matches.Len() < r.longest() {
				// Otherwise most records of the lists are matches, and it is quicker to score the others too.
				k.candidates.Bitmap = k.matches
			}
		}
		k.addDirect(ctx, w, r, windows)
		finish(k.candidates.Docs)
		w.scratch.Rewind(mark)
	}
	k.matches, k.candidates = nil, textindex.Filter{}
}

// close leaves as candidates the window's records in a bitmap, which it does not change.
func (k *ranker) close(bitmap []uint64) {
	k.docs = appendDocs(slices.Grow(k.docs[:0], 1), bitmap[:k.candidates.To/64], int(k.candidates.From/64))
	k.candidates.Bitmap, k.candidates.Docs, k.closed = bitmap, k.docs, true
}

// addDirect adds all direct clauses, as far as they can matter, and leaves the window closed.
func (k *ranker) addDirect(ctx context.Context, w *Workspace, r *relevance, windows int) {
	var remaining uint32
	for i := range r.direct {
		remaining += r.direct[i].limit
	}
	// Pruning must not cost more than the reading that it spares, so it waits for some postings to come.
	size, postings := int(k.candidates.To-k.candidates.From), 0
	var own []uint64
	for i := range r.direct {
		c := &r.direct[i]
		postings += c.docFreq / windows
		switch {
		case remaining >= k.threshold:
		case k.closed && postings >= len(k.candidates.Docs):
			own, postings = k.dropCandidates(w, own, k.threshold-remaining), 0
		case !k.closed && postings*listedShare >= 2*size:
			var count int
			own, count = k.reaching(w, own, k.threshold-remaining)
			if count*listedShare < size || 2*count < c.docFreq/windows {
				k.close(own)
			}
			postings = 0
		}
		if k.closed && len(k.candidates.Docs) == 0 {
			return
		}
		remaining -= c.limit
		if c.earners != nil {
			k.addBonus(w, c)
		} else {
			k.addPhrase(ctx, &w.text.reader, c, remaining, i == 0)
		}
		k.raiseThreshold()
	}
	if !k.closed {
		own, _ = k.reaching(w, own, k.threshold)
		k.close(own)
	}
}

// reaching marks the matches of an open window whose upper bounds reach some points, in own unless that is nil, and counts them.
func (k *ranker) reaching(w *Workspace, own []uint64, points uint32) (_ []uint64, count int) {
	if own == nil {
		own = w.scratch.UnsetBitmap()
	}
	first, end := k.candidates.From/64, k.candidates.To/64
	textindex.MarkReaching(own[first:end], k.sums[:64*(end-first)], points)
	for i := first; i < end; i++ {
		own[i] &= k.matches[i]
		count += bits.OnesCount64(own[i])
	}
	return own, count
}

// dropCandidates is reaching for a closed window.
func (k *ranker) dropCandidates(w *Workspace, own []uint64, points uint32) []uint64 {
	if own == nil {
		own = w.scratch.UnsetBitmap()
	}
	clear(own[k.candidates.From/64 : k.candidates.To/64])
	kept := k.candidates.Docs[:0]
	for _, doc := range k.candidates.Docs {
		if upperBound(*k.sum(doc)) >= points {
			kept = append(kept, doc)
			own[doc>>6] |= 1 << (doc & 63)
		}
	}
	k.candidates.Bitmap, k.candidates.Docs = own, kept
	return own
}

// addPhrase passes over whole blocks of the first clause, whose records have no points yet,
// if their best and the remaining points together fall short.
func (k *ranker) addPhrase(ctx context.Context, reader *textindex.Reader, c *clause, remaining uint32, first bool) {
	reader.Start(&c.phrase, k.candidates, true)
	for reader.Scorer = &c.scorer; ; {
		if first && remaining < k.threshold {
			reader.MinPoints = k.threshold - remaining
		}
		if !reader.Next(ctx) {
			return
		}
		k.add(reader.Docs(), reader.Score(&c.scorer, c.lengths))
		if len(k.leaders)/2 > k.wanted {
			k.raiseThreshold()
		}
	}
}

func (k *ranker) addBonus(w *Workspace, c *clause) {
	if k.closed && len(k.candidates.Docs) < c.docFreq {
		for _, doc := range k.candidates.Docs {
			if w.scratch.Has(*c.earners, int(doc)) {
				k.addOne(doc, uint64(c.limit))
			}
		}
		return
	}
	for doc := range w.scratch.Docs(*c.earners, int(k.candidates.From)) {
		if doc >= int(k.candidates.To) {
			return
		}
		if bitmap := k.candidates.Bitmap; bitmap == nil || bitmap[doc>>6]>>(doc&63)&1 != 0 {
			k.addOne(uint32(doc), uint64(c.limit))
		}
	}
}

// passes reports whether some points take a sum past the threshold.
func passes(sum, points uint64, threshold uint32) bool {
	return threshold-lowerBound(sum) < lowerBound(points)
}

func (k *ranker) addOne(doc uint32, points uint64) {
	sum := k.sum(doc)
	if passes(*sum, points, k.threshold) && k.wanted < math.MaxInt && k.matches[doc>>6]>>(doc&63)&1 != 0 {
		k.leaders = append(k.leaders, doc)
	}
	*sum += points
}

func (k *ranker) add(docs []uint32, points []uint64) {
	for len(docs) > 0 {
		done := accumulate(k.sums, k.candidates.From, docs, points, k.threshold)
		end := min(done+4, len(docs))
		for i := done; i < end; i++ {
			k.addOne(docs[i], points[i])
		}
		docs, points = docs[end:], points[end:]
	}
}

// accumulate adds the points of four docs at a time, until one would pass the threshold, and returns how many
// it added. It reads all four before it writes any: where a processor may not guess that a load is independent
// of an earlier store, as on many hosts of virtual machines, each would otherwise wait for the last.
func accumulate(sums *[maxWindow]uint64, from uint32, docs []uint32, points []uint64, threshold uint32) (done int) {
	for ; done+4 <= len(docs); done += 4 {
		d, p := (*[4]uint32)(docs[done:]), (*[4]uint64)(points[done:])
		i0, i1, i2, i3 := uint16(d[0]-from), uint16(d[1]-from), uint16(d[2]-from), uint16(d[3]-from)
		s0, s1, s2, s3 := sums[i0], sums[i1], sums[i2], sums[i3]
		if passes(s0, p[0], threshold) || passes(s1, p[1], threshold) || passes(s2, p[2], threshold) || passes(s3, p[3], threshold) {
			break
		}
		sums[i0], sums[i1], sums[i2], sums[i3] = s0+p[0], s1+p[1], s2+p[2], s3+p[3]
	}
	return done
}

// raiseThreshold makes it the points of the last of the wanted records so far.
func (k *ranker) raiseThreshold() {
	if len(k.leaders)+len(k.banked) < k.wanted {
		return
	}
	k.spare = k.spare[:0]
	for _, doc := range k.leaders {
		k.spare = append(k.spare, uint64(lowerBound(*k.sum(doc))))
	}
	for _, points := range k.banked {
		k.spare = append(k.spare, uint64(points))
	}
	k.threshold = max(k.threshold, uint32(nthLargest(k.spare, k.wanted)))
	k.leaders = slices.DeleteFunc(k.leaders, func(doc uint32) bool { return lowerBound(*k.sum(doc)) <= k.threshold })
	k.banked = slices.DeleteFunc(k.banked, func(points uint32) bool { return points <= k.threshold })
}

// addPositional completes the points of some of the window's records, which it sorts.
func (k *ranker) addPositional(ctx context.Context, w *Workspace, r *relevance, docs []uint32) {
	if len(r.positional) == 0 || len(docs) == 0 {
		return
	}
	slices.Sort(docs)
	mark, reader := w.scratch.Mark(), &w.text.reader
	within := textindex.Filter{Bitmap: w.scratch.UnsetBitmap(), Docs: docs, From: docs[0], To: docs[len(docs)-1] + 1}
	clear(within.Bitmap[within.From/64 : (within.To+63)/64])
	for _, doc := range docs {
		within.Bitmap[doc>>6] |= 1 << (doc & 63)
	}
	for i := range r.positional {
		c := &r.positional[i]
		for reader.Start(&c.phrase, within, true); reader.Next(ctx); {
			for j, points := range reader.Score(&c.scorer, c.lengths) {
				*k.sum(reader.Docs()[j]) += uint64(lowerBound(points))
			}
		}
	}
	w.scratch.Rewind(mark)
}
