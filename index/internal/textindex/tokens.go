package textindex

import (
	"strings"
	"unicode/utf8"

	"bole/common/query"
)

// pairKey is a term of one or two characters below U+10000, the first in the upper half.
type pairKey uint32

// These stand in a pairKey where there is no second character. None is Chinese.
const (
	// noSecond follows a mark, or the last character of a run of Chinese.
	noSecond = 0
	// runStart follows the first character of a run, which is posted as a pair too.
	// With it a phrase that ends in one character, such as 3年, is one list for each token.
	runStart = 0xfffe
	// anySecond follows a character wherever it stands. That list has no positions.
	anySecond = 0xffff
)

func newPairKey(lead, second rune) pairKey { return pairKey(lead)<<16 | pairKey(second) }

func (k pairKey) lead() uint16   { return uint16(k >> 16) }
func (k pairKey) second() uint16 { return uint16(k) }

type tokenKind uint8

const (
	// pairToken is a Chinese character with the next, and lastToken one that no other follows.
	pairToken tokenKind = iota
	lastToken
	// markToken is a character outside any word. A stretch of white space is one mark.
	markToken
	// latinToken is a Latin word.
	latinToken
	// wideToken is any character that does not fit a pairKey.
	wideToken
)

// token is one position of a text. It has a key or else a word.
type token struct {
	kind tokenKind
	// startsRun is set on the first character of a run of Chinese.
	startsRun bool
	key       pairKey
	word      string
	// stem is the length of a Latin word without its version number, if it has one.
	stem int
}

// stemEnd follows a word in the term that stands for it both with and without a version number.
const stemEnd = "\x00"

// phoneMark starts the term of a phone number, which no word does.
const phoneMark = "\x01"

// tokenize appends the tokens of a text that is folded and squeezed.
func tokenize(tokens []token, text string) []token {
	at := 0
	for run := range query.Runs(text) {
		tokens, at = appendMarks(tokens, text[at:run.Start]), run.End
		word := text[run.Start:run.End]
		switch {
		case run.Chinese:
			tokens = appendChinese(tokens, word)
		case run.Stem < run.End:
			tokens = append(tokens, token{kind: latinToken, word: word, stem: run.Stem - run.Start})
		default:
			tokens = append(tokens, token{kind: latinToken, word: word})
		}
	}
	return appendMarks(tokens, text[at:])
}

func appendMarks(tokens []token, text string) []token {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r >= utf8.RuneError {
			tokens = append(tokens, token{kind: wideToken, word: text[:size]})
		} else {
			tokens = append(tokens, token{kind: markToken, key: newPairKey(r, noSecond)})
		}
		text = text[size:]
	}
	return tokens
}

func appendChinese(tokens []token, run string) []token {
	open := false
	for i, r := range run {
		if r > 0xffff {
			tokens, open = append(tokens, token{kind: wideToken, word: run[i : i+utf8.UTFMax]}), false
			continue
		}
		if open {
			before := &tokens[len(tokens)-1]
			before.kind, before.key = pairToken, before.key|pairKey(r)
		}
		tokens, open = append(tokens, token{kind: lastToken, startsRun: !open, key: newPairKey(r, noSecond)}), true
	}
	return tokens
}

func isStem(word string) bool { return strings.HasSuffix(word, stemEnd) }
