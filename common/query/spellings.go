package query

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Joiners are the marks of which one may stand between two Latin words that are also written as one.
const Joiners = " -._/&'’·"

// Joinable reports whether two Latin words could be written as one. 3.5 is not 35, and c++ ends its word.
func Joinable(first, second string) bool {
	last, _ := utf8.DecodeLastRuneInString(first)
	next, _ := utf8.DecodeRuneInString(second)
	return (isLetter(last) || unicode.IsDigit(last)) && (isLetter(next) || unicode.IsDigit(next) && isLetter(last))
}

// Neighbours yields the Latin words of a folded text that one of Joiners parts, and that are Joinable.
func Neighbours(text string) iter.Seq2[Run, Run] {
	return func(yield func(Run, Run) bool) {
		before := Run{Chinese: true}
		for run := range Runs(text) {
			if areNeighbours(text, before, run) && !yield(before, run) {
				return
			}
			before = run
		}
	}
}

func areNeighbours(text string, first, second Run) bool {
	mark, size := utf8.DecodeRuneInString(text[first.End:second.Start])
	return !first.Chinese && !second.Chinese && first.End+size == second.Start && strings.ContainsRune(Joiners, mark) &&
		Joinable(text[first.Start:first.End], text[second.Start:second.End])
}

// IsLatinWord reports whether a folded text is just one.
func IsLatinWord(text string) bool {
	for run := range Runs(text) {
		return !run.Chinese && run.End-run.Start == len(text)
	}
	return false
}

// MaxJoined is the longest word that is looked for as two.
const MaxJoined = 32

// Halves yields each way to write a folded text as two Latin words, if it is one.
func Halves(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if len(text) > MaxJoined || !IsLatinWord(text) {
			return
		}
		for at := range text {
			if Joinable(text[:at], text[at:]) && !yield(text[:at], text[at:]) {
				return
			}
		}
	}
}

// Holds reports whether a folded tag, or a text after Squeeze, meets an op that LooksForWords.
func Holds(tag string, op Op, text string) bool {
	switch {
	case op == OpEqual:
		return tag == text
	case op == OpPhone:
		for phone := range Phones(tag) {
			if phone.Number == text || phone.LastFour() == text {
				return true
			}
		}
		return false
	case Find(tag, text, op == OpPrefix, 0) >= 0:
		return true
	case op != OpContains || len(text) > MaxJoined || !strings.Contains(tag, text[:1]) || !IsLatinWord(text):
		return false
	}
	for first, second := range Neighbours(tag) {
		if rest, found := strings.CutPrefix(text, tag[first.Start:first.End]); found && (rest == tag[second.Start:second.End] || rest == tag[second.Start:second.Stem]) {
			return true
		}
	}
	return false
}

// otherSpellings returns the conditions that find a whole folded term as it is also written: a phone
// number in any grouping, and two Latin words as one.
func otherSpellings(term string) []Node {
	for phone := range Phones(term) {
		if !searchable(term[:phone.Start]) && !searchable(term[phone.End:]) {
			return []Node{{Op: OpPhone, Text: phone.Number}}
		}
	}
	for first, second := range Neighbours(term) {
		if first.Start == 0 && second.End == len(term) {
			return []Node{contains(term[:first.End] + term[second.Start:])}
		}
	}
	return nil
}
