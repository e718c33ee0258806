package textindex

import (
	"container/heap"
	"math/bits"
	"slices"

	"bole/common/query"
)

// merger writes the lists of some sources, whose numbers are docIDs plus one, as one index.
type merger struct {
	*indexWriter
	sources []source

	cursor      cursor
	sorter      radixSorter
	occurrences []occurrence
	// characterFreqs counts, by docID, the first character of the pairs that are being merged. seen marks where it is not 0.
	characterFreqs []uint32
	seen           []uint64
}

func merge(w *indexWriter, sources []source) error {
	m := merger{indexWriter: w, sources: sources, characterFreqs: make([]uint32, len(w.lengths)), seen: make([]uint64, bitmapWords(len(w.lengths)))}
	m.mergePairs()
	m.mergeWords()
	return w.finish()
}

// gather adds the occurrences of a source's list to the term that is being merged.
func (m *merger) gather(source int, list List) {
	m.occurrences = m.cursor.appendOccurrences(m.occurrences, &list, m.sources[source].numbers)
}

// takeGathered gives the encoder what was gathered, in which each record came from one list. It reports whether there is any.
func (m *merger) takeGathered() bool {
	if !slices.IsSorted(m.occurrences) {
		m.sorter.sort(m.occurrences, 32, 32+bits.Len(uint(len(m.lengths))))
	}
	m.take(m.occurrences)
	return len(m.occurrences) > 0
}

func (m *merger) mergePairs() {
	var leads []uint16
	for _, s := range m.sources {
		leads = append(leads, s.leads...)
	}
	slices.Sort(leads)
	// at has the index of each source's next lead.
	at := make([]int, len(m.sources))
	// A term is a pair's second character, its source, and its index among that source's seconds.
	var terms []uint64
	for _, lead := range slices.Compact(leads) {
		terms = terms[:0]
		for i, s := range m.sources {
			if at[i] == len(s.leads) || s.leads[at[i]] != lead {
				continue
			}
			for index, second := range s.secondsOf(at[i]) {
				if second != anySecond {
					terms = append(terms, uint64(second)<<48|uint64(i)<<16|uint64(index))
				}
			}
			at[i]++
		}
		m.sorter.sort(terms, 48, 64)
		chinese := query.IsChinese(rune(lead))
		for rest := terms; len(rest) > 0; {
			second := rest[0] >> 48
			for m.occurrences = m.occurrences[:0]; len(rest) > 0 && rest[0]>>48 == second; rest = rest[1:] {
				source := int(uint32(rest[0] >> 16))
				m.gather(source, m.sources[source].pairList(at[source]-1, int(uint16(rest[0]))))
			}
			if !m.takeGathered() {
				continue
			}
			m.addPair(newPairKey(rune(lead), rune(second)))
			if chinese && second != runStart {
				m.countCharacter()
			}
		}
		if chinese && m.takeCharacter() {
			m.addPair(newPairKey(rune(lead), anySecond))
		}
	}
}

// countCharacter adds the encoder's list to that of the lone character.
func (m *merger) countCharacter() {
	for i, doc := range m.docs {
		m.characterFreqs[doc] += m.freqs[i]
		m.seen[doc>>6] |= 1 << (doc & 63)
	}
}

// takeCharacter gives the encoder the list of the lone character, and reports whether there is any.
func (m *merger) takeCharacter() bool {
	m.docs, m.freqs, m.positions = m.docs[:0], m.freqs[:0], m.positions[:0]
	for i, word := range m.seen {
		for m.seen[i] = 0; word != 0; word &= word - 1 {
			doc := uint32(i<<6 | bits.TrailingZeros64(word))
			m.docs, m.freqs = append(m.docs, doc), append(m.freqs, m.characterFreqs[doc])
			m.characterFreqs[doc] = 0
		}
	}
	return len(m.docs) > 0
}

func (m *merger) mergeWords() {
	var heads wordHeap
	for i, s := range m.sources {
		if s.wordCount() > 0 {
			heads = append(heads, wordHead{s.wordAt(0), i, 0})
		}
	}
	heap.Init(&heads)
	for before := ""; len(heads) > 0; {
		word := heads[0].word
		// A stem comes right after the word that it spells, whose occurrences it has too.
		stem := isStem(word)
		if !stem || word[:len(word)-len(stemEnd)] != before {
			m.occurrences = m.occurrences[:0]
		}
		for len(heads) > 0 && heads[0].word == word {
			head := &heads[0]
			s := m.sources[head.source]
			m.gather(head.source, s.wordList(head.id))
			head.id++
			if head.id == s.wordCount() {
				heap.Pop(&heads)
				continue
			}
			head.word = s.wordAt(head.id)
			heap.Fix(&heads, 0)
		}
		if stem {
			m.sorter.sort(m.occurrences, 0, 64)
			m.occurrences = slices.Compact(m.occurrences)
		}
		if m.takeGathered() {
			m.addWord(word)
		}
		before = word
	}
}

// wordHead is a source's next word.
type wordHead struct {
	word       string
	source, id int
}

// wordHeap has the least word on top, and of equal ones the earliest source's.
type wordHeap []wordHead

func (h wordHeap) Len() int      { return len(h) }
func (h wordHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *wordHeap) Push(x any)   { *h = append(*h, x.(wordHead)) }

func (h wordHeap) Less(i, j int) bool {
	if h[i].word == h[j].word {
		return h[i].source < h[j].source
	}
	return h[i].word < h[j].word
}

// Pop drops the last head, which no caller wants.
func (h *wordHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
