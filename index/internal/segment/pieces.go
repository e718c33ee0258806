package segment

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"

	"bole/common/query"
)

// pieces has the tags that hold each Chinese character and each Latin word.
type pieces struct {
	names dictionary
	tags  groups
}

// indexPieces returns nil where there are so few tags that all can be tried.
func (v *vocabulary) indexPieces() *pieces {
	if v.folded.len() <= fewTags {
		return nil
	}
	p := &pieces{names: newDictionary(fewTags)}
	// held has the distinct pieces of each tag in turn, and -1 after each tag's.
	var held, lastTag []int32
	for id := range v.all() {
		add := func(name string) {
			piece := p.names.add(name)
			if int(piece) == len(lastTag) {
				lastTag = append(lastTag, -1)
			}
			if lastTag[piece] != id {
				held, lastTag[piece] = append(held, piece), id
			}
		}
		text := v.text(id)
		for run := range query.Runs(text) {
			eachPiece(text, run, add)
			if run.Stem < run.End {
				add(text[run.Start:run.Stem])
			}
		}
		held = append(held, -1)
	}
	p.tags = newGroups(func(add func(piece, tag int32)) {
		var tag int32
		for _, piece := range held {
			if piece < 0 {
				tag++
			} else {
				add(piece, tag)
			}
		}
	})
	return p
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

func (p *pieces) holding(name string) []int32 {
	if piece, found := p.names.find(name); found {
		return p.tags.of(piece)
	}
	return nil
}

// starting returns, in ascending order, the tags that have a word with that start.
func (p *pieces) starting(start string) []int32 {
	var tags bitset.BitSet
	for piece := range p.names.len() {
		if strings.HasPrefix(p.names.at(piece), start) {
			for _, id := range p.tags.of(int32(piece)) {
				tags.Set(uint(id))
			}
		}
	}
	ids := make([]int32, 0, tags.Count())
	for id := range tags.EachSet() {
		ids = append(ids, int32(id))
	}
	return ids
}

// triedTogether tags are touched before the first is tried, so that they wait for memory together.
// Go has no other way to prefetch.
const triedTogether = 64

// containing returns, in ascending order, the tags in which query.Find finds the term.
// The caller must not change them.
func (v *vocabulary) containing(term string, prefix bool) []int32 {
	candidates, sure := v.candidates(term, prefix)
	if sure {
		return candidates
	}
	found := make([]int32, 0, len(candidates))
	var texts [triedTogether]string
	for some := range slices.Chunk(candidates, triedTogether) {
		for i, id := range some {
			texts[i] = v.text(id)
		}
		var touched byte
		for _, text := range texts[:len(some)] {
			if text != "" {
				touched |= text[0] | text[len(text)-1]
			}
		}
		runtime.KeepAlive(touched)
		for i, id := range some {
			if query.Find(texts[i], term, prefix, 0) >= 0 {
				found = append(found, id)
			}
		}
	}
	return found
}

// candidates returns at least what containing does, and is sure if it returns no more.
func (v *vocabulary) candidates(term string, prefix bool) (_ []int32, sure bool) {
	p := v.pieces()
	if p == nil {
		return numbers[int32](v.folded.len()), false
	}
	// The two rarest pieces rule out nearly all that the others would.
	var fewest, next []int32
	seen := 0
	for run := range query.Runs(term) {
		// The tag's word may be longer; that holds for c+ and c++ too.
		if prefix && !run.Chinese && run.End >= len(term)-1 {
			if seen == 0 {
				return p.starting(term[run.Start:run.End]), run.End-run.Start == len(term)
			}
			break
		}
		eachPiece(term, run, func(piece string) {
			switch ids := p.holding(piece); {
			case seen == 0:
				fewest, sure = ids, piece == term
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
		return numbers[int32](v.folded.len()), false
	case seen == 1 || len(next) > walkedPerTried*len(fewest):
		return fewest, sure
	}
	both, j := make([]int32, 0, len(fewest)), 0
	for _, id := range fewest {
		for j < len(next) && next[j] < id {
			j++
		}
		if j < len(next) && next[j] == id {
			both = append(both, id)
		}
	}
	return both, false
}

// walkedPerTried is how many numbers can be passed in the time that trying a tag's text takes.
const walkedPerTried = 50
