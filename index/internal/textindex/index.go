// Package textindex indexes one text field by position, so that any phrase is found
// exactly, however jieba would cut the text.
//
// Each character of Chinese is posted together with the one that follows it. Most
// words have two characters and so are one list, which is far shorter than the
// lists of their characters.
package textindex

import (
	"encoding/binary"
	"sort"
	"strings"
	"unicode/utf8"

	"bole/common/query"
)

// Index is immutable. The names of its fields are part of the format on disk.
type Index struct {
	// Lengths has the number of tokens in each record, spaces aside.
	Lengths []uint32
	// Tokens has the distinct tokens in order, and TokenEnds where each ends.
	Tokens    string
	TokenEnds []uint32
	// ListEnds has where each token's list ends in lists.
	ListEnds []uint64
	// lists has, for each record of a token, the gap from the place before, and then
	// for each position twice the gap from the one before, plus one if more follow.
	// All are varints.
	lists []byte
}

// Lists returns the bulk of the index, which is saved beside its exported fields.
func (x *Index) Lists() []byte { return x.lists }

// TakeLists keeps the start of data as its Lists, and returns the rest.
func (x *Index) TakeLists(data []byte) []byte {
	if len(x.ListEnds) > 0 {
		x.lists = data[:x.ListEnds[len(x.ListEnds)-1]]
	}
	return data[len(x.lists):]
}

func (x *Index) token(id int) string {
	if id == 0 {
		return x.Tokens[:x.TokenEnds[0]]
	}
	return x.Tokens[x.TokenEnds[id-1]:x.TokenEnds[id]]
}

func (x *Index) list(id int) []byte {
	if id == 0 {
		return x.lists[:x.ListEnds[0]]
	}
	return x.lists[x.ListEnds[id-1]:x.ListEnds[id]]
}

// seek returns the first token that is not less than text.
func (x *Index) seek(text string) int {
	return sort.Search(len(x.TokenEnds), func(id int) bool { return x.token(id) >= text })
}

// cursor reads a list, record by record.
type cursor struct {
	rest  []byte
	place uint32
	// positions is the record's, still coded. count is how many they are.
	positions []byte
	count     uint32
}

func (c *cursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	gap, start := uint64(c.rest[0]), 1
	if gap >= 0x80 {
		gap, start = binary.Uvarint(c.rest)
	}
	end, count := start, uint32(0)
	for more := true; more; count++ {
		// A varint's lowest bit is in its first byte.
		for more = c.rest[end]&1 != 0; c.rest[end] >= 0x80; {
			end++
		}
		end++
	}
	c.place, c.positions, c.count, c.rest = c.place+uint32(gap), c.rest[start:end], count, c.rest[end:]
	return true
}

// spot is a record's place in the upper half and a position in the lower.
type spot = uint64

// appendSpots appends the record's spots, less offset positions.
func (c *cursor) appendSpots(out []spot, offset uint32) []spot {
	var position uint32
	for rest := c.positions; len(rest) > 0; {
		coded, size := binary.Uvarint(rest)
		if position, rest = position+uint32(coded>>1), rest[size:]; position >= offset {
			out = append(out, spot(c.place)<<32|spot(position-offset))
		}
	}
	return out
}

type kind int

const (
	// pair is a Chinese character with the next, and last one that no other follows.
	pair kind = iota
	last
	word
	// mark is any other character. A stretch of white space is one mark.
	mark
)

// stemEnd follows a word that is posted without its version number, at the same position.
const stemEnd = "\x00"

// tokenize calls use for each position of a folded text. stem is empty unless the
// token is a word with a version number.
func tokenize(folded string, use func(k kind, token, stem string)) {
	text, at := query.Squeeze(folded), 0
	marks := func(end int) {
		for at < end {
			_, size := utf8.DecodeRuneInString(text[at:])
			use(mark, text[at:at+size], "")
			at += size
		}
	}
	for run := range query.Runs(text) {
		switch marks(run.Start); {
		case run.Chinese:
			_, size := utf8.DecodeRuneInString(text[at:])
			for at+size < run.End {
				_, following := utf8.DecodeRuneInString(text[at+size:])
				use(pair, text[at:at+size+following], "")
				at, size = at+size, following
			}
			use(last, text[at:run.End], "")
		case run.Stem < run.End:
			use(word, text[at:run.End], text[at:run.Stem]+stemEnd)
		default:
			use(word, text[at:run.End], "")
		}
		at = run.End
	}
	marks(len(text))
}

func isStem(token string) bool { return len(token) > 1 && strings.HasSuffix(token, stemEnd) }
