package opensearch

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/query"
)

// Bole cuts, and OpenSearch only splits at spaces. A Chinese character is posted with the next, a Latin word and any
// other character alone. So a phrase of tokens finds a folded text just where query.Holds does. A mark is one character,
// which leaves these free to start tokens of their own.
const (
	// runStart comes before the first character of a run of Chinese that follows something else, as in 3年.
	runStart = "^"
	// versionStart comes before a word's version number, which has its own position: html finds html5.
	versionStart = "~"
	// joinedStart comes before two neighbouring words written as one, and phoneStart before a phone number.
	joinedStart, phoneStart = "=", "+"
	// spaceStart comes before the code of a character that OpenSearch could take for a space.
	spaceStart = "%"
)

// maxWord is the most bytes of a word that are kept as they are. OpenSearch splits a token of 255 characters.
const maxWord = 160

// appendToken appends a token and a space.
func appendToken(out []byte, start, text string) []byte {
	if len(text) > maxWord {
		text = fmt.Sprintf("%s:%x", headOf(text, maxWord), sha256.Sum256([]byte(text)))
	}
	return append(append(append(out, start...), text...), ' ')
}

// headOf returns at most so many bytes of whole characters.
func headOf(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes]
}

// appendTokens appends those of a folded text, each with a space after it.
func appendTokens(out []byte, text string) []byte {
	at := 0
	for run := range query.Runs(text) {
		out, at = appendMarks(out, text[at:run.Start]), run.End
		if run.Chinese {
			out = appendChinese(out, text[run.Start:run.End], run.Start > 0)
			continue
		}
		out = appendToken(out, "", text[run.Start:run.Stem])
		if run.Stem < run.End {
			out = appendToken(out, versionStart, text[run.Stem:run.End])
		}
	}
	return appendMarks(out, text[at:])
}

func appendMarks(out []byte, marks string) []byte {
	for _, r := range marks {
		if unicode.IsSpace(r) || r < ' ' {
			out = strconv.AppendInt(append(out, spaceStart...), int64(r), 16)
		} else {
			out = utf8.AppendRune(out, r)
		}
		out = append(out, ' ')
	}
	return out
}

func appendChinese(out []byte, run string, follows bool) []byte {
	for at, r := range run {
		end := at + utf8.RuneLen(r)
		if at == 0 && follows {
			out = appendToken(out, runStart, run[:end])
		}
		_, next := utf8.DecodeRuneInString(run[end:])
		out = appendToken(out, "", run[at:end+next])
	}
	return out
}

// appendSpellings appends the tokens that find a folded text's words and phone numbers as they are also written.
func appendSpellings(out []byte, text string) []byte {
	for first, second := range query.Neighbours(text) {
		for i, end := range []int{second.End, second.Stem} {
			if joined := text[first.Start:first.End] + text[second.Start:end]; len(joined) <= query.MaxJoined && (i == 0 || end < second.End) {
				out = appendToken(out, joinedStart, joined)
			}
		}
	}
	for phone := range query.Phones(text) {
		out = appendToken(appendToken(out, phoneStart, phone.Number), phoneStart, phone.LastFour())
	}
	return out
}

// phrase is tokens that must stand side by side.
type phrase struct {
	tokens []string
	// open says that the last is only the start of a token.
	open bool
}

// phrasesOf returns the ways in which a text meets an op that looks for words, other than OpEqual.
func phrasesOf(op query.Op, text string) ([]phrase, error) {
	var last query.Run
	for last = range query.Runs(text) { //nolint:revive // Only the last run is wanted.
	}
	tokens, endsInRun := strings.Fields(string(appendTokens(nil, text))), last.End == len(text)
	switch {
	case len(tokens) == 0:
		return nil, nil
	case op == query.OpPhone:
		return []phrase{{tokens: []string{phoneStart + text}}}, nil
	case endsInRun && last.Chinese:
		// The last character may stand before another. The token before has it too, if there is one.
		return []phrase{{tokens[:max(len(tokens)-1, 1)], len(tokens) == 1}}, nil
	case op == query.OpContains && len(text) <= query.MaxJoined && query.IsLatinWord(text):
		return []phrase{{tokens: tokens}, {tokens: []string{joinedStart + text}}}, nil
	case op != query.OpPrefix:
		return []phrase{{tokens: tokens}}, nil
	case !endsInRun && strings.HasSuffix(text, "+"):
		// The word c++ starts with c+, though their tokens differ.
		return []phrase{{tokens: tokens}, {tokens: strings.Fields(string(appendTokens(nil, text+"+")))}}, nil
	case !endsInRun:
		return []phrase{{tokens: tokens}}, nil
	case last.End-last.Start > maxWord:
		return nil, unanswerable("a prefix of more than %d bytes is not indexed; shorten it", maxWord)
	case last.Stem < last.End:
		// html5 starts both html55 and html5x, which has no version number.
		return []phrase{{tokens, true}, {append(tokens[:len(tokens)-2:len(tokens)-2], text[last.Start:]), true}}, nil
	}
	return []phrase{{tokens, true}}, nil
}
