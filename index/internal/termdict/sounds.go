package termdict

import (
	"slices"
	"strings"
	"unicode"

	"bole/common/query"
	"bole/index/internal/pinyin"
	"bole/index/internal/segfile"
)

// writeSounds writes a trie of the terms' sounds, from the start of each and of its words and runs of Chinese.
func writeSounds(w *segfile.Writer, name string, terms []string) {
	b, table := trieBuilder{keys: make([]trieKey, 0, len(terms))}, pinyin.Load()
	add := func(text string) {
		for _, r := range text {
			if sound := table.Sound(r); sound != pinyin.Silent {
				b.symbols = append(b.symbols, sound)
			}
		}
	}
	for id, term := range terms {
		b.beginKey(id)
		added := 0
		for run := range query.Runs(term) {
			add(term[added:run.Start])
			b.beginKey(id)
			added = run.Start
		}
		add(term[added:])
		b.symbols = append(b.symbols, endOfKey)
	}
	b.write(w, name)
}

// Spelled looks up the terms that a text spells whole, in pinyin or by the initials of its syllables.
func (d *Dict) Spelled(text string, initials bool) Lookup {
	speller := &pinyin.Speller{Table: d.pinyin, Letters: asciiLetters(text), Initials: initials}
	switch {
	case speller.Letters == "":
		return Lookup{}
	case d.sounds == nil:
		return Lookup{d, d.ids(), IsSpelled(text, initials)}
	}
	return Lookup{candidates: ascending(d.sounds.walk(nil, spelling(speller, false)))}
}

// IsSpelled returns the test that Spelled looks terms up by.
func IsSpelled(text string, initials bool) func(term string) bool {
	speller := &pinyin.Speller{Table: pinyin.Load(), Letters: asciiLetters(text), Initials: initials}
	return func(term string) bool { return speller.Letters != "" && speller.Spells(term, false) }
}

// Completing looks up the terms with a word that starts as a text does, in writing, pinyin or initials.
func (d *Dict) Completing(text string) Lookup {
	if text == "" {
		return Lookup{candidates: d.ids()}
	}
	if !pinyin.CanSpell(text) {
		candidates, sure := d.candidates(text, true)
		if sure {
			return Lookup{candidates: candidates}
		}
		return Lookup{d, candidates, Completes(text)}
	}
	if d.sounds == nil {
		return Lookup{d, d.ids(), Completes(text)}
	}
	whole, initials := spellers(text)
	return Lookup{candidates: ascending(d.sounds.walk(d.sounds.walk(nil, spelling(whole, true)), spelling(initials, true)))}
}

// Completes returns the test that Completing looks terms up by.
func Completes(text string) func(term string) bool {
	if !pinyin.CanSpell(text) {
		return func(term string) bool { return text == "" || query.Find(term, text, true, 0) >= 0 }
	}
	// Latin letters spell themselves, so this finds the words that start so in writing too.
	whole, initials := spellers(text)
	return func(term string) bool { return startsLike(term, whole) || startsLike(term, initials) }
}

func spellers(text string) (whole, initials *pinyin.Speller) {
	letters := pinyin.Letters(text)
	return &pinyin.Speller{Table: pinyin.Load(), Letters: letters}, &pinyin.Speller{Table: pinyin.Load(), Letters: letters, Initials: true}
}

// asciiLetters returns a text's letters and digits, if all are ASCII.
func asciiLetters(text string) string {
	letters := pinyin.Letters(text)
	if strings.ContainsFunc(letters, func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}
	return letters
}

// startsLike reports whether letters begin to spell a term from its start, or from one of its words or runs of Chinese.
func startsLike(term string, speller *pinyin.Speller) bool {
	for run := range query.Runs(term) {
		if run.Start > 0 && speller.Spells(term[run.Start:], true) {
			return true
		}
	}
	return speller.Spells(term, true)
}

// spelling accepts the terms that letters spell whole or, as a prefix, those with a key whose start they spell.
func spelling(speller *pinyin.Speller, prefix bool) automaton {
	offsets := [][]int{{0}}
	return func(depth int, sound uint16) verdict {
		if sound == endOfKey {
			if slices.Contains(offsets[depth], len(speller.Letters)) {
				return acceptWhole
			}
			return reject
		}
		if depth+1 == len(offsets) {
			offsets = append(offsets, nil)
		}
		next, ended := speller.Step(offsets[depth+1][:0], offsets[depth], sound)
		switch {
		case prefix && ended:
			return acceptAll
		case len(next) == 0:
			return reject
		}
		offsets[depth+1] = next
		return descend
	}
}
