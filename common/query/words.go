package query

import (
	"cmp"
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

// surroundings is what stands around a term in its query.
type surroundings struct {
	// before and after are the Latin words that the neighbouring terms end and start with.
	before, after string
	// phone is the number of which the term is a part.
	phone string
	// prefix says that a Latin word at the term's end may go on.
	prefix bool
}

// words returns one condition for each word of a folded term.
func (p *Parser) words(term string, around surroundings) []Node {
	runs, phones := slices.Collect(Runs(term)), slices.Collect(Phones(term))
	var words []Node
	for i, run := range runs {
		text := term[run.Start:run.End]
		switch {
		case run.Chinese:
			words = append(words, p.chineseWords(text)...)
			continue
		case around.prefix && run.End == len(term):
			words = append(words, Node{Op: OpPrefix, Text: text})
			continue
		}
		ways := []Node{contains(text)}
		join := func(first, second string) {
			if Joinable(first, second) {
				ways = append(ways, Node{Op: OpWord, Text: first + second})
			}
		}
		if run.Start == 0 {
			join(around.before, text)
		} else if i > 0 && areNeighbours(term, runs[i-1], run) {
			join(term[runs[i-1].Start:runs[i-1].End], text)
		}
		if run.End == len(term) {
			join(text, around.after)
		} else if i+1 < len(runs) && areNeighbours(term, run, runs[i+1]) {
			join(text, term[runs[i+1].Start:runs[i+1].End])
		}
		number := around.phone
		for _, phone := range phones {
			if phone.Start <= run.Start && run.End <= phone.End {
				number = cmp.Or(number, phone.Number)
			}
		}
		if number == "" && text == term && len(text) == lastDigits && skipDigits(text, 0) == lastDigits {
			number = text
		}
		if number != "" {
			ways = append(ways, Node{Op: OpPhone, Text: number})
		}
		words = append(words, Or(ways...))
	}
	if words == nil {
		return []Node{contains(term)}
	}
	return words
}

// firstText returns the word that a condition from words stands for.
func firstText(word Node) string {
	for len(word.Args) > 0 {
		word = word.Args[0]
	}
	return word.Text
}

// WordAround returns the word of a folded tag that completes some Chinese text, or nothing.
func (p *Parser) WordAround(tag, text string) string {
	at := strings.Index(tag, text)
	if at < 0 || skipChinese(text, 0) < len(text) {
		return ""
	}
	word := ""
	for _, piece := range p.cutter.Cut(tag[at:skipChinese(tag, at)]) {
		word += piece
		if len(word) > len(text) {
			return word
		}
	}
	return ""
}

// Spaced returns a folded term with spaces between its words, which may then each stand in an enum.
func (p *Parser) Spaced(term string) string {
	var spaced strings.Builder
	copied, before := 0, ""
	for run := range Runs(term) {
		pieces, at := []string{term[run.Start:run.End]}, run.Start
		if run.Chinese {
			pieces = p.cutter.Cut(pieces[0])
		}
		for _, piece := range pieces {
			// A lone character, a unit and a word such as 以上 belong to what stands before them.
			belongs := run.Chinese && (isSingle(piece) || skipDigits(before, 0) == len(before) || boundWords.MatchString(piece))
			if at == copied && before != "" && !belongs && (!isSingle(before) || copied > len(before)) {
				spaced.WriteByte(' ')
			}
			spaced.WriteString(term[copied : at+len(piece)])
			at += len(piece)
			copied, before = at, piece
		}
	}
	return spaced.String() + term[copied:]
}

// minSplit is the length, in characters, of the shortest run that holds two
// words of two characters. A shorter one is a single word however it is cut.
const minSplit = 4

func (p *Parser) chineseWords(run string) []Node {
	if utf8.RuneCountInString(run) < minSplit {
		return []Node{contains(run)}
	}
	return p.cuts.get(run, p.cutWords)
}

func (p *Parser) cutWords(run string) []Node {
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
