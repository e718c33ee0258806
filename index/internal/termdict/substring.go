package termdict

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"

	"bole/common/query"
)

// substringIndex maps each token, which is a Chinese character or a Latin word, to the tags that hold it.
type substringIndex struct {
	names hashTable
	tags  multimap
}

// indexSubstrings returns nil where there are so few tags that all can be tried.
func (d *Dict) indexSubstrings() *substringIndex {
	if d.Len() <= fewTerms {
		return nil
	}
	p := &substringIndex{names: newHashTable(fewTerms)}
	// held has the distinct tokens of each tag in turn, and -1 after each tag's.
	var held, lastTag []int32
	for id := range d.All() {
		add := func(name string) {
			token := p.names.add(name)
			if int(token) == len(lastTag) {
				lastTag = append(lastTag, -1)
			}
			if lastTag[token] != id {
				held, lastTag[token] = append(held, token), id
			}
		}
		text := d.Term(id)
		for run := range query.Runs(text) {
			eachToken(text, run, add)
			if run.Stem < run.End {
				add(text[run.Start:run.Stem])
			}
		}
		held = append(held, -1)
	}
	p.tags = newMultimap(func(add func(token, tag int32)) {
		var tag int32
		for _, token := range held {
			if token < 0 {
				tag++
			} else {
				add(token, tag)
			}
		}
	})
	return p
}

func eachToken(text string, run query.Run, use func(string)) {
	if !run.Chinese {
		use(text[run.Start:run.End])
		return
	}
	for at, r := range text[run.Start:run.End] {
		use(text[run.Start+at:][:utf8.RuneLen(r)])
	}
}

func (p *substringIndex) holding(name string) []int32 {
	if token, found := p.names.find(name); found {
		return p.tags.of(token)
	}
	return nil
}

// starting returns, in ascending order, the tags that have a word with that start.
func (p *substringIndex) starting(start string) []int32 {
	var tags bitset.BitSet
	for token := range p.names.Len() {
		if strings.HasPrefix(p.names.At(token), start) {
			for _, id := range p.tags.of(int32(token)) {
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

// Containing returns, in ascending order, the tags in which query.Find finds the term.
// The caller must not change them.
func (d *Dict) Containing(term string, prefix bool) []int32 {
	candidates, sure := d.candidates(term, prefix)
	if sure {
		return candidates
	}
	found := make([]int32, 0, len(candidates))
	for _, id := range candidates {
		if query.Find(d.Term(id), term, prefix, 0) >= 0 {
			found = append(found, id)
		}
	}
	return found
}

// candidates returns at least what Containing does, and is sure if it returns no more.
func (d *Dict) candidates(term string, prefix bool) (_ []int32, sure bool) {
	p := d.substrings()
	if p == nil {
		return slices.Collect(d.All()), false
	}
	// The two rarest tokens rule out nearly all that the others would.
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
		eachToken(term, run, func(token string) {
			switch ids := p.holding(token); {
			case seen == 0:
				fewest, sure = ids, token == term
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
		return slices.Collect(d.All()), false
	case seen == 1 || len(next) > idsPerTest*len(fewest):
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

// idsPerTest is how many ids an intersection can pass in the time that testing one tag takes.
const idsPerTest = 50
