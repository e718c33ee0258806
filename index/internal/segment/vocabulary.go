package segment

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
	"bole/index/internal/postings"
)

// vocabulary is the distinct folded tags of one field, numbered from the most
// used down. A word's records are those of the tags that contain it, so what is
// found never depends on how a stored tag would be cut into words.
type vocabulary struct {
	folded  []string
	counts  []int
	holders []postings.Set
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

func newVocabulary(c *column, codeCounts []int) *vocabulary {
	type tag struct {
		folded string
		count  int
		id     int32
	}
	// One allocation each holds all the tags and their first spellings.
	tags, room, firsts := make([]*tag, 0, len(c.Values)), make([]tag, len(c.Values)), make([]uint32, len(c.Values))
	byText, byCode := make(map[string]*tag, len(c.Values)), make([]*tag, len(c.Values))
	for code, count := range codeCounts {
		folded := fold.String(c.Values[code])
		if byCode[code] = byText[folded]; byCode[code] == nil {
			room[code].folded, byCode[code] = folded, &room[code]
			byText[folded], tags = byCode[code], append(tags, byCode[code])
		}
		byCode[code].count += count
	}
	slices.SortFunc(tags, func(a, b *tag) int { return cmp.Compare(b.count, a.count) })

	v := &vocabulary{folded: make([]string, len(tags)), counts: make([]int, len(tags)), tagOf: make([]int32, len(byCode))}
	for id, tag := range tags {
		tag.id, v.folded[id], v.counts[id] = int32(id), tag.folded, tag.count
	}
	v.spellings, v.openings = make([][]uint32, len(tags)), sync.OnceValue(v.indexOpenings)
	for code, tag := range byCode {
		if v.spellings[tag.id] == nil {
			v.spellings[tag.id] = firsts[code : code : code+1]
		}
		v.tagOf[code], v.spellings[tag.id] = tag.id, append(v.spellings[tag.id], uint32(code))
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
	var fewest []int32
	pieces, narrowed := v.pieces(), false
	for run := range query.Runs(term) {
		if pieces == nil || prefix && !run.Chinese && run.End >= len(term)-1 {
			// The tag's word may be longer; that holds for c+ and c++ too.
			break
		}
		eachPiece(term, run, func(piece string) {
			if ids := pieces[piece]; !narrowed || len(ids) < len(fewest) {
				fewest, narrowed = ids, true
			}
		})
	}
	if !narrowed {
		return v.all()
	}
	return slices.Values(fewest)
}

func (v *vocabulary) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range int32(len(v.folded)) {
			if !yield(id) {
				return
			}
		}
	}
}
