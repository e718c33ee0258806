package match

import (
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"bole/common/query"
)

// Which words an index has, and their keys, are part of the store's format.
const (
	// A number of up to shortNumber digits is in most blocks, and has no key. Nor has a word of one letter.
	shortNumber = 3
	// Instead, addressParts such numbers with dots between them have one together.
	addressParts = 4
	// A stretch of longRun letters or more is also kept as text, to be found by a part of it. One past maxRun is kept as anyRun.
	longRun, maxRun = 6, 256
	anyRun          = "*"
)

func keyOf(word []byte) uint64 { return xxhash.Sum64(word) }

// chineseKey returns that of a character, or of two.
func chineseKey(first, second rune) uint64 {
	key := (uint64(first)<<32 | uint64(second)) * 0x9e3779b97f4a7c15
	return (key ^ key>>32) * 0xd6e8feb86659fd93
}

// Words gathers what an index holds of folded texts.
type Words struct {
	// Keys may repeat. Runs has the long stretches of letters, whose keys are among them. They lie in the text.
	Keys []uint64
	Runs [][]byte
}

// Read replaces the words with those of a text.
func (w *Words) Read(text []byte) { w.read(text, false, false) }

// read gives no key to the first or the last word if the text is open there, and so may have only part of it.
func (w *Words) read(text []byte, openStart, openEnd bool) {
	w.Keys, w.Runs = w.Keys[:0], w.Runs[:0]
	// starts has where the last short numbers began, of which so many are joined by dots up to joinedTo.
	var starts [addressParts]int
	numbers, joinedTo, previous := 0, 0, rune(0)
	for at := 0; at < len(text); {
		if b := text[at]; b < utf8.RuneSelf && !isWordByte(b) {
			at, previous = at+1, 0
			continue
		} else if b >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(text[at:])
			if query.IsChinese(r) {
				w.Keys = append(w.Keys, chineseKey(r, 0))
				if previous != 0 {
					w.Keys = append(w.Keys, chineseKey(previous, r))
				}
				at, previous = at+size, r
				continue
			} else if !inWord(r) {
				at, previous = at+size, 0
				continue
			}
		}
		start := at
		end, digits := wordEnd(text, at)
		word, partial := text[start:end], openStart && start == 0 || openEnd && end == len(text)
		at, previous = end, 0
		if len(word)-digits >= longRun {
			w.addRuns(word, digits, partial)
		}
		switch {
		case partial:
			numbers = 0
		case digits == len(word) && digits <= shortNumber:
			if start != joinedTo+1 || text[joinedTo] != '.' {
				numbers = 0
			}
			starts[numbers%addressParts], numbers, joinedTo = start, numbers+1, end
			if numbers >= addressParts {
				w.Keys = append(w.Keys, keyOf(text[starts[numbers%addressParts]:end]))
			}
		case len(word) > 1:
			w.Keys = append(w.Keys, keyOf(word))
		}
	}
}

// wordBytes has a 1 for each ASCII letter and a 2 for each digit. A branch between the two would go wrong at every other byte of an id.
const wordBytes = "" +
	"000000000000000000000000000000000000000000000000" + "2222222222" + "0000000" +
	"11111111111111111111111111" + "000000" + "11111111111111111111111111" + "00000"

func wordEnd(text []byte, at int) (end, digits int) {
	for at < len(text) {
		if b := text[at]; b < utf8.RuneSelf {
			kind := wordBytes[b] - '0'
			if kind == 0 {
				break
			}
			at, digits = at+1, digits+int(kind>>1)
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if !inWord(r) {
			break
		}
		at += size
	}
	return at, digits
}

// addRuns adds the long stretches between a word's digits. Those of a partial word get no keys.
func (w *Words) addRuns(word []byte, digits int, partial bool) {
	for start, at := 0, 0; at <= len(word); at++ {
		if digits == 0 {
			at = len(word)
		} else if at < len(word) && word[at]-'0' >= 10 {
			continue
		}
		run := word[start:at]
		start = at + 1
		switch {
		case len(run) < longRun:
		case partial, len(run) <= maxRun && digits == 0:
			w.Runs = append(w.Runs, run)
		case len(run) > maxRun:
			w.Runs, w.Keys = append(w.Runs, []byte(anyRun)), append(w.Keys, keyOf([]byte(anyRun)))
		default:
			w.Runs, w.Keys = append(w.Runs, run), append(w.Keys, keyOf(run))
		}
	}
}
