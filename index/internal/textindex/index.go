// Package textindex indexes one text field by position, so that any phrase is found
// exactly, however jieba would cut the text.
//
// Each character of Chinese is posted together with the one that follows it. Most
// words have two characters and so are one list, which is far shorter than the
// lists of their characters. An Index reads a segment's file as it lies.
package textindex

import (
	"math/bits"
	"sort"
	"strings"
	"unsafe"

	"bole/index/internal/segfile"
)

// The sections of an index are named by the field's name and one of these.
const (
	lengthsSection   = "/lengths"
	totalsSection    = "/totals"
	listsSection     = "/lists"
	leadsSection     = "/leads"
	leadTermsSection = "/lead-terms"
	leadListsSection = "/lead-lists"
	leadEndsSection  = "/lead-ends"
	secondsSection   = "/seconds"
	pairEndsSection  = "/pair-ends"
	wordsSection     = "/words"
	wordEndsSection  = "/word-ends"
	wordListsSection = "/word-lists"
)

// Index is immutable, and valid as long as its file is.
type Index struct {
	// Lengths has the number of tokens in each record, spaces aside.
	Lengths []uint32
	// Filled counts the records that have a token, and Tokens is the sum of Lengths.
	Filled, Tokens int

	lists segfile.Lazy[byte]

	// The dictionary of pairs has two levels. leads has the first characters in order. For
	// each, leadTerms says where its terms start in seconds, and
	// leadLists where their lists start. pairEnds has where each list ends, counted from there
	// and after a first 0. Those of a lead are packed from its leadEnds on, as narrow as its lists allow.
	leads     []uint16
	leadTerms []uint32
	leadLists []uint64
	leadEnds  []uint64
	seconds   segfile.Lazy[uint16]
	pairEnds  segfile.Lazy[byte]

	// words has all other terms in order. wordEnds and wordLists begin with where the first starts.
	words     string
	wordEnds  []uint64
	wordLists []uint64
}

// Open returns the index that Builder.Write wrote under a name.
func Open(f *segfile.File, name string) *Index {
	words, totals := segfile.Array[byte](f, name+wordsSection), segfile.Array[uint64](f, name+totalsSection)
	return &Index{
		Lengths: segfile.Array[uint32](f, name+lengthsSection), Filled: int(totals[0]), Tokens: int(totals[1]),
		lists:     segfile.LazyArray[byte](f, name+listsSection),
		leads:     segfile.Array[uint16](f, name+leadsSection),
		leadTerms: segfile.Array[uint32](f, name+leadTermsSection),
		leadLists: segfile.Array[uint64](f, name+leadListsSection),
		seconds:   segfile.LazyArray[uint16](f, name+secondsSection),
		pairEnds:  segfile.LazyArray[byte](f, name+pairEndsSection),
		leadEnds:  segfile.Array[uint64](f, name+leadEndsSection),
		words:     unsafe.String(unsafe.SliceData(words), len(words)),
		wordEnds:  segfile.Array[uint64](f, name+wordEndsSection),
		wordLists: segfile.Array[uint64](f, name+wordListsSection),
	}
}

// Bytes returns the size of the index's lists.
func (x *Index) Bytes() int { return x.lists.Len() }

func (x *Index) list(from, to uint64) List {
	return readList(x.lists.Slice(int(from), int(to)), len(x.Lengths))
}

// pair returns the list of a pair, which is empty if no record has it.
func (x *Index) pair(key pairKey) List {
	lead := lowerBound(x.leads, key.lead())
	if len(x.leads) == 0 || x.leads[lead] != key.lead() {
		return List{}
	}
	seconds := x.secondsOf(lead)
	i := lowerBound(seconds, key.second())
	if seconds[i] != key.second() {
		return List{}
	}
	return x.pairList(lead, i)
}

// secondsOf returns the second characters of the pairs of leads[lead], in order.
func (x *Index) secondsOf(lead int) []uint16 {
	return x.seconds.Slice(int(x.leadTerms[lead]), int(x.leadTerms[lead+1]))
}

// pairList returns the list of leads[lead] with the i-th of its seconds.
func (x *Index) pairList(lead, i int) List { return x.list(x.pairSpan(lead, i)) }

func (x *Index) pairSpan(lead, i int) (from, to uint64) {
	base := x.leadLists[lead]
	width := uint(bits.Len64(x.leadLists[lead+1] - base))
	bit := uint(i) * width
	start := int(x.leadEnds[lead]) + int(bit/8)
	ends := x.pairEnds.Slice(start, start+packedBytes(1, bit%8+2*width))
	ends = ends[:len(ends)+segfile.Padding]
	return base + uint64(unpacked(ends, bit%8, width)), base + uint64(unpacked(ends, bit%8+width, width))
}

func (x *Index) wordCount() int { return len(x.wordEnds) - 1 }

func (x *Index) wordAt(id int) string { return x.words[x.wordEnds[id]:x.wordEnds[id+1]] }

func (x *Index) wordList(id int) List { return x.list(x.wordLists[id], x.wordLists[id+1]) }

// seekWord returns the first word that is not less than text, and whether it is text.
func (x *Index) seekWord(text string) (id int, found bool) {
	return sort.Find(x.wordCount(), func(id int) int { return strings.Compare(text, x.wordAt(id)) })
}

// word returns the list of a word, which is empty if no record has it.
func (x *Index) word(text string) List {
	id, found := x.seekWord(text)
	if !found {
		return List{}
	}
	return x.wordList(id)
}
