package textindex

import (
	"cmp"

	"bole/index/internal/segfile"
)

// chunkTokens is how many tokens are held uncoded, at 24 bytes each.
const chunkTokens = 2 << 20

// Builder gathers texts and parts of other indexes, which it numbers from 0 as they come.
// It sorts the texts a chunk at a time into temporary files, which Write merges.
type Builder struct {
	// Dir takes the temporary files.
	Dir segfile.Dir

	lengths []uint32
	sources []source
	files   []*segfile.File
	// chunk has the last texts, which are in no source yet.
	chunk chunk
	// err is the first failure to write a temporary file.
	err error
}

// source is an index with the number of each of its records, plus one; 0 leaves one out.
type source struct {
	*Index
	numbers []uint32
}

// Add adds one record's text, or the members of its list. No phrase runs from one into the next.
func (b *Builder) Add(texts ...string) {
	b.lengths = append(b.lengths, b.chunk.add(texts))
	if len(b.chunk.occurrences) >= chunkTokens {
		b.flush()
	}
}

// flush makes a source of the chunk.
func (b *Builder) flush() {
	const name = "chunk"
	numbers := make([]uint32, len(b.chunk.lengths))
	if len(numbers) == 0 {
		return
	}
	for i := range numbers {
		numbers[i] = uint32(len(b.lengths)-len(numbers)+i) + 1
	}
	w := b.Dir.NewWriter()
	writeErr := b.chunk.write(w, name)
	file, err := w.Finish()
	b.err = cmp.Or(b.err, writeErr, err)
	if err == nil {
		b.sources, b.files = append(b.sources, source{Open(file, name), numbers}), append(b.files, file)
	}
}

// AddIndex adds the records at docIDs. The index's file must stay open until Write returns.
func (b *Builder) AddIndex(x *Index, docIDs []int) {
	b.flush()
	numbers := make([]uint32, len(x.Lengths))
	for _, docID := range docIDs {
		b.lengths = append(b.lengths, x.Lengths[docID])
		numbers[docID] = uint32(len(b.lengths))
	}
	b.sources = append(b.sources, source{x, numbers})
}

// Write writes the index that has the record numbers[docID] at each docID. The builder must not be used again.
func (b *Builder) Write(w *segfile.Writer, name string, numbers []int) error {
	b.flush()
	b.chunk = chunk{}
	defer func() {
		for _, file := range b.files {
			file.Close()
		}
	}()
	if b.err != nil {
		return b.err
	}
	// docIDs has, by a number plus one, a docID plus one.
	docIDs, lengths := make([]uint32, len(b.lengths)+1), make([]uint32, len(numbers))
	for docID, number := range numbers {
		docIDs[number+1], lengths[docID] = uint32(docID)+1, b.lengths[number]
	}
	for _, s := range b.sources {
		for i, number := range s.numbers {
			s.numbers[i] = docIDs[number]
		}
	}
	return merge(newIndexWriter(w, name, lengths), b.sources)
}
