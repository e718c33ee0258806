package termdict

import "unicode/utf8"

// alphabet is a Bloom filter of the characters in a dictionary's terms. Every word of a query is
// tried on every enum, and nearly all are ruled out by it.
type alphabet [64]uint64

func bitOf(r rune) (word int, bit uint64) {
	if r >= utf8.RuneSelf {
		r = utf8.RuneSelf + r%(64*rune(len(alphabet{}))-utf8.RuneSelf)
	}
	return int(r / 64), 1 << (r % 64)
}

func alphabetOf(terms []string) (a alphabet) {
	for _, term := range terms {
		for _, r := range term {
			word, bit := bitOf(r)
			a[word] |= bit
		}
	}
	return a
}

// covers is false only if no term has all characters of a text.
func (a *alphabet) covers(text string) bool {
	for _, r := range text {
		if word, bit := bitOf(r); a[word]&bit == 0 {
			return false
		}
	}
	return true
}
