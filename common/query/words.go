package query

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Cutter cuts a run of folded Chinese characters.
type Cutter interface {
	// Cut returns the run's words, which make up the whole run.
	Cut(run string) []string
	// Words returns the dictionary words that stand anywhere in the run.
	Words(run string) []string
}

func contains(text string) Node { return Node{Op: OpContains, Text: text} }

// words returns one condition for each word of a folded term. If the term is a
// prefix, a Latin word at its end may go on.
func (p *Parser) words(term string, prefix bool) []Node {
	var words []Node
	for run := range Runs(term) {
		text := term[run.Start:run.End]
		switch {
		case run.Chinese:
			words = append(words, p.chineseWords(text)...)
		case prefix && run.End == len(term):
			words = append(words, Node{Op: OpPrefix, Text: text})
		default:
			words = append(words, contains(text))
		}
	}
	if words == nil {
		return []Node{contains(term)}
	}
	return words
}

// minSplit is the length, in characters, of the shortest run that holds two
// words of two characters. A shorter one is a single word however it is cut.
const minSplit = 4

func (p *Parser) chineseWords(run string) []Node {
	if utf8.RuneCountInString(run) < minSplit {
		return []Node{contains(run)}
	}
	pieces := joinSingles(p.cutter.Cut(run))
	words := make([]Node, 0, len(pieces))
	for i, piece := range pieces {
		if !isSingle(piece) {
			words = append(words, p.wholeOrParts(piece))
			continue
		}
		// Which neighbour a lone character belongs to depends on the meaning
		// (资深|大|数据, 算法|岗|招聘), so either will do.
		var joined []Node
		if i > 0 {
			joined = append(joined, contains(pieces[i-1]+piece))
		}
		if i+1 < len(pieces) {
			joined = append(joined, contains(piece+pieces[i+1]))
		}
		words = append(words, Or(joined...))
	}
	return words
}

func isSingle(piece string) bool { return utf8.RuneCountInString(piece) == 1 }

// joinSingles joins adjacent single characters into one word.
func joinSingles(pieces []string) []string {
	var joined []string
	for i, piece := range pieces {
		if i > 0 && isSingle(piece) && isSingle(pieces[i-1]) {
			joined[len(joined)-1] += piece
		} else {
			joined = append(joined, piece)
		}
	}
	return joined
}

// wholeOrParts matches a word where it stands whole, or where all the smaller
// dictionary words of one way to split it do.
func (p *Parser) wholeOrParts(word string) Node {
	if utf8.RuneCountInString(word) < minSplit {
		return contains(word)
	}
	parts := slices.DeleteFunc(p.cutter.Words(word), func(part string) bool { return isSingle(part) || part == word })
	slices.Sort(parts)
	parts = slices.Compact(parts)
	// A part that splits further matches nothing that its own parts do not.
	smallest := slices.DeleteFunc(slices.Clone(parts), func(part string) bool {
		return slices.ContainsFunc(splits(part, parts), func(split []Node) bool { return len(split) > 1 })
	})
	ways := []Node{contains(word)}
	for _, split := range splits(word, smallest) {
		ways = append(ways, And(split...))
	}
	return Or(ways...)
}

// splits returns every way to write text as a sequence of parts.
func splits(text string, parts []string) [][]Node {
	if text == "" {
		return [][]Node{nil}
	}
	var ways [][]Node
	for _, part := range parts {
		if rest, ok := strings.CutPrefix(text, part); ok {
			for _, way := range splits(rest, parts) {
				ways = append(ways, append([]Node{contains(part)}, way...))
			}
		}
	}
	return ways
}
