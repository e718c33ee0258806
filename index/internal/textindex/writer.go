package textindex

import (
	"errors"
	"math"
	"math/bits"

	"bole/index/internal/segfile"
)

// errTooLarge takes billions of occurrences of one character in a segment.
var errTooLarge = errors.New("a text field has more than 4 GB of postings for one term in one shard; use more shards")

// flushBytes is how much is gathered for one write, since most lists are a few bytes.
const flushBytes = 64 << 10

// indexWriter writes the sections of one index. It takes the pairs in order, and then the words.
// The list of each is the one that its encoder holds.
type indexWriter struct {
	encoder
	file *segfile.Writer
	name string
	// pending has the lists that are not written yet.
	pending []byte
	err     error

	// These are an Index's.
	leads, seconds      []uint16
	leadTerms           []uint32
	leadLists, leadEnds []uint64
	pairEnds, words     []byte
	wordEnds, wordLists []uint64
	// ends has the pairEnds of the last lead, until they are packed.
	ends []uint32
	// pairBytes is where the lists of the pairs end.
	pairBytes uint64
}

func newIndexWriter(file *segfile.Writer, name string, lengths []uint32) *indexWriter {
	file.Begin(name + listsSection)
	return &indexWriter{encoder: encoder{lengths: lengths}, file: file, name: name, wordEnds: []uint64{0}}
}

func (w *indexWriter) offset() uint64 { return uint64(w.file.Len() + len(w.pending)) }

// writeList returns the bytes from start to the list's end.
func (w *indexWriter) writeList(start uint64) uint32 {
	w.pending = w.appendList(w.pending, w.file.Len())
	if len(w.pending) >= flushBytes {
		segfile.Append(w.file, w.pending)
		w.pending = w.pending[:0]
	}
	if w.offset()-start > math.MaxUint32 {
		w.err = errTooLarge
	}
	return uint32(w.offset() - start)
}

func (w *indexWriter) addPair(key pairKey) {
	if len(w.leads) == 0 || w.leads[len(w.leads)-1] != key.lead() {
		w.packEnds()
		w.leads, w.ends = append(w.leads, key.lead()), append(w.ends, 0)
		w.leadTerms, w.leadLists = append(w.leadTerms, uint32(len(w.seconds))), append(w.leadLists, w.offset())
	}
	w.seconds, w.ends = append(w.seconds, key.second()), append(w.ends, w.writeList(w.leadLists[len(w.leads)-1]))
	w.pairBytes = w.offset()
}

func (w *indexWriter) packEnds() {
	if len(w.ends) > 0 {
		w.leadEnds = append(w.leadEnds, uint64(len(w.pairEnds)))
		w.pairEnds, w.ends = pack(w.pairEnds, w.ends, uint(bits.Len32(w.ends[len(w.ends)-1]))), w.ends[:0]
	}
}

func (w *indexWriter) addWord(word string) {
	w.words, w.wordLists = append(w.words, word...), append(w.wordLists, w.offset())
	w.wordEnds = append(w.wordEnds, uint64(len(w.words)))
	w.writeList(w.offset())
}

func (w *indexWriter) finish() error {
	w.packEnds()
	end := w.offset()
	segfile.Append(w.file, w.pending)
	var filled, tokens uint64
	for _, length := range w.lengths {
		filled, tokens = filled+uint64(min(length, 1)), tokens+uint64(length)
	}
	segfile.Put(w.file, w.name+totalsSection, []uint64{filled, tokens})
	segfile.Put(w.file, w.name+lengthsSection, w.lengths)
	segfile.Put(w.file, w.name+leadsSection, w.leads)
	segfile.Put(w.file, w.name+leadTermsSection, append(w.leadTerms, uint32(len(w.seconds))))
	segfile.Put(w.file, w.name+leadListsSection, append(w.leadLists, w.pairBytes))
	segfile.Put(w.file, w.name+leadEndsSection, w.leadEnds)
	segfile.Put(w.file, w.name+wordsSection, w.words)
	segfile.Put(w.file, w.name+wordEndsSection, w.wordEnds)
	segfile.Put(w.file, w.name+wordListsSection, append(w.wordLists, end))
	segfile.Put(w.file, w.name+secondsSection, w.seconds)
	segfile.Put(w.file, w.name+pairEndsSection, w.pairEnds)
	return w.err
}
