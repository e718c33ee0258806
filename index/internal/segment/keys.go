package segment

import (
	"math/bits"
	"slices"
	"sort"
	"strings"

	"bole/common/schema"
)

// A key that is a whole number is in the DocSpace. Any other is in a column of its own, where its code is its docID.
const keysName = "keys"

// Key returns that of the record at a docID. The caller may keep it.
func (s *Segment) Key(docID int) schema.Key {
	if s.Collection.KeyForms == nil {
		return schema.Key{Number: s.Space.Key(docID)}
	}
	return schema.Key{Text: s.keys.CopyValue(docID)}
}

// Seek returns the first docID whose key is key or greater, and whether it is key.
func (s *Segment) Seek(key schema.Key) (docID int, found bool) {
	if s.Collection.KeyForms == nil {
		return s.Space.Seek(key.Number)
	}
	return s.keys.Search(key.Text, strings.Compare)
}

// The section of links has each in the upper half and a docID in the lower, in order. It is absent if there are none.
const linksSection = "links"

// Linked appends the keys of the live records that have a link.
func (l *LiveSegment) Linked(keys []schema.Key, link schema.Link) []schema.Key {
	first := sort.Search(l.links.Len(), func(i int) bool { return l.links.At(i)>>32 >= uint64(link) })
	for i := first; i < l.links.Len() && l.links.At(i)>>32 == uint64(link); i++ {
		if docID := int(uint32(l.links.At(i))); l.Space.Has(l.Live, docID) {
			keys = append(keys, l.Key(docID))
		}
	}
	return keys
}

// inverse returns, for each number below size, first plus its index in some of them plus one, or else 0.
func inverse(some []int, size, first int) []uint32 {
	places := make([]uint32, size)
	for i, number := range some {
		places[number] = uint32(first+i) + 1
	}
	return places
}

// renumberLinks appends those whose record has a place, as inverse gives them. out may be the start of links.
func renumberLinks(out, links []uint64, places []uint32) []uint64 {
	for _, link := range links {
		if place := places[uint32(link)]; place > 0 {
			out = append(out, link>>32<<32|uint64(place-1))
		}
	}
	return out
}

// sortLinks deals links by their top bits, which are those of a hash, and sorts each pile.
func sortLinks(links []uint64) []uint64 {
	shift := 64 - min(bits.Len(uint(len(links)/8)), 16)
	starts := make([]int, 1<<(64-shift)+1)
	for _, link := range links {
		starts[link>>shift+1]++
	}
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	sorted, from := make([]uint64, len(links)), 0
	for _, link := range links {
		sorted[starts[link>>shift]] = link
		starts[link>>shift]++
	}
	for _, end := range starts {
		slices.Sort(sorted[from:end])
		from = end
	}
	return sorted
}
