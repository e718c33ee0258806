package opensearch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/query"
	"bole/common/search"
	"bole/index/internal/pinyin"
)

// This file makes regular expressions, in Lucene's syntax, of the keywords from termOf. Each finds at least the terms
// near a text, and Bole then tests those. It heeds only the start of a long text, since OpenSearch limits an automaton's size.

// inValueAny is any character of a value that is not clipped.
const inValueAny = "[^\x00]"

// literal escapes every mark. An escaped letter would stand for a class.
func literal(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func firstCharacters(text string, most int) []rune {
	characters := []rune(headOf(text, utf8.UTFMax*most))
	return characters[:min(most, len(characters))]
}

func either(ways ...string) string { return "(" + strings.Join(ways, "|") + ")" }

func both(one, other string) string { return "((" + one + ")&(" + other + "))" }

func containing(part string) string { return inValueAny + "*" + part + ".*" }

// nearPattern returns that of a request, or nothing if every term is near.
func nearPattern(mode search.SuggestMode, text string) string {
	const mostLiteral = 16
	letters, pattern := pinyin.Letters(text), containing(literal(string(firstCharacters(text, mostLiteral))))
	switch mode {
	case search.Complete:
		if text == "" {
			return ""
		} else if pinyin.CanSpell(text) {
			pattern = spelled(letters, ".*;")
		}
	case search.Pinyin, search.Initials:
		pattern = spelled(letters, ";")
	case search.OneEdit:
		pattern = withinEdits(text, 1)
	case search.TwoEdits:
		pattern = withinEdits(text, 2)
	case search.OneEditPart:
		pattern = containing(oneSlip(text))
	case search.HomophonePart:
		pattern = containing(oneChanged(text))
	case search.PinyinPart:
		pattern = partlySpelled(strings.ReplaceAll(text, "'", ""), mostLiteral)
	}
	return either(pattern, ".*"+partEnd+literal(anySounds))
}

// Only exactLetters are followed through the readings, since the automaton doubles with each. Up to orderedLetters must stand in order.
const exactLetters, orderedLetters = 3, 12

// spelled needs the sounds to have some letters after a start. Each letter but the first may begin a reading
// of the next character, so this covers whole readings and initials alike.
func spelled(letters, start string) string {
	const otherReadings = "([^ ;]*,)?"
	var ordered strings.Builder
	for _, letter := range firstCharacters(letters, orderedLetters) {
		fmt.Fprintf(&ordered, "[^%c]*%[1]c", letter)
	}
	exact := strings.Split(string(firstCharacters(letters, exactLetters)), "")
	pattern := start + otherReadings + strings.Join(exact, "([^ ;]*[ ;]"+otherReadings+")?") + ".*"
	if len(letters) > exactLetters {
		pattern = both(pattern, ordered.String()+".*")
	}
	return inValueAny + "*" + partEnd + pattern
}

// partlySpelled needs the text's longest run of Chinese or, if it has none, its letters.
func partlySpelled(text string, most int) string {
	longest := ""
	for run := range query.Runs(text) {
		if run.Chinese && run.End-run.Start > len(longest) {
			longest = text[run.Start:run.End]
		}
	}
	if letters := pinyin.Letters(text); longest == "" && letters != "" {
		return spelled(letters, ".*[ ;]")
	}
	return containing("(" + string(firstCharacters(longest, most)) + ")")
}

// withinEdits needs about the text's length and one of its pieces. They are a character apart, so each slip spoils at most one.
func withinEdits(text string, edits int) string {
	const mostCounted, mostInPiece = 64, 6
	characters := []rune(text)
	length := fmt.Sprintf("{%d,%d}", max(len(characters)-edits, 0), len(characters)+edits)
	if len(characters) > mostCounted {
		length = fmt.Sprintf("{%d,}", mostCounted-edits)
	}
	pattern := "[^\x00一-鿿]" + length + partEnd + ".*"
	size := min((len(characters)-edits)/(edits+1), mostInPiece)
	if size < 1 {
		return pattern
	}
	var pieces []string
	for i := range edits + 1 {
		pieces = append(pieces, literal(string(characters[i*(size+1):][:size])))
	}
	return both(pattern, containing(either(pieces...)))
}

// oneSlip matches the start of a text with a character dropped, changed, added, or swapped with the next.
func oneSlip(text string) string {
	const most = 7
	characters := firstCharacters(text, most)
	ways := []string{literal(string(characters))}
	for i := range characters {
		before, swapped := literal(string(characters[:i])), slices.Clone(characters)
		ways = append(ways, before+".?"+literal(string(characters[i+1:])), before+"."+literal(string(characters[i:])))
		if i > 0 {
			swapped[i-1], swapped[i] = swapped[i], swapped[i-1]
			ways = append(ways, literal(string(swapped)))
		}
	}
	return either(ways...)
}

// oneChanged matches the start of a text with any one character in place of its own.
func oneChanged(text string) string {
	const most = 6
	characters := firstCharacters(text, most)
	var ways []string
	for i := range characters {
		ways = append(ways, literal(string(characters[:i]))+"."+literal(string(characters[i+1:])))
	}
	return either(ways...)
}
