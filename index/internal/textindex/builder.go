package textindex

const (
	// chunkTokens is how many tokens are held uncoded, at 24 bytes each.
	chunkTokens = 2 << 20
	// maxLoose sources are merged into one, since each repeats the common tokens.
	maxLoose = 16
)

// Builder gathers texts and parts of other indexes, which it numbers from 0 as they
// come. The zero Builder is empty.
type Builder struct {
	lengths []uint32
	sources []source
	// The last loose sources are each of one chunk.
	loose int
	// chunk has the texts from number first on, which are in no source yet.
	first int
	chunk chunk
}

// source is an index with the number of each of its records, plus one; 0 leaves one out.
type source struct {
	*Index
	numbers []uint32
}

// Add adds one record's text.
func (b *Builder) Add(text string) {
	if b.lengths = append(b.lengths, b.chunk.add(uint32(len(b.lengths)-b.first), text)); len(b.chunk.spots) >= chunkTokens {
		b.flush()
	}
}

// numbered returns a source whose records have the numbers from first on.
func (b *Builder) numbered(x *Index, first int) source {
	numbers := make([]uint32, len(b.lengths)-first)
	for i := range numbers {
		numbers[i] = uint32(first+i) + 1
	}
	return source{x, numbers}
}

// flush makes sources of the chunk.
func (b *Builder) flush() {
	for _, x := range b.chunk.take() {
		b.sources, b.loose = append(b.sources, b.numbered(x, b.first)), b.loose+1
	}
	if b.first = len(b.lengths); b.loose >= maxLoose {
		settled, size := len(b.sources)-b.loose, 0
		for _, s := range b.sources[settled:] {
			size += len(s.lists)
		}
		merged := b.numbered(merge(b.sources[settled:], size+size/16).index(nil), 0)
		b.sources, b.loose = append(b.sources[:settled:settled], merged), 0
	}
}

// AddIndex adds the records at places.
func (b *Builder) AddIndex(x *Index, places []int) {
	b.flush()
	numbers := make([]uint32, len(x.Lengths))
	for _, place := range places {
		b.lengths = append(b.lengths, x.Lengths[place])
		numbers[place] = uint32(len(b.lengths))
	}
	b.first, b.loose, b.sources = len(b.lengths), 0, append(b.sources, source{x, numbers})
}

// Build returns the index that has the record numbers[place] at each place. The
// builder must not be used again.
func (b *Builder) Build(numbers []int) *Index {
	b.flush()
	sources, lengths := b.sources, make([]uint32, len(numbers))
	placeOf := make([]uint32, len(b.lengths)+1) // by number plus one, a place plus one
	for place, number := range numbers {
		placeOf[number+1], lengths[place] = uint32(place)+1, b.lengths[number]
	}
	*b = Builder{}
	size := 0
	for _, s := range sources {
		kept := 0
		for i, number := range s.numbers {
			if s.numbers[i] = placeOf[number]; s.numbers[i] != 0 {
				kept++
			}
		}
		size += len(s.lists) * kept / max(len(s.numbers), 1)
	}
	return merge(sources, size+size/16).index(lengths)
}
