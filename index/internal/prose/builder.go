package prose

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"bole/common/fold"
)

// chunkTokens is how many tokens are held uncoded, at 20 bytes each.
const chunkTokens = 2 << 20

// Builder gathers texts and parts of other indexes, which it numbers from 0 as they
// come. The zero Builder is empty.
type Builder struct {
	lengths []uint32
	sources []source

	// The texts from number first on are not yet in a source. Their tokens are
	// ids, and stand at spots.
	first  int
	idOf   map[string]uint32
	counts []uint32
	ids    []uint32
	spots  []spot
}

// source is an index with the number of each of its records, plus one; 0 leaves one out.
type source struct {
	*Index
	numbers []uint32
}

// Add adds one record's text.
func (b *Builder) Add(text string) {
	if b.idOf == nil {
		b.idOf = map[string]uint32{}
	}
	at, length := spot(len(b.lengths)-b.first)<<32, uint32(0)
	tokenize(fold.String(text), func(_ kind, token, stem string) {
		if b.post(token, at); stem != "" {
			b.post(stem, at)
		}
		if at++; token != " " {
			length++
		}
	})
	if b.lengths = append(b.lengths, length); len(b.ids) >= chunkTokens {
		b.flush()
	}
}

func (b *Builder) post(token string, at spot) {
	id, known := b.idOf[token]
	if !known {
		id = uint32(len(b.counts))
		b.idOf[token], b.counts = id, append(b.counts, 0)
	}
	b.counts[id]++
	b.ids, b.spots = append(b.ids, id), append(b.spots, at)
}

// flush makes a source of the texts that are in none.
func (b *Builder) flush() {
	if len(b.ids) > 0 {
		tokens, next, total := slices.Sorted(maps.Keys(b.idOf)), b.counts, uint32(0)
		ends := make([]uint32, len(tokens))
		for i, token := range tokens {
			id := b.idOf[token]
			next[id], total = total, total+b.counts[id]
			ends[i] = total
		}
		sorted := make([]spot, len(b.spots))
		for i, id := range b.ids {
			sorted[next[id]] = b.spots[i]
			next[id]++
		}
		w, start := writer{lists: make([]byte, 0, 4*len(sorted))}, uint32(0)
		for i, token := range tokens {
			w.lists, start = appendList(w.lists, sorted[start:ends[i]]), ends[i]
			w.end(token)
		}
		numbers := make([]uint32, len(b.lengths)-b.first)
		for i := range numbers {
			numbers[i] = uint32(b.first+i) + 1
		}
		b.sources = append(b.sources, source{w.index(nil), numbers})
	}
	clear(b.idOf)
	b.first, b.counts, b.ids, b.spots = len(b.lengths), b.counts[:0], b.ids[:0], b.spots[:0]
}

func appendList(out []byte, spots []spot) []byte {
	var before spot
	for i, at := range spots {
		if i == 0 || at>>32 != before>>32 {
			out, before = binary.AppendUvarint(out, at>>32-before>>32), at>>32<<32
		}
		coded := (at - before) << 1
		if i+1 < len(spots) && spots[i+1]>>32 == at>>32 {
			coded |= 1
		}
		out, before = binary.AppendUvarint(out, coded), at
	}
	return out
}

// AddIndex adds the records at places.
func (b *Builder) AddIndex(x *Index, places []int) {
	b.flush()
	numbers := make([]uint32, len(x.Lengths))
	for _, place := range places {
		b.lengths = append(b.lengths, x.Lengths[place])
		numbers[place] = uint32(len(b.lengths))
	}
	b.first, b.sources = len(b.lengths), append(b.sources, source{x, numbers})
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

// merge joins sources whose numbers are places plus one. It copies positions as they are coded.
func merge(sources []source, size int) *writer {
	type entry struct {
		place     uint32
		positions []byte
	}
	var entries []entry
	w := &writer{lists: make([]byte, 0, size)}
	// heads has each source's next token, or "" after its last.
	heads, next := make([]string, len(sources)), make([]int, len(sources))
	advance := func(i int) {
		if heads[i] = ""; next[i] < len(sources[i].TokenEnds) {
			heads[i] = sources[i].token(next[i])
		}
		next[i]++
	}
	for i := range sources {
		advance(i)
	}
	for {
		token := ""
		for _, head := range heads {
			if head != "" && (token == "" || head < token) {
				token = head
			}
		}
		if entries = entries[:0]; token == "" {
			return w
		}
		for i, s := range sources {
			if heads[i] != token {
				continue
			}
			for c := (cursor{rest: s.list(next[i] - 1)}); c.next(); {
				if place := s.numbers[c.place]; place != 0 {
					entries = append(entries, entry{place - 1, c.positions})
				}
			}
			advance(i)
		}
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.place, b.place) })
		var before uint32
		for _, e := range entries {
			w.lists, before = append(binary.AppendUvarint(w.lists, uint64(e.place-before)), e.positions...), e.place
		}
		if len(entries) > 0 {
			w.end(token)
		}
	}
}

// writer takes lists in the order of their tokens.
type writer struct {
	tokens    strings.Builder
	tokenEnds []uint32
	listEnds  []uint64
	lists     []byte
}

// end makes a token's list of what was appended to lists since the last call.
func (w *writer) end(token string) {
	w.tokens.WriteString(token)
	w.tokenEnds, w.listEnds = append(w.tokenEnds, uint32(w.tokens.Len())), append(w.listEnds, uint64(len(w.lists)))
}

func (w *writer) index(lengths []uint32) *Index {
	return &Index{Lengths: lengths, Tokens: w.tokens.String(), TokenEnds: w.tokenEnds, ListEnds: w.listEnds, lists: w.lists}
}
