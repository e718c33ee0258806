// Package termdict is the term dictionary of a tags field: it finds the tags that
// equal a text, contain it, or are a slip or a pinyin spelling away from it.
package termdict

import (
	"iter"
	"slices"
	"sync"

	"bole/common/fold"
)

// Dict has the distinct folded tags of one field, with ids in order of falling document
// frequency. A word's records are those of the tags that contain it, so what is found
// never depends on how a stored tag would be cut into words.
type Dict struct {
	terms hashTable
	// termOf has the term of each of the column's codes. A code stands for one spelling.
	termOf []int32
	// These are built on first use, which most small segments never see.
	spellings  func() *multimap
	substrings func() *substringIndex
	pinyin     func() map[string][]int32
}

// fewTerms can all be tried in a few microseconds, so the small segments
// that every update makes need no index of them.
const fewTerms = 256

// Build takes a column's values and how many records hold each. It also returns each term's document frequency.
func Build(values []string, codeCounts []int) (*Dict, []int) {
	d := &Dict{terms: newHashTable(len(values)), termOf: make([]int32, len(values))}
	docFreqs := make([]int, len(values))
	for code, count := range codeCounts {
		d.termOf[code] = d.terms.add(fold.String(values[code]))
		docFreqs[d.termOf[code]] += count
	}
	byFreq, order := make([]uint64, d.Len()), make([]int32, d.Len())
	for first := range byFreq {
		byFreq[first] = uint64(^uint32(docFreqs[first]))<<32 | uint64(first)
	}
	slices.Sort(byFreq)
	for id, entry := range byFreq {
		order[id], docFreqs[id] = int32(entry), int(^uint32(entry>>32))
	}
	renumbered := d.terms.reorder(order)
	for code, first := range d.termOf {
		d.termOf[code] = renumbered[first]
	}
	d.spellings, d.substrings, d.pinyin = sync.OnceValue(d.indexSpellings), sync.OnceValue(d.indexSubstrings), sync.OnceValue(d.indexPinyin)
	return d, docFreqs[:len(order)]
}

// Warm builds the substring index now. For millions of tags that takes a second, which no search should wait for.
func (d *Dict) Warm() { d.substrings() }

// Len returns the number of terms.
func (d *Dict) Len() int { return d.terms.Len() }

// Term returns the text of a term.
func (d *Dict) Term(id int32) string { return d.terms.At(int(id)) }

// Find returns the id of a folded tag.
func (d *Dict) Find(term string) (id int32, found bool) { return d.terms.find(term) }

// TermOf returns the term of each of the column's codes. The caller must not change them.
func (d *Dict) TermOf() []int32 { return d.termOf }

// Spellings returns the column's codes that fold to a term.
func (d *Dict) Spellings(id int32) []int32 { return d.spellings().of(id) }

func (d *Dict) indexSpellings() *multimap {
	return new(newMultimap(func(add func(term, code int32)) {
		for code, term := range d.termOf {
			add(term, int32(code))
		}
	}))
}

// All yields every term's id.
func (d *Dict) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range int32(d.Len()) {
			if !yield(id) {
				return
			}
		}
	}
}

// Filter yields the candidates whose text passes a test.
func (d *Dict) Filter(candidates iter.Seq[int32], test func(term string) bool) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := range candidates {
			if test(d.Term(id)) && !yield(id) {
				return
			}
		}
	}
}
