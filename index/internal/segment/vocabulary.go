package segment

import (
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
)

// vocabulary is the distinct folded tags of one field, numbered from the most
// used down. A word's records are those of the tags that contain it, so what is
// found never depends on how a stored tag would be cut into words.
type vocabulary struct {
	folded  []string
	counts  []int
	holders []list
	// ids has each tag's number, unless the segment has entered its tags in its lists.
	ids map[string]int32
	// tagOf has the tag of each of the column's codes, which are spellings.
	tagOf []int32
	// spellings has the codes of each tag.
	spellings [][]uint32
	// pieces has the tags that hold each Chinese character and each Latin word.
	// It and openings are made on first use, which most small segments never see.
	pieces, openings func() map[string][]int32
}

// fewTags can all be tried in a few microseconds, which spares the small
// segments that every update builds an index of their own.
const fewTags = 256

// newVocabulary leaves the holders empty.
func newVocabulary(c *column, codeCounts []int) *vocabulary {
	v := &vocabulary{ids: make(map[string]int32, len(c.Values)), tagOf: make([]int32, len(c.Values))}
	// Tags are numbered as they come at first, and then again by use.
	folded, counts := make([]string, 0, len(c.Values)), make([]int, 0, len(c.Values))
	for code, count := range codeCounts {
		text := fold.String(c.Values[code])
		id, known := v.ids[text]
		if !known {
			id, folded, counts = int32(len(folded)), append(folded, text), append(counts, 0)
			v.ids[text] = id
		}
		v.tagOf[code], counts[id] = id, counts[id]+count
	}
	byUse, renumbered := make([]uint64, len(counts)), make([]int32, len(counts))
	for first, count := range counts {
		byUse[first] = uint64(^uint32(count))<<32 | uint64(first)
	}
	slices.Sort(byUse)
	v.folded, v.counts, v.holders = make([]string, len(counts)), make([]int, len(counts)), make([]list, len(counts))
	for id, entry := range byUse {
		first := uint32(entry)
		v.folded[id], v.counts[id], renumbered[first], v.ids[folded[first]] = folded[first], counts[first], int32(id), int32(id)
	}
	// One allocation holds every tag's first spelling.
	firsts := make([]uint32, len(c.Values))
	v.spellings, v.openings = make([][]uint32, len(counts)), sync.OnceValue(v.indexOpenings)
	for code, first := range v.tagOf {
		id := renumbered[first]
		if v.spellings[id] == nil {
			v.spellings[id] = firsts[code : code : code+1]
		}
		v.tagOf[code], v.spellings[id] = id, append(v.spellings[id], uint32(code))
	}
	v.pieces = sync.OnceValue(v.indexPieces)
	return v
}

// indexPieces returns nil where there are so few tags that all can be tried.
func (v *vocabulary) indexPieces() map[string][]int32 {
	if len(v.folded) <= fewTags {
		return nil
	}
	pieces := make(map[string][]int32, len(v.folded)/2)
	for id, text := range v.folded {
		add := func(piece string) { post(pieces, piece, int32(id)) }
		for run := range query.Runs(text) {
			eachPiece(text, run, add)
			if run.Stem < run.End {
				add(text[run.Start:run.Stem])
			}
		}
	}
	return pieces
}

// post adds a tag to an index, to which tags are added in ascending order.
func post(index map[string][]int32, key string, id int32) {
	if ids := index[key]; len(ids) == 0 || ids[len(ids)-1] != id {
		index[key] = append(ids, id)
	}
}

func eachPiece(text string, run query.Run, use func(string)) {
	if !run.Chinese {
		use(text[run.Start:run.End])
		return
	}
	for at, r := range text[run.Start:run.End] {
		use(text[run.Start+at:][:utf8.RuneLen(r)])
	}
}

// candidates yields, in ascending order, at least the tags in which query.Find finds the term.
func (v *vocabulary) candidates(term string, prefix bool) iter.Seq[int32] {
	// The two rarest pieces rule out nearly all that the others would.
	var fewest, next []int32
	pieces, seen := v.pieces(), 0
	for run := range query.Runs(term) {
		if pieces == nil || prefix && !run.Chinese && run.End >= len(term)-1 {
			// The tag's word may be longer; that holds for c+ and c++ too.
			break
		}
		eachPiece(term, run, func(piece string) {
			switch ids := pieces[piece]; {
			case seen == 0:
				fewest = ids
			case len(ids) < len(fewest):
				fewest, next = ids, fewest
			case seen == 1 || len(ids) < len(next):
				next = ids
			}
			seen++
		})
	}
	switch {
	case seen == 0:
		return v.all()
	case seen == 1 || len(next) > walkedPerTried*len(fewest):
		return slices.Values(fewest)
	}
	return func(yield func(int32) bool) {
		for i, j := 0, 0; i < len(fewest) && j < len(next); {
			if a, b := fewest[i], next[j]; a < b {
				i++
			} else if j++; a == b && !yield(a) {
				return
			}
		}
	}
}

// walkedPerTried is how many numbers can be passed in the time that trying a tag's text takes.
const walkedPerTried = 50

func (v *vocabulary) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range int32(len(v.folded)) {
			if !yield(id) {
				return
			}
		}
	}
}
