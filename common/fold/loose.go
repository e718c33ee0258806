package fold

import (
	_ "embed"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// radicals has, on each line, a character of the block CJK Radicals Supplement and its
// Equivalent_Unified_Ideograph. PDF files often have these, and NFKC leaves them.
//
//go:embed radicals.txt
var radicals string

// loosen drops the accents of Latin letters and the ignorable characters, and turns radicals into characters.
func loosen(text string) string {
	if !strings.ContainsFunc(text, mayLoosen) {
		return text
	}
	latin := false
	bare := strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			latin = unicode.Is(unicode.Latin, r)
		} else if latin {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	return strings.Map(looseCharacter, norm.NFC.String(bare))
}

func mayLoosen(r rune) bool { return !plain(r) && r != '—' && r != '…' && r != '·' }

func looseCharacter(r rune) rune {
	// These letters have a stroke, which no normal form takes apart.
	const stroked, bare = "øłđħŧı", "oldhti"
	if at := strings.IndexRune(stroked, r); at >= 0 {
		return rune(bare[at/2])
	}
	if 0x2e80 <= r && r <= 0x2eff {
		if _, rest, found := strings.Cut(radicals, string(r)); found {
			ideograph, _ := utf8.DecodeRuneInString(rest)
			return character(ideograph)
		}
	}
	if Ignorable(r) {
		return -1
	}
	return r
}

// Ignorable reports whether r has Unicode's property Default_Ignorable_Code_Point, as a zero-width space has.
func Ignorable(r rune) bool {
	return !plain(r) && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r) && (r < 0xfff9 || r > 0xfffb) && (r < 0x13430 || r > 0x1343f)
}
