package termdict

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/hbollon/go-edlib"

	"bole/common/query"
	"bole/index/internal/pinyin"
)

// Lookup finds terms in two phases: Test decides among the Candidates, which come most used first.
type Lookup struct {
	Candidates iter.Seq[int32]
	Test       func(term string) bool
}

// WithinEdits looks up the terms without Chinese that are so many typing slips from a text.
func (d *Dict) WithinEdits(text string, edits int) Lookup {
	return Lookup{d.All(), func(term string) bool {
		return len(term) >= len(text)-edits && len(term) <= len(text)+edits && !strings.ContainsFunc(term, query.IsChinese) &&
			edlib.OSADamerauLevenshteinDistance(term, text) <= edits
	}}
}

// Spelled looks up the terms that a text spells whole, in pinyin or by the initials of its syllables.
func (d *Dict) Spelled(text string, initials bool) Lookup {
	letters, candidates := d.starting(text)
	return Lookup{candidates, func(term string) bool { return letters != "" && pinyin.Spells(term, letters, initials, false) }}
}

// Completing looks up the terms with a word that starts as a text does, in writing, pinyin or initials.
func (d *Dict) Completing(text string) Lookup {
	letters, candidates := d.starting(text)
	// c++ is no pinyin, but xi'an is.
	spoken := letters != "" && len(letters) == len(text)-strings.Count(text, "'")-strings.Count(text, " ")
	return Lookup{candidates, func(term string) bool {
		return text == "" || query.Find(term, text, true, 0) >= 0 || spoken && startsLike(term, letters)
	}}
}

// starting returns a text's letters, if all are ASCII, and at least the terms with a word that starts as the text does.
func (d *Dict) starting(text string) (letters string, _ iter.Seq[int32]) {
	letters = pinyin.Letters(text)
	if strings.ContainsFunc(letters, func(r rune) bool { return r > unicode.MaxASCII }) {
		letters = ""
	}
	switch {
	case letters != "" && d.Len() > fewTerms:
		return letters, slices.Values(d.pinyin()[letters[:min(len(letters), pinyin.MaxPrefixLength)]])
	case text != "":
		candidates, _ := d.candidates(text, true)
		return letters, slices.Values(candidates)
	}
	return letters, d.All()
}

// startsLike reports whether letters begin to spell the term from one of its words or runs of Chinese.
func startsLike(term, letters string) bool {
	for run := range query.Runs(term) {
		if rest := term[run.Start:]; pinyin.Spells(rest, letters, false, true) || pinyin.Spells(rest, letters, true, true) {
			return true
		}
	}
	return false
}

// indexPinyin maps the first letters that a term's words can be typed with to the terms.
func (d *Dict) indexPinyin() map[string][]int32 {
	byPrefix := map[string][]int32{}
	for id := range d.All() {
		term := d.Term(id)
		for run := range query.Runs(term) {
			pinyin.Prefixes(term[run.Start:], func(prefix string) {
				if ids := byPrefix[prefix]; len(ids) == 0 || ids[len(ids)-1] != id {
					byPrefix[prefix] = append(ids, id)
				}
			})
		}
	}
	return byPrefix
}
