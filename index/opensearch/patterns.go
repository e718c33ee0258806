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
// near a text, and Bole then tests those. It heeds only the start of a long text, since each shard compiles it for each field.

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

// containing needs a part in the value, unless that is clipped.
func containing(part string) string { return inValueAny + "*" + either(part, "\x00[0-9a-f]") + ".*" }

// sounding needs all of the sounds to fit a pattern, unless they were left out.
func sounding(pattern string) string {
	return inValueAny + "*\x00" + either("\x00"+either(pattern, literal(anySounds)), "[0-9a-f].*")
}

// nearPatterns returns some that each near term fits, or none if all are near. The first is the quickest to compile.
func nearPatterns(mode search.SuggestMode, text string) []string {
	switch letters := pinyin.Letters(text); {
	case mode == search.Complete && text == "":
		return nil
	case mode == search.Complete && pinyin.CanSpell(text):
		return spelled(letters, soundsAny+"*;")
	case mode == search.Pinyin, mode == search.Initials:
		return spelled(letters, ";")
	case mode == search.OneEdit:
		return []string{withPiece(text, 1), ofLength(text, 1)}
	case mode == search.TwoEdits:
		return []string{withPiece(text, 2), ofLength(text, 2)}
	case mode == search.OneEditPart:
		return []string{withPiece(text, 1), containing(oneSlip(text))}
	case mode == search.HomophonePart:
		return []string{withPiece(text, 1), containing(oneChanged(text))}
	case mode == search.PinyinPart:
		// Its Chinese stands as it is typed.
		longest := ""
		for run := range query.Runs(text) {
			if run.Chinese && run.End-run.Start > len(longest) {
				longest = text[run.Start:run.End]
			}
		}
		if longest == "" {
			return spelled(letters, soundsAny+"*[ ;]")
		}
		text = longest
	}
	const mostLiteral = 8
	return []string{containing(literal(string(firstCharacters(text, mostLiteral))))}
}

const (
	// Sounds are ASCII. A class that says so makes an automaton a tenth the size, since it runs on bytes.
	soundsAny, readingsAny = "[ -{]", "[,-9a-z]"
	// Only exactLetters are followed through the readings, since the automaton grows fourfold with each. Up to orderedLetters must stand in order.
	exactLetters, orderedLetters = 3, 24
)

// spelled needs the sounds to have some letters after a start. Each letter but the first may begin a reading
// of the next character, so this covers whole readings and initials alike.
func spelled(letters, start string) []string {
	if !pinyin.CanSpell(letters) {
		return nil
	}
	const otherReadings = "(" + readingsAny + "*,)?"
	exact := strings.Split(letters[:min(len(letters), exactLetters)], "")
	near := sounding(start + otherReadings + strings.Join(exact, "("+readingsAny+"*[ ;]"+otherReadings+")?") + soundsAny + "*")
	if len(letters) < exactLetters {
		return []string{near}
	}
	var ordered strings.Builder
	for _, letter := range firstCharacters(letters, orderedLetters) {
		fmt.Fprintf(&ordered, "[ -%c%c-{]*%c", letter-1, letter+1, letter)
	}
	return []string{sounding(ordered.String() + soundsAny + "*"), near}
}

// ofLength needs a value without Chinese, and about as long as a text.
func ofLength(text string, edits int) string {
	const mostCounted = 32
	count := utf8.RuneCountInString(text)
	length := fmt.Sprintf("{%d,%d}", max(count-edits, 0), count+edits)
	if count > mostCounted {
		length = fmt.Sprintf("{%d,}", mostCounted-edits)
	}
	return "[^\x00一-鿿]" + length + "\x00.*"
}

// withPiece needs one of a text's pieces. They are a character apart, so each slip spoils at most one.
func withPiece(text string, edits int) string {
	const mostInPiece = 5
	characters := []rune(text)
	size := min((len(characters)-edits)/(edits+1), mostInPiece)
	if size < 1 {
		return ".*"
	}
	var pieces []string
	for i := range edits + 1 {
		pieces = append(pieces, literal(string(characters[i*(size+1):][:size])))
	}
	return containing(strings.Join(pieces, "|"))
}

// oneSlip matches the start of a text with a character dropped, changed, added, or swapped with the next.
func oneSlip(text string) string {
	const most = 6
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
	const most = 4
	characters := firstCharacters(text, most)
	var ways []string
	for i := range characters {
		ways = append(ways, literal(string(characters[:i]))+"."+literal(string(characters[i+1:])))
	}
	return either(ways...)
}
