package segment

import (
	"iter"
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

// starting yields, in ascending order, the tags that have a word with that start.
func (p *pieces) starting(start string) iter.Seq[int32] {
	var tags bitset.BitSet
	for piece := range p.names.len() {
		if strings.HasPrefix(p.names.at(piece), start) {
			for _, id := range p.tags.of(int32(piece)) {
				tags.Set(uint(id))
			}
		}
	}
	return func(yield func(int32) bool) {
		for id := range tags.EachSet() {
			if !yield(int32(id)) {
				return
			}
		}
	}
}

// containing yields, in ascending order, the tags in which query.Find finds the term.
func (v *vocabulary) containing(term string, prefix bool) iter.Seq[int32] {
	candidates, sure := v.candidates(term, prefix)
	if sure {
		return candidates
	}
	return v.passing(candidates, func(tag string) bool { return query.Find(tag, term, prefix, 0) >= 0 })
}

// candidates yields at least what containing does, and is sure if it yields no more.
func (v *vocabulary) candidates(term string, prefix bool) (_ iter.Seq[int32], sure bool) {
	p := v.pieces()
	if p == nil {
		return v.all(), false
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
		return v.all(), false
	case seen == 1 || len(next) > walkedPerTried*len(fewest):
		return slices.Values(fewest), sure
	}
	return func(yield func(int32) bool) {
		for i, j := 0, 0; i < len(fewest) && j < len(next); {
			if a, b := fewest[i], next[j]; a < b {
				i++
			} else if j++; a == b && !yield(a) {
				return
			}
		}
	}, false
}

// walkedPerTried is how many numbers can be passed in the time that trying a tag's text takes.
const walkedPerTried = 50
