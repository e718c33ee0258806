package textindex

import (
	"context"
	"slices"
	"strings"
	"time"

	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/segfile"
)

// Phrase is the lists that a Pattern needs in one index, the shortest first. The zero Phrase finds nothing.
type Phrase struct {
	terms []phraseTerm
	// near says that the terms are those of two phrases, which must stand near each other.
	near bool
}

type phraseTerm struct {
	List
	offset uint32
	// pair says that the term covers the next position too, and other that it is of the second of two phrases.
	pair, other bool
}

// MaxDocFreq returns the most records that can hold the phrase.
func (p *Phrase) MaxDocFreq() int {
	if len(p.terms) == 0 {
		return 0
	}
	return p.terms[0].docFreq
}

// Single reports whether the phrase is one list, so that no positions need be read.
func (p *Phrase) Single() bool { return len(p.terms) == 1 }

// Rarest returns the shortest list of a phrase that some record may hold, as a phrase of its own.
// In no record is the phrase more frequent than that.
func (p *Phrase) Rarest() Phrase { return Phrase{terms: p.terms[:1]} }

// List returns the list of Rarest.
func (p *Phrase) List() *List { return &p.terms[0].List }

// Cache keeps the lists of an index that are unions of many, such as that of a prefix.
type Cache interface {
	// TextList returns the list with a key, which it builds if it has none. It must copy the key to keep it.
	TextList(x *Index, key string, build func() (List, error)) (List, error)
}

// Resolver looks patterns up. What it returns is valid until Reset. The zero Resolver is ready.
type Resolver struct {
	terms   []phraseTerm
	covered []bool
}

// Reset frees the phrases.
func (r *Resolver) Reset() {
	clear(r.terms)
	r.terms = r.terms[:0]
}

// Term returns one of a pattern's terms as a phrase of its own. Its only error is that of ctx.
func (r *Resolver) Term(ctx context.Context, x *Index, cache Cache, p *Pattern, term int) (Phrase, error) {
	list, err := x.termList(ctx, cache, p, term)
	if list.docFreq == 0 {
		return Phrase{}, err
	}
	r.terms = append(r.terms, phraseTerm{List: list})
	return Phrase{terms: r.terms[len(r.terms)-1:]}, nil
}

// Phrase returns a pattern's lists. Its only error is that of ctx.
func (r *Resolver) Phrase(ctx context.Context, x *Index, cache Cache, p *Pattern) (Phrase, error) {
	first := len(r.terms)
	for i := range p.Terms() {
		list, err := x.termList(ctx, cache, p, i)
		if list.docFreq == 0 {
			clear(r.terms[first:])
			r.terms = r.terms[:first]
			return Phrase{}, err
		}
		term := phraseTerm{List: list}
		if p.terms != nil {
			term.offset, term.pair = p.terms[i].offset, p.terms[i].kind == pairTerm
		}
		r.terms = append(r.terms, term)
	}
	return Phrase{terms: r.needed(r.terms[first:])}, nil
}

// needed sorts terms, and drops those whose characters are all in rarer ones. Terms that do not
// overlap still stand side by side, since each character has a position of its own.
func (r *Resolver) needed(terms []phraseTerm) []phraseTerm {
	if len(terms) < 2 {
		return terms
	}
	r.covered = append(r.covered[:0], make([]bool, terms[len(terms)-1].offset+2)...)
	slices.SortStableFunc(terms, byDocFreq)
	kept := terms[:0]
	for _, term := range terms {
		if !r.covered[term.offset] || term.pair && !r.covered[term.offset+1] {
			kept = append(kept, term)
		}
		r.covered[term.offset] = true
		r.covered[term.offset+1] = r.covered[term.offset+1] || term.pair
	}
	return kept
}

func byDocFreq(a, b phraseTerm) int { return a.docFreq - b.docFreq }

