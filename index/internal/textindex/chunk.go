package textindex

import (
	"maps"
	"slices"

	"bole/common/fold"
	"bole/common/query"
	"bole/index/internal/segfile"
)

// chunk holds the tokens of some texts, uncoded. Nearly all are pairs. Sorting those by
// radix is several times quicker than finding each among a million others in a map.
type chunk struct {
	lengths     []uint32
	occurrences []occurrence
	// pairs has a pairKey in the upper half, and its index in occurrences in the lower.
	pairs []uint64
	words map[string]*[]occurrence

	tokens []token
	sorter radixSorter
}

// memberGap is the positions between two members of a list. Words on either side of it are not near each other.
const memberGap = 2 * window

// add returns the length of a record's texts together.
func (c *chunk) add(texts []string) (length uint32) {
	doc := occurrence(len(c.lengths)) << 32
	start, phone := doc, doc
	for _, text := range texts {
		text = query.Squeeze(fold.String(text))
		length += c.addTokens(text, start)
		start += occurrence(len(c.tokens) + memberGap)
		// A phone number is no part of any phrase, so its position only tells it from the record's others.
		for found := range query.Phones(text) {
			c.addWord(phoneMark+found.Number, phone)
			c.addWord(phoneMark+found.LastFour(), phone)
			phone++
		}
	}
	c.lengths = append(c.lengths, length)
	return length
}

func (c *chunk) addTokens(text string, start occurrence) (length uint32) {
	c.tokens = tokenize(c.tokens[:0], text)
	for position := range c.tokens {
		t, at, index := &c.tokens[position], start+occurrence(position), uint64(len(c.occurrences))
		c.occurrences = append(c.occurrences, at)
		if t.word != "" {
			c.addWord(t.word, at)
		} else {
			c.pairs = append(c.pairs, uint64(t.key)<<32|index)
		}
		if t.startsRun {
			c.pairs = append(c.pairs, uint64(newPairKey(rune(t.key.lead()), runStart))<<32|index)
		}
		if t.stem > 0 {
			c.addWord(t.word[:t.stem]+stemEnd, at)
		}
		if t.key != newPairKey(' ', noSecond) {
			length++
		}
	}
	return length
}

func (c *chunk) addWord(word string, at occurrence) {
	if c.words == nil {
		c.words = map[string]*[]occurrence{}
	}
	if list := c.words[word]; list != nil {
		*list = append(*list, at)
	} else {
		c.words[word] = &[]occurrence{at}
	}
}

// write empties the chunk into an index that is only fit to be merged: it lacks the
// lists of lone characters, and a stem's list has only the words with a version number.
func (c *chunk) write(file *segfile.Writer, name string) error {
	w := newIndexWriter(file, name, c.lengths)
	c.sorter.sort(c.pairs, 32, 64)
	// Apart from the coding, these reads can overlap.
	sorted := slices.Grow(c.sorter.spare[:0], len(c.pairs))[:len(c.pairs)]
	for i, entry := range c.pairs {
		sorted[i] = c.occurrences[uint32(entry)]
	}
	for start, end := 0, 0; start < len(sorted); start = end {
		key := c.pairs[start] >> 32
		for end < len(sorted) && c.pairs[end]>>32 == key {
			end++
		}
		w.take(sorted[start:end])
		w.addPair(pairKey(key))
	}
	for _, word := range slices.Sorted(maps.Keys(c.words)) {
		w.take(*c.words[word])
		w.addWord(word)
	}
	c.lengths, c.occurrences, c.pairs, c.words = nil, c.occurrences[:0], c.pairs[:0], nil
	return w.finish()
}
