package highlight

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
	"bole/common/query"
)

const (
	// passageBytes is about a hundred Chinese characters, or fifty English words.
	passageBytes = 300
	maxPassages  = 3
)

// passages returns the stretches of a text that show most of what matched, the best
// first. A further one is added only if it shows a word that the others do not.
func passages(text string, marks []mark, words []string) (fragments []Fragment) {
	if len(text) <= passageBytes {
		return []Fragment{cut(text, marks, fold.Span{End: len(text)})}
	}
	var chosen []fold.Span
	for unshown := slices.Clone(marks); len(unshown) > 0 && len(chosen) < maxPassages; {
		core, bounds := densest(unshown, words), fold.Span{End: len(text)}
		for _, other := range chosen {
			if other.End <= core.Start {
				bounds.Start = max(bounds.Start, other.End)
			} else if other.Start >= core.End {
				bounds.End = min(bounds.End, other.Start)
			}
		}
		passage, shown := widen(text, core, bounds), make([]bool, len(words))
		for _, m := range marks {
			shown[m.word] = shown[m.word] || m.Start < passage.End && m.End > passage.Start
		}
		unshown = slices.DeleteFunc(unshown, func(m mark) bool { return shown[m.word] })
		chosen, fragments = append(chosen, passage), append(fragments, cut(text, marks, passage))
	}
	return fragments
}

// densest returns the run of marks, within a passage's length, whose distinct words
// are longest. Of equals it takes the tightest, and then the first.
func densest(marks []mark, words []string) (best fold.Span) {
	// The window is marks[first:last+1]. counts has how often each word stands in it.
	counts, first, length := make([]int, len(words)), 0, 0
	var run []mark
	most := 0
	for last, m := range marks {
		if counts[m.word] == 0 {
			length += len(words[m.word])
		}
		counts[m.word]++
		for ; first < last && (m.End-marks[first].Start > passageBytes || counts[marks[first].word] > 1); first++ {
			word := marks[first].word
			counts[word]--
			if counts[word] == 0 {
				length -= len(words[word])
			}
		}
		if start := marks[first].Start; length > most || length == most && m.End-start < best.End-best.Start {
			best, most, run = fold.Span{Start: start, End: m.End}, length, marks[first:last+1]
		}
	}
	for _, m := range run {
		best.End = max(best.End, m.End)
	}
	return best
}

// widen adds what surrounds core, inside bounds. It starts at a sentence where it can.
func widen(text string, core, bounds fold.Span) fold.Span {
	spare := max(passageBytes-(core.End-core.Start), 0)
	start := max(bounds.Start, min(core.Start-spare/3, bounds.End-passageBytes, core.Start))
	start = slide(text, start, core.Start, 1)
	if at := strings.IndexAny(text[start:core.Start], "。！？；!?;\n"); at >= 0 && start > bounds.Start {
		_, size := utf8.DecodeRuneInString(text[start+at:])
		start += at + size
	}
	end := slide(text, max(core.End, min(bounds.End, start+passageBytes)), core.End, -1)
	start = core.Start - len(strings.TrimLeftFunc(text[start:core.Start], unicode.IsSpace))
	return fold.Span{Start: start, End: core.End + len(strings.TrimRightFunc(text[core.End:end], unicode.IsSpace))}
}

// slide moves at, as far as stop, until it cuts neither a character nor a Latin word.
func slide(text string, at, stop, step int) int {
	latin := func(r rune, _ int) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !query.IsChinese(r) }
	for at != stop && at < len(text) &&
		(!utf8.RuneStart(text[at]) || latin(utf8.DecodeRuneInString(text[at:])) && latin(utf8.DecodeLastRuneInString(text[:at]))) {
		at += step
	}
	return at
}
