package segment

import (
	"iter"
	"slices"
	"sync"

	"bole/common/fold"
	"bole/index/internal/postings"
)

// vocabulary is the distinct folded tags of one field, numbered from the most
// used down. A word's records are those of the tags that contain it, so what is
// found never depends on how a stored tag would be cut into words.
type vocabulary struct {
	folded  dictionary
	holders postings.Inverted
	// tagOf has the tag of each of the column's codes, which are spellings.
	tagOf []int32
	// spellings has the codes of each tag. It and the others are made on first use,
	// which most small segments never see.
	spellings func() *groups
	pieces    func() *pieces
	openings  func() map[string][]int32
}

// fewTags can all be tried in a few microseconds, which spares the small
// segments that every update builds an index of their own.
const fewTags = 256

// newVocabulary leaves the holders empty, and returns how many each tag will have.
func newVocabulary(c *column, codeCounts []int) (*vocabulary, []int) {
	v := &vocabulary{folded: newDictionary(len(c.Values)), tagOf: make([]int32, len(c.Values))}
	// Tags are numbered as they come at first, and then again by use.
	counts := make([]int, len(c.Values))
	for code, count := range codeCounts {
		v.tagOf[code] = v.folded.add(fold.String(c.Values[code]))
		counts[v.tagOf[code]] += count
	}
	byUse, order := make([]uint64, v.folded.len()), make([]int32, v.folded.len())
	for first := range byUse {
		byUse[first] = uint64(^uint32(counts[first]))<<32 | uint64(first)
	}
	slices.Sort(byUse)
	for id, entry := range byUse {
		order[id], counts[id] = int32(entry), int(^uint32(entry>>32))
	}
	renumbered := v.folded.reorder(order)
	for code, first := range v.tagOf {
		v.tagOf[code] = renumbered[first]
	}
	v.spellings, v.pieces, v.openings = sync.OnceValue(v.indexSpellings), sync.OnceValue(v.indexPieces), sync.OnceValue(v.indexOpenings)
	return v, counts[:len(order)]
}

func (v *vocabulary) text(id int32) string { return v.folded.at(int(id)) }

func (v *vocabulary) indexSpellings() *groups {
	return new(newGroups(func(add func(tag, code int32)) {
		for code, tag := range v.tagOf {
			add(tag, int32(code))
		}
	}))
}

func (v *vocabulary) all() iter.Seq[int32] { return upTo(v.folded.len()) }

func upTo(end int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range int32(end) {
			if !yield(id) {
				return
			}
		}
	}
}

// passing yields the tags, of some, whose text passes a test.
func (v *vocabulary) passing(some iter.Seq[int32], test func(tag string) bool) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range some {
			if test(v.text(id)) && !yield(id) {
				return
			}
		}
	}
}
