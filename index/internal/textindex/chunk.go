package textindex

import (
	"encoding/binary"
	"maps"
	"slices"
	"unicode/utf8"

	"bole/common/fold"
)

// chunk holds the tokens of some texts, uncoded. Nearly all are one or two Chinese
// characters, which fit 32 bits. Sorting those by radix is several times quicker
// than finding each among a million others in a map.
type chunk struct {
	spots []spot
	// short has a token's characters in the upper half, and its index in spots in the lower.
	short, spare []uint64
	// long has the spots of every other token.
	long map[string]*[]spot
}

// add returns the text's length.
func (c *chunk) add(place uint32, text string) (length uint32) {
	at := spot(place) << 32
	tokenize(fold.String(text), func(k kind, token, stem string) {
		first, size := utf8.DecodeRuneInString(token)
		var second rune
		if k == pair {
			second, _ = utf8.DecodeRuneInString(token[size:])
		}
		if c.spots = append(c.spots, at); k == word || first|second > 0xffff || first == utf8.RuneError {
			c.post(token, at)
		} else {
			c.short = append(c.short, uint64(first)<<48|uint64(second)<<32|uint64(len(c.spots)-1))
		}
		if stem != "" {
			c.post(stem, at)
		}
		if at++; token != " " {
			length++
		}
	})
	return length
}

func (c *chunk) post(token string, at spot) {
	if c.long == nil {
		c.long = map[string]*[]spot{}
	}
	if spots := c.long[token]; spots != nil {
		*spots = append(*spots, at)
	} else {
		c.long[token] = &[]spot{at}
	}
}

// take empties the chunk into indexes that have no token in common.
func (c *chunk) take() (indexes []*Index) {
	if len(c.short) > 0 {
		c.sortShort()
		// Apart from the coding, these reads can overlap.
		sorted := slices.Grow(c.spare[:0], len(c.short))[:len(c.short)]
		for i, entry := range c.short {
			sorted[i] = c.spots[uint32(entry)]
		}
		w := writer{lists: make([]byte, 0, 4*len(sorted))}
		for start, end := 0, 0; start < len(sorted); start = end {
			characters := c.short[start] >> 32
			for end < len(sorted) && c.short[end]>>32 == characters {
				end++
			}
			var room [2 * utf8.UTFMax]byte
			token := utf8.AppendRune(room[:0], rune(characters>>16))
			if second := rune(uint16(characters)); second != 0 {
				token = utf8.AppendRune(token, second)
			}
			w.lists = appendList(w.lists, sorted[start:end])
			w.end(string(token))
		}
		indexes = append(indexes, w.index(nil))
	}
	if len(c.long) > 0 {
		var w writer
		for _, token := range slices.Sorted(maps.Keys(c.long)) {
			w.lists = appendList(w.lists, *c.long[token])
			w.end(token)
		}
		indexes = append(indexes, w.index(nil))
	}
	c.spots, c.short, c.long = c.spots[:0], c.short[:0], nil
	return indexes
}

func (c *chunk) sortShort() {
	const digitBits = 11
	if len(c.short) < 1<<digitBits {
		slices.Sort(c.short)
		return
	}
	c.spare = slices.Grow(c.spare[:0], len(c.short))[:len(c.short)]
	for shift := 32; shift < 64; shift += digitBits {
		var next [1 << digitBits]uint32
		for _, entry := range c.short {
			next[entry>>shift%(1<<digitBits)]++
		}
		var total uint32
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, entry := range c.short {
			digit := entry >> shift % (1 << digitBits)
			c.spare[next[digit]] = entry
			next[digit]++
		}
		c.short, c.spare = c.spare, c.short
	}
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
