package highlight

import (
	"context"
	"unicode/utf8"
)

// automaton finds any number of words in one pass over a text, as Aho and Corasick
// do. It reads backwards, so that the words come in the order of their starts.
type automaton struct {
	// states is a trie of the reversed words. Its root is 0.
	states []state
	edges  map[edge]int32
	// used has a bit, modulo its size, for each character of the words. Most of a text has none.
	used [64]uint64
}

type edge struct {
	from int32
	by   rune
}

type state struct {
	// word is the index of the word that the state spells, or -1.
	word int32
	// fallback is the state of the longest proper prefix of this one's text, and shorter
	// that of the longest which is a word, or else the root.
	fallback, shorter int32
}

// newAutomaton takes distinct words. An empty one is never found.
func newAutomaton(words []string) *automaton {
	a := &automaton{states: []state{{word: -1}}, edges: map[edge]int32{}}
	type growing struct {
		word, at int32
		rest     string
	}
	var open []growing
	for i, word := range words {
		if word != "" {
			open = append(open, growing{word: int32(i), rest: word})
		}
	}
	// The trie grows a level at a time, since a fallback lies on an earlier one.
	for len(open) > 0 {
		longer := open[:0]
		for _, g := range open {
			r, size := utf8.DecodeLastRuneInString(g.rest)
			g.at, g.rest = a.grow(g.at, r), g.rest[:len(g.rest)-size]
			if g.rest == "" {
				a.states[g.at].word = g.word
			} else {
				longer = append(longer, g)
			}
		}
		open = longer
	}
	return a
}

func (a *automaton) grow(from int32, r rune) int32 {
	if to, known := a.edges[edge{from, r}]; known {
		return to
	}
	next := state{word: -1}
	if from != 0 {
		next.fallback = a.step(a.states[from].fallback, r)
		next.shorter = a.longest(next.fallback)
	}
	to := int32(len(a.states))
	a.states, a.edges[edge{from, r}] = append(a.states, next), to
	a.used[r/64%64] |= 1 << (r % 64)
	return to
}

func (a *automaton) step(from int32, r rune) int32 {
	if a.used[r/64%64]&(1<<(r%64)) == 0 {
		return 0
	}
	for {
		if to, known := a.edges[edge{from, r}]; known || from == 0 {
			return to
		}
		from = a.states[from].fallback
	}
}

// longest returns the state of the longest word that a state's text starts with, or the root.
func (a *automaton) longest(at int32) int32 {
	if a.states[at].word >= 0 {
		return at
	}
	return a.states[at].shorter
}

// checkEvery is how many characters are read between two looks at the context.
const checkEvery = 1 << 14

// scan calls found for each word in text, from the last start to the first, and at one
// start from the longest word down for as long as found returns true.
func (a *automaton) scan(ctx context.Context, text string, found func(word int32, start int) bool) error {
	var at int32
	for start, read := len(text), 1; start > 0; read++ {
		if read%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r, size := utf8.DecodeLastRuneInString(text[:start])
		at, start = a.step(at, r), start-size
		for hit := a.longest(at); hit != 0 && found(a.states[hit].word, start); {
			hit = a.states[hit].shorter
		}
	}
	return nil
}
