package textindex

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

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
