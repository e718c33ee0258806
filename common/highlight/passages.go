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
func passages(text string, marks []mark) (fragments []Fragment) {
	if len(text) <= passageBytes {
		return []Fragment{cut(text, marks, fold.Span{End: len(text)})}
	}
	var chosen []fold.Span
	for unshown := slices.Clone(marks); len(unshown) > 0 && len(chosen) < maxPassages; {
		core, room := densest(unshown), fold.Span{End: len(text)}
		for _, other := range chosen {
			if other.End <= core.Start {
				room.Start = max(room.Start, other.End)
			} else if other.Start >= core.End {
				room.End = min(room.End, other.Start)
			}
		}
		passage, shown := widen(text, core, room), map[string]bool{}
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
func densest(marks []mark) (best fold.Span) {
	most, seen := 0, map[string]bool{}
	for i, first := range marks {
		run, length := first.Span, 0
		clear(seen)
		for j, m := range marks[i:] {
			if j > 0 && m.End-first.Start > passageBytes {
				break
			}
			if !seen[m.word] {
				seen[m.word], length, run.End = true, length+len(m.word), max(run.End, m.End)
			}
		}
		if length > most || length == most && run.End-run.Start < best.End-best.Start {
			best, most = run, length
		}
	}
	return best
}

// widen adds what surrounds core, inside room. It starts at a sentence where it can.
func widen(text string, core, room fold.Span) fold.Span {
	spare := max(passageBytes-(core.End-core.Start), 0)
	start := max(room.Start, min(core.Start-spare/3, room.End-passageBytes, core.Start))
	start = slide(text, start, core.Start, 1)
	if at := strings.IndexAny(text[start:core.Start], "。！？；!?;\n"); at >= 0 && start > room.Start {
		_, size := utf8.DecodeRuneInString(text[start+at:])
		start += at + size
	}
	end := slide(text, max(core.End, min(room.End, start+passageBytes)), core.End, -1)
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
