// Package pinyin tells whether Latin letters spell a folded term in pinyin.
//
// A term is spelled one character at a time: a Chinese one by any of its readings,
// a Latin letter or digit by itself, and punctuation by nothing.
package pinyin

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	gopinyin "github.com/mozillazg/go-pinyin"
	"golang.org/x/text/unicode/norm"
)

// Sound stands for all characters that are typed alike. Sounds are stored in segments, so
// a change to their numbers is a change of format.
type Sound = uint16

const (
	// Silent is the sound of punctuation and spaces.
	Silent Sound = iota
	// Foreign is that of a letter of another script, which nothing spells.
	Foreign
)

// spellings are the ways to type one character.
type spellings struct{ whole, initials []string }

// Table has the sound of every character. It is immutable.
type Table struct {
	sounds []Sound
	ways   []spellings
	// usual has, for each character, the index in toned of the reading that it sorts by, or 0.
	usual []uint16
	toned []string
}

var table = sync.OnceValue(func() *Table {
	readings := maps.Clone(gopinyin.PinyinDict)
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		readings[int(r)] = string(r)
	}
	codes := slices.Sorted(maps.Keys(readings))
	t := &Table{sounds: make([]Sound, codes[len(codes)-1]+1), ways: make([]spellings, Foreign+1)}
	t.addUsualReadings()
	byReadings, byWays := map[string]Sound{}, map[string]Sound{}
	for _, code := range codes {
		list := readings[code]
		if byReadings[list] == Silent {
			ways := parse(list)
			key := strings.Join(ways.whole, ",")
			if byWays[key] == Silent {
				byWays[key], t.ways = Sound(len(t.ways)), append(t.ways, ways)
			}
			byReadings[list] = byWays[key]
		}
		t.sounds[code] = byReadings[list]
	}
	return t
})

// Load returns the table, which the first call makes.
func Load() *Table { return table() }

// Sound returns that of a folded character.
func (t *Table) Sound(r rune) Sound {
	switch {
	case int(r) < len(t.sounds) && t.sounds[r] != Silent:
		return t.sounds[r]
	case silent(r):
		return Silent
	}
	return Foreign
}

// Syllables returns the ways to type a folded character whole. The caller must not change them.
func (t *Table) Syllables(r rune) []string { return t.ways[t.Sound(r)].whole }

// SoundAlike reports whether two characters have a reading in common, tones aside.
func (t *Table) SoundAlike(a, b rune) bool {
	return slices.ContainsFunc(t.Syllables(a), func(way string) bool { return slices.Contains(t.Syllables(b), way) })
}

// parse reads a list such as "lǜ,lù".
func parse(readings string) spellings {
	var s spellings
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
	slices.Sort(s.whole)
	slices.Sort(s.initials)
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

// CanSpell reports whether a folded text could be pinyin: c++ is none, but xi'an is.
func CanSpell(text string) bool {
	letters := Letters(text)
	return letters != "" && !strings.ContainsFunc(letters, func(r rune) bool { return r > unicode.MaxASCII }) &&
		len(letters) == len(text)-strings.Count(text, "'")-strings.Count(text, " ")
}

// Speller is an automaton over sounds. Readings overlap (xi, xian), so its state is every
// offset into Letters that is still possible. It starts at offset 0.
type Speller struct {
	Table   *Table
	Letters string
	// Initials spells each character by the start of a reading.
	Initials bool
}

// Step appends to next the offsets that follow a sound. It also reports whether the
// letters can end at or within that sound.
func (s *Speller) Step(next, offsets []int, sound Sound) (_ []int, ended bool) {
	ways := s.Table.ways[sound].whole
	if s.Initials {
		ways = s.Table.ways[sound].initials
	}
	for _, offset := range offsets {
		rest := s.Letters[offset:]
		for _, way := range ways {
			if rest == "" || rest[0] != way[0] {
				continue
			}
			ended = ended || strings.HasPrefix(way, rest)
			if strings.HasPrefix(rest, way) && !slices.Contains(next, offset+len(way)) {
				next = append(next, offset+len(way))
			}
		}
	}
	return next, ended
}

// Spells reports whether the letters, of which there must be some, spell all of a term or, as a prefix, its start.
func (s *Speller) Spells(term string, prefix bool) bool {
	var first, second [8]int
	offsets, spare := append(first[:0], 0), second[:0]
	for _, r := range term {
		sound := s.Table.Sound(r)
		if sound == Silent {
			continue
		}
		next, ended := s.Step(spare, offsets, sound)
		if prefix && ended || len(next) == 0 {
			return prefix && ended
		}
		offsets, spare = next, offsets[:0]
	}
	return slices.Contains(offsets, len(s.Letters))
}
