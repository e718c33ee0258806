package exec

import (
	"context"
	"math/bits"
	"slices"

	"bole/common/query"
	"bole/index/internal/postings"
	"bole/index/internal/segment"
	"bole/index/internal/textindex"
)

// textWork is the memory in which phrases are looked up and read.
type textWork struct {
	compiler textindex.Compiler
	resolver textindex.Resolver
	reader   textindex.Reader
	// patterns are those of a query's Phrases.
	patterns []textindex.Pattern
	// docs is the list of the filter that was made last.
	docs []uint32
}

func (w *textWork) release() {
	w.compiler.Reset()
	w.resolver.Reset()
	w.reader.Release()
	clear(w.patterns)
	w.patterns = w.patterns[:0]
}

// compile makes the patterns of a query's phrases, once for all segments. That of a Near is empty.
func (w *textWork) compile(phrases []query.Phrase) []textindex.Pattern {
	for i := len(w.patterns); i < len(phrases); i++ {
		w.patterns = append(w.patterns, w.compiler.CompilePhrase(&phrases[i]))
	}
	return w.patterns
}

// textLeaf returns the plan of a pattern in one text field.
func (w *textWork) textLeaf(ctx context.Context, s *segment.Segment, field int, pattern *textindex.Pattern) (plan, error) {
	phrase, err := w.resolver.Phrase(ctx, s.Fields[field].Text, s, pattern)
	return plan{op: opPhrase, phrase: phrase, text: true, cost: phrase.MaxDocFreq()}, err
}

// worthListing reports whether to look up each of some records is enough quicker than reading
// a list of docFreq that it pays to find them in a bitmap of so many words.
func worthListing(records, docFreq, words int) bool {
	return records*textindex.ProbeCost+words/2 < docFreq
}

// appendDocs appends the docIDs of a bitmap, from one of its words on.
func appendDocs(docs []uint32, bitmap []uint64, first int) []uint32 {
	for i := first; i < len(bitmap); i++ {
		for word := bitmap[i]; word != 0; word &= word - 1 {
			docs = append(docs, uint32(i<<6|bits.TrailingZeros64(word)))
		}
	}
	return docs
}

// filter returns a set as the filter for reading a list of docFreq. It is valid until the next.
func (w *Workspace) filter(set postings.Set, docFreq int) (filter textindex.Filter) {
	if set.Len() == w.scratch.Len() {
		return filter
	}
	filter.Bitmap = w.scratch.Bitmap(set)
	if worthListing(set.Len(), docFreq, len(filter.Bitmap)) {
		w.text.docs = appendDocs(slices.Grow(w.text.docs[:0], set.Len()), filter.Bitmap, 0)
		filter.Docs = w.text.docs
	}
	return filter
}

// denseSet returns the records of a phrase that is one list with a bitmap.
func denseSet(phrase *textindex.Phrase) (_ postings.Set, dense bool) {
	if !phrase.Single() {
		return postings.Set{}, false
	}
	bitmap := phrase.List().Bitmap()
	return postings.BitmapSet(bitmap, phrase.MaxDocFreq()), bitmap != nil
}

// holding returns the records of within that hold a phrase.
func (w *Workspace) holding(ctx context.Context, phrase *textindex.Phrase, within postings.Set) postings.Set {
	if set, dense := denseSet(phrase); dense {
		return w.scratch.And(within, set)
	}
	found, count, reader := w.scratch.NewBitmap(postings.Set{}), 0, &w.text.reader
	for reader.Start(phrase, w.filter(within, phrase.MaxDocFreq()), false); reader.Next(ctx); {
		for _, doc := range reader.Docs() {
			found[doc>>6] |= 1 << (doc & 63)
		}
		count += len(reader.Docs())
	}
	return postings.BitmapSet(found, count)
}

// uniteText is intersect for an or that has phrases. It tests each argument only on the
// records that no earlier one has matched, which spares reading most positions.
func (p *plan) uniteText(ctx context.Context, w *Workspace, within postings.Set) postings.Set {
	rest, left, reader := w.scratch.NewBitmap(within), within.Len(), &w.text.reader
	// listed has the docIDs of rest as it once was, or is nil. The bitmap has the last word.
	var listed []uint32
	for i := 0; i < len(p.args) && left > 0; i++ {
		arg := &p.args[i]
		if _, dense := denseSet(&arg.phrase); dense || arg.op != opPhrase {
			mark := w.scratch.Mark()
			left, listed = w.scratch.Subtract(rest, left, arg.matchesAmong(ctx, w, postings.BitmapSet(rest, left))), nil
			w.scratch.Rewind(mark)
			continue
		}
		if (listed == nil || len(listed) > 2*left) && worthListing(left, arg.cost, len(rest)) {
			w.text.docs = appendDocs(w.text.docs[:0], rest, 0)
			listed = w.text.docs
		}
		filter := textindex.Filter{Bitmap: rest, Docs: listed}
		if arg.phrase.Single() && listed == nil && 4*left > w.scratch.Len() {
			// So many would pass that it is quicker to strike out all.
			filter = textindex.Filter{}
		}
		for reader.Start(&arg.phrase, filter, false); reader.Next(ctx); {
			left -= strikeOut(rest, reader.Docs())
		}
	}
	return w.scratch.AndNot(within, postings.BitmapSet(rest, left))
}

// strikeOut takes some records out of a bitmap, and returns how many it had.
func strikeOut(bitmap []uint64, docs []uint32) (had int) {
	for _, doc := range docs {
		word := bitmap[doc>>6]
		bitmap[doc>>6], had = word&^(1<<(doc&63)), had+int(word>>(doc&63)&1)
	}
	return had
}

// matchesAmong is intersect, but may return records outside within where that is quicker.
func (p *plan) matchesAmong(ctx context.Context, w *Workspace, within postings.Set) postings.Set {
	if set, dense := denseSet(&p.phrase); dense {
		return set
	}
	return p.intersect(ctx, w, within)
}

// readsPositions reports whether a plan has a phrase of several lists.
func (p *plan) readsPositions() bool {
	return p.op == opPhrase && !p.phrase.Single() || slices.ContainsFunc(p.args, func(arg plan) bool { return arg.readsPositions() })
}

// orderForUnion puts the arguments of an or in the order for uniteText: the longest first, and those that read positions last.
func orderForUnion(args []plan) {
	for i := range args {
		args[i].late = args[i].readsPositions()
	}
	slices.SortFunc(args, func(a, b plan) int {
		switch {
		case a.late == b.late:
			return b.cost - a.cost
		case a.late:
			return 1
		}
		return -1
	})
}
