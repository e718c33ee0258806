package termdict

import (
	"context"
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"bole/common/query"
	"bole/common/timeslice"
	"bole/index/internal/pinyin"
)

// Parts yields terms, each with a part of it that is near some text. It stops early if its context ends.
type Parts = iter.Seq2[int32, string]

// firstChinese is the least Chinese character. Latin words sort before it.
const firstChinese = '\u2e80'

// MaxPart is the longest text, in bytes, that parts are looked up for.
const MaxPart = 64

// PartFinder returns the length of the part that the rest of a term starts with, or 0. It is for one goroutine.
type PartFinder func(rest string) int

// Append appends the distinct parts of a term that cut no Latin word.
func (find PartFinder) Append(parts []string, term string) []string {
	before := len(parts)
	for at := range term {
		if part := term[at : at+find(term[at:])]; part != "" && !slices.Contains(parts[before:], part) && query.Find(term, part, false, 0) >= 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// parts yields those of each candidate.
func (d *Dict) parts(ctx context.Context, text string, candidates func() []int32, find PartFinder) Parts {
	return func(yield func(int32, string) bool) {
		if len(text) > MaxPart {
			return
		}
		ids := d.ids
		if d.substrings != nil {
			ids = candidates
		}
		var found []string
		for id := range timeslice.Paced(ctx, slices.Values(ids())) {
			found = find.Append(found[:0], d.Term(id))
			for _, part := range found {
				if !yield(id, part) {
					return
				}
			}
		}
	}
}

// rarest returns the lists of a text's tokens, the shortest first. With chinese it leaves out the Latin words.
func (p *substringIndex) rarest(text string, chinese bool) (lists [][]int32) {
	for run := range query.Runs(text) {
		if run.Chinese || !chinese {
			eachToken(text, run, func(token string) { lists = append(lists, p.holding(token)) })
		}
	}
	slices.SortFunc(lists, func(a, b []int32) int { return len(a) - len(b) })
	return lists
}

// Homophones looks up the parts that differ from a text by one Chinese character of the same sound.
func (d *Dict) Homophones(ctx context.Context, text string) Parts {
	candidates := func() []int32 {
		// At most one of the two rarest is the wrong character.
		lists := d.substrings.rarest(text, false)
		if len(lists) < 2 {
			return d.ids()
		}
		return ascending(slices.Concat(lists[:2]...))
	}
	return d.parts(ctx, text, candidates, FindHomophone(text))
}

// FindHomophone finds the parts of Homophones.
func FindHomophone(text string) PartFinder {
	table := pinyin.Load()
	return func(rest string) (length int) {
		differs := false
		for _, typed := range text {
			r, size := utf8.DecodeRuneInString(rest[length:])
			if size == 0 || r != typed && (differs || !query.IsChinese(r) || !query.IsChinese(typed) || !table.SoundAlike(r, typed)) {
				return 0
			}
			differs, length = differs || r != typed, length+size
		}
		if !differs {
			return 0
		}
		return length
	}
}

// PinyinParts looks up the parts of two characters or more that a text spells, with some of them typed in pinyin.
func (d *Dict) PinyinParts(ctx context.Context, text string) Parts {
	text = strings.ReplaceAll(text, "'", "")
	candidates := func() (ids []int32) {
		p := d.substrings
		if lists := p.rarest(text, true); lists != nil {
			return lists[0]
		}
		for end := range len(text) {
			ids = append(ids, p.holding(text[:end])...)
		}
		for token := p.seek(string(firstChinese)); token < p.tokens.len(); token++ {
			r, _ := utf8.DecodeRuneInString(p.tokens.at(token))
			if slices.ContainsFunc(d.pinyin.Syllables(r), func(way string) bool { return strings.HasPrefix(text, way) }) {
				ids = append(ids, p.terms.between(token, token+1)...)
			}
		}
		return ascending(ids)
	}
	return d.parts(ctx, text, candidates, FindSpelled(text))
}

// FindSpelled finds the parts of PinyinParts.
func FindSpelled(text string) PartFinder {
	text, table := strings.ReplaceAll(text, "'", ""), pinyin.Load()
	return func(rest string) int {
		length, spelled := spell(table, rest, text)
		if part := rest[:length]; !spelled || part == text || utf8.RuneCountInString(part) < 2 {
			return 0
		}
		return length
	}
}

// spell returns the length of the start of a term that all of a text spells.
func spell(table *pinyin.Table, term, text string) (length int, spelled bool) {
	r, size := utf8.DecodeRuneInString(term)
	if text == "" || size == 0 {
		return 0, text == ""
	}
	ways := []string{term[:size]}
	if query.IsChinese(r) && text[0] < utf8.RuneSelf {
		ways = table.Syllables(r)
	}
	for _, way := range ways {
		if rest, fits := strings.CutPrefix(text, way); fits {
			if length, spelled := spell(table, term[size:], rest); spelled {
				return size + length, true
			}
		}
	}
	return 0, false
}

// WordsWithinEdit looks up the Latin words that are one typing slip from a text.
func (d *Dict) WordsWithinEdit(ctx context.Context, text string) Parts {
	l := newLevenshtein(text, 1)
	candidates := func() (ids []int32) {
		p := d.substrings
		for token, end := 0, p.seek(string(firstChinese)); token < end; {
			word := p.tokens.at(token)
			length, near := l.reach(word)
			if near {
				ids = append(ids, p.terms.between(token, token+1)...)
			}
			token++
			if length > 0 {
				token += sort.Search(end-token, func(i int) bool { return !strings.HasPrefix(p.tokens.at(token+i), word[:length]) })
			}
		}
		return ascending(ids)
	}
	return d.parts(ctx, text, candidates, FindWithinEdit(text))
}

// reach returns the length of a word's start that rules it out, or 0, and whether it is near.
func (l *levenshtein) reach(word string) (length int, near bool) {
	depth := 0
	for at, r := range word {
		if l.step(depth, letter(r)) == reject {
			return at + utf8.RuneLen(r), false
		}
		depth++
	}
	return 0, l.step(depth, endOfKey) == acceptWhole
}

// FindWithinEdit finds the parts of WordsWithinEdit.
func FindWithinEdit(text string) PartFinder {
	l := newLevenshtein(text, 1)
	return func(rest string) int {
		if first, _ := utf8.DecodeRuneInString(rest); first >= firstChinese {
			return 0
		}
		for run := range query.Runs(rest) {
			for _, end := range []int{run.End, run.Stem} {
				if _, near := l.reach(rest[:end]); near && run.Start == 0 {
					return end
				}
			}
			break
		}
		return 0
	}
}