// Near returns the phrase that counts how often one Positional phrase stands near another.
func (r *Resolver) Near(one, other Phrase) Phrase {
	if len(one.terms) == 0 || len(other.terms) == 0 {
		return Phrase{}
	}
	first := len(r.terms)
	r.terms = append(append(r.terms, one.terms...), other.terms...)
	terms := r.terms[first:]
	for i := len(one.terms); i < len(terms); i++ {
		terms[i].other = true
	}
	slices.SortStableFunc(terms, byDocFreq)
	return Phrase{terms: terms, near: true}
}

func (x *Index) termList(ctx context.Context, cache Cache, p *Pattern, i int) (List, error) {
	if p.alternatives != nil {
		return cache.TextList(x, p.text, func() (List, error) {
			all, err := x.occurrences(ctx, cache, p.alternatives)
			return x.heapList(all), err
		})
	}
	term := &p.terms[i]
	switch term.kind {
	case wordTerm:
		return x.word(term.word), nil
	case stemTerm:
		return x.stem(term.word), nil
	case splitTerm:
		return x.wholeOrSplit(ctx, cache, term.word)
	case prefixTerm:
		return cache.TextList(x, term.word+"*", func() (List, error) { return x.unitePrefix(ctx, term.word) })
	}
	return x.pair(term.key), nil
}

// stem returns the list of a word with or without a version number.
func (x *Index) stem(word string) List {
	if list := x.word(word + stemEnd); list.docFreq > 0 {
		return list
	}
	return x.word(word)
}

// wholeOrSplit returns the list of a word, with the places where it is written as two.
func (x *Index) wholeOrSplit(ctx context.Context, cache Cache, word string) (List, error) {
	own := x.stem(word)
	var halves [][2]string
	for first, second := range query.Halves(word) {
		if x.word(first).docFreq > 0 && x.stem(second).docFreq > 0 {
			halves = append(halves, [2]string{first, second})
		}
	}
	if halves == nil {
		return own, nil
	}
	// The empty list says that the two never stand side by side.
	united, err := cache.TextList(x, " "+word, func() (List, error) {
		var compiler Compiler
		var patterns []Pattern
		for _, half := range halves {
			for _, joiner := range query.Joiners {
				patterns = append(patterns, compiler.compile(half[0]+string(joiner)+half[1], false))
			}
		}
		apart, err := x.occurrences(ctx, cache, patterns)
		if len(apart) == 0 || own.docFreq == 0 {
			return x.heapList(apart), err
		}
		return x.heapList(new(cursor).appendOccurrences(apart, &own, nil)), nil
	})
	if united.docFreq == 0 && err == nil {
		return own, nil
	}
	return united, err
}

// unitePerByte is about how long a byte of a list takes to decode, sort and code again.
const unitePerByte = 10 * time.Nanosecond

func (x *Index) unitePrefix(ctx context.Context, prefix string) (List, error) {
	var c cursor
	var all []occurrence
	first, _ := x.seekWord(prefix)
	for id := first; id < x.wordCount() && strings.HasPrefix(x.wordAt(id), prefix); id++ {
		if isStem(x.wordAt(id)) {
			continue
		}
		list := x.wordList(id)
		if err := timeslice.Before(ctx, time.Duration(list.Bytes())*unitePerByte); err != nil {
			return List{}, err
		}
		all = c.appendOccurrences(all, &list, nil)
	}
	return x.heapList(all), nil
}

// occurrences returns where any of some Positional patterns start.
func (x *Index) occurrences(ctx context.Context, cache Cache, patterns []Pattern) (all []occurrence, _ error) {
	var resolver Resolver
	var reader Reader
	for i := range patterns {
		phrase, err := resolver.Phrase(ctx, x, cache, &patterns[i])
		if err == nil {
			all, err = reader.appendOccurrences(ctx, all, &phrase)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// heapList codes occurrences that are in any order, and may repeat.
func (x *Index) heapList(all []occurrence) List {
	if len(all) == 0 {
		return List{}
	}
	new(radixSorter).sort(all, 0, 64)
	e := encoder{lengths: x.Lengths}
	e.take(slices.Compact(all))
	coded := e.appendList(nil, 0)
	// A size that 8 divides has the allocator align the bitmap.
	return readList(append(make([]byte, 0, (len(coded)+segfile.Padding+7)&^7), coded...), len(x.Lengths))
}
