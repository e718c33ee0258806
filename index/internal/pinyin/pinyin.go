// Package pinyin tells whether Latin letters spell a folded tag in pinyin.
//
// A tag is spelled one character at a time: a Chinese one by any of its readings,
// a Latin letter or digit by itself, and punctuation by nothing.
package pinyin

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	gopinyin "github.com/mozillazg/go-pinyin"
	"golang.org/x/text/unicode/norm"
)

// spellings are the ways to type one character.
type spellings struct{ whole, initials []string }

// table is made on first use and never written again.
var table = sync.OnceValue(func() map[rune]*spellings {
	byRune, byReadings := make(map[rune]*spellings, len(gopinyin.PinyinDict)), map[string]*spellings{}
	for code, readings := range gopinyin.PinyinDict {
		if byReadings[readings] == nil {
			byReadings[readings] = parse(readings)
		}
		byRune[rune(code)] = byReadings[readings]
	}
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		byRune[r] = &spellings{[]string{string(r)}, []string{string(r)}}
	}
	return byRune
})

// parse reads a list such as "lǜ,lù".
func parse(readings string) *spellings {
	s := new(spellings)
	add := func(list *[]string, text string) {
		if !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
	for reading := range strings.SplitSeq(norm.NFD.String(readings), ",") {
		// Keyboards have v for ü, and people type lüe and nüe with a plain u too.
		reading = Letters(strings.ReplaceAll(reading, "u\u0308", "v"))
		add(&s.whole, reading)
		add(&s.whole, strings.Replace(reading, "ve", "ue", 1))
		add(&s.initials, reading[:1])
		if len(reading) > 1 && reading[1] == 'h' {
			add(&s.initials, reading[:2])
		}
	}
	return s
}

func silent(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// Letters returns folded text without its punctuation and spaces, such as the apostrophe of xi'an.
func Letters(text string) string {
	return strings.Map(func(r rune) rune {
		if silent(r) {
			return -1
		}
		return r
	}, text)
}

// next returns the ways to type the first character of tag that is not silent,
// and what follows it. At the end of the tag, or at a letter of another script, there are none.
func next(tag string, initials bool) (ways []string, rest string) {
	for i, r := range tag {
		if s := table()[r]; s != nil && initials {
			return s.initials, tag[i+utf8.RuneLen(r):]
		} else if s != nil {
			return s.whole, tag[i+utf8.RuneLen(r):]
		} else if !silent(r) {
			break
		}
	}
	return nil, tag
}

// Spells reports whether letters spell all of the tag or, as a prefix, its start.
func Spells(tag, letters string, initials, prefix bool) bool {
	// Readings overlap (xi, xian), so every offset into letters that is still possible is tracked, as in an NFA.
	var first, second [8]int
	offsets, following := append(first[:0], 0), second[:0]
	for {
		ways, rest := next(tag, initials)
		if ways == nil {
			return slices.Contains(offsets, len(letters)) && Letters(rest) == ""
		}
		for _, offset := range offsets {
			for _, way := range ways {
				if prefix && strings.HasPrefix(way, letters[offset:]) {
					return true
				}
				if strings.HasPrefix(letters[offset:], way) && !slices.Contains(following, offset+len(way)) {
					following = append(following, offset+len(way))
				}
			}
		}
		if len(following) == 0 {
			return false
		}
		tag, offsets, following = rest, following, offsets[:0]
	}
}

// MaxPrefixLength is the length of the longest prefix that Prefixes gives.
const MaxPrefixLength = 3

// Prefixes calls use with the first one, two and three letters of every spelling
// of the tag, whole or by initials. It may repeat some.
func Prefixes(tag string, use func(prefix string)) {
	var extend func(start, tag string, initials bool)
	extend = func(start, tag string, initials bool) {
		ways, rest := next(tag, initials)
		for _, way := range ways {
			longer := start + way
			for length := len(start) + 1; length <= min(len(longer), MaxPrefixLength); length++ {
				use(longer[:length])
			}
			if len(longer) < MaxPrefixLength {
				extend(longer, rest, initials)
			}
		}
	}
	extend("", tag, false)
	extend("", tag, true)
}
