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
	// It is nil where there are so few tags that all can be tried.
	pieces map[string][]int32
	// openings is indexOpenings, run on first use.
	openings func() map[string][]int32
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
	var tags []*tag
	byText, byCode := make(map[string]*tag, len(c.Values)), make([]*tag, len(c.Values))
	for code, count := range codeCounts {
		folded := fold.String(c.Values[code])
		if byText[folded] == nil {
			byText[folded] = &tag{folded: folded}
			tags = append(tags, byText[folded])
		}
		byCode[code] = byText[folded]
		byCode[code].count += count
	}
	slices.SortFunc(tags, func(a, b *tag) int { return cmp.Compare(b.count, a.count) })

	v := &vocabulary{folded: make([]string, len(tags)), counts: make([]int, len(tags)), tagOf: make([]int32, len(byCode))}
	for id, tag := range tags {
		tag.id, v.folded[id], v.counts[id] = int32(id), tag.folded, tag.count
	}
	v.spellings, v.openings = make([][]uint32, len(tags)), sync.OnceValue(v.indexOpenings)
	for code, tag := range byCode {
		v.tagOf[code], v.spellings[tag.id] = tag.id, append(v.spellings[tag.id], uint32(code))
	}
	if len(tags) > fewTags {
		v.indexPieces()
	}
	return v
}

func (v *vocabulary) indexPieces() {
	v.pieces = make(map[string][]int32, len(v.folded)/2)
	for id, text := range v.folded {
		add := func(piece string) { post(v.pieces, piece, int32(id)) }
		for run := range query.Runs(text) {
			eachPiece(text, run, add)
			if run.Stem < run.End {
				add(text[run.Start:run.Stem])
			}
		}
	}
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
	narrowed := false
	for run := range query.Runs(term) {
		if v.pieces == nil || prefix && !run.Chinese && run.End >= len(term)-1 {
			// The tag's word may be longer; that holds for c+ and c++ too.
			break
		}
		eachPiece(term, run, func(piece string) {
			if ids := v.pieces[piece]; !narrowed || len(ids) < len(fewest) {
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
