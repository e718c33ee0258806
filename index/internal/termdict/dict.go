// Package termdict is the term dictionary of a field whose values are short: it finds the
// terms that equal a text, contain it, or are a slip or a pinyin spelling away from it.
// It lies in sections of a segment's file, with all its indexes.
package termdict

import (
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"bole/common/fold"
	"bole/index/internal/pinyin"
	"bole/index/internal/segfile"
)

// Dict has the distinct folded values of one field, with ids in order of falling document
// frequency. A word's records are those of the terms that contain it, so what is found
// never depends on how a stored value would be cut into words.
//
// Its strings and slices lie in the file: clone what must outlast the snapshot.
// Its methods panic with segfile.ErrDamaged.
type Dict struct {
	terms table
	// termOf is by the column's code. A code stands for one spelling.
	termOf    segfile.Lazy[int32]
	spellings multimap
	alphabet  alphabet
	// Where one of these is nil, all terms are tried.
	substrings      *substringIndex
	letters, sounds *trie
	pinyin          *pinyin.Table
}

// The small segments that every update makes need no indexes.
const (
	// fewTerms can all be tried in about a microsecond, which each word of any search may spend.
	fewTerms = 32
	// fewToSuggest can all be tried in about the time of a round trip to a peer.
	fewToSuggest = 2048
)

// Terms is what Write made of a column's values.
type Terms struct {
	// ByCode has each value's term. The others are by term.
	ByCode   []int32
	Texts    []string
	DocFreqs []int
}

// Write adds a dictionary to a file, in sections whose names are name, a dot and more. It takes a
// column's values and how many records hold each.
func Write(w *segfile.Writer, name string, values []string, counts []int) Terms {
	terms := newTableBuilder(len(values))
	termOf, docFreqs := make([]int32, len(values)), make([]int, len(values))
	for code, value := range values {
		termOf[code] = terms.add(fold.String(value))
		docFreqs[termOf[code]] += counts[code]
	}
	byFreq, order := make([]uint64, len(terms.texts)), make([]int32, len(terms.texts))
	for first := range byFreq {
		byFreq[first] = uint64(^uint32(docFreqs[first]))<<32 | uint64(first)
	}
	slices.Sort(byFreq)
	for id, entry := range byFreq {
		order[id], docFreqs[id] = int32(entry), int(^uint32(entry>>32))
	}
	renumbered := terms.write(w, name+".terms", order)
	for code, first := range termOf {
		termOf[code] = renumbered[first]
	}
	segfile.Put(w, name+".termOf", termOf)
	segfile.Put(w, name+".alphabet", new(alphabetOf(terms.texts))[:])
	writeMultimap(w, name+".spellings", len(order), func(add func(term, code int32)) {
		for code, term := range termOf {
			add(term, int32(code))
		}
	})
	if len(order) > fewTerms {
		writeSubstrings(w, name, terms.texts)
	}
	return Terms{termOf, terms.texts, docFreqs[:len(order)]}
}

// WriteTries adds what makes fuzzy and pinyin look-ups quick to the dictionary of that name.
func (t Terms) WriteTries(w *segfile.Writer, name string) {
	if len(t.Texts) > fewToSuggest {
		writeLetters(w, name+".letters", t.Texts)
		writeSounds(w, name+".sounds", t.Texts)
	}
}

// Open returns the dictionary that Write added under a name, and reads only its alphabet.
func Open(f *segfile.File, name string) *Dict {
	d := &Dict{
		terms: openTable(f, name+".terms"), spellings: openMultimap(f, name+".spellings"), pinyin: pinyin.Load(),
		termOf: segfile.LazyArray[int32](f, name+".termOf"),
	}
	copy(d.alphabet[:], segfile.Array[uint64](f, name+".alphabet"))
	if d.Len() > fewTerms {
		d.substrings = openSubstrings(f, name)
	}
	if f.Has(name + ".letters.symbols") {
		d.letters, d.sounds = openTrie(f, name+".letters"), openTrie(f, name+".sounds")
	}
	return d
}

// Len returns the number of terms.
func (d *Dict) Len() int { return d.terms.len() }

// Term returns the text of a term.
func (d *Dict) Term(id int32) string { return d.terms.at(int(id)) }

// Find returns the id of a folded value.
func (d *Dict) Find(term string) (id int32, found bool) { return d.terms.find(term) }

// TermOf returns the term of one of the column's codes.
func (d *Dict) TermOf(code int) int32 { return d.termOf.At(code) }

// Spellings returns the column's codes that fold to a term.
func (d *Dict) Spellings(id int32) []int32 { return d.spellings.between(int(id), int(id)+1) }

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

func (d *Dict) ids() []int32 { return slices.AppendSeq(make([]int32, 0, d.Len()), d.All()) }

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

// ascending sorts ids in place, and drops those that repeat.
func ascending(ids []int32) []int32 {
	// So few are sorted sooner than a large dictionary's bitmap is read.
	const few = 512
	if len(ids) <= few {
		slices.Sort(ids)
		return slices.Compact(ids)
	}
	set := bitset.New(uint(slices.Max(ids)) + 1)
	for _, id := range ids {
		set.Set(uint(id))
	}
	ids = ids[:0]
	for id := range set.EachSet() {
		ids = append(ids, int32(id))
	}
	return ids
}
