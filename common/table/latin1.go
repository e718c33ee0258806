package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A program that sends UTF-8 over a latin1 connection has each byte stored as a character
// of its own. Such text is double-encoded: 北京 becomes åŒ—äº¬.

// latin1Rune decodes MySQL's latin1, which is Windows-1252 with its five gaps as control characters.
func latin1Rune(b byte) rune {
	if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return rune(b)
}

func latin1Byte(r rune) (byte, bool) {
	if b, ok := charmap.Windows1252.EncodeRune(r); ok && r != utf8.RuneError {
		return b, true
	}
	return byte(r), latin1Rune(byte(r)) == r
}

func outsideLatin1(r rune) bool {
	_, ok := latin1Byte(r)
	return !ok
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func doubleEncode(text string) string {
	var encoded strings.Builder
	for _, b := range []byte(text) {
		encoded.WriteRune(latin1Rune(b))
	}
	return encoded.String()
}

// undoDoubleEncoding returns text as it is unless it is double-encoded.
func undoDoubleEncoding(text string) string {
	if isASCII(text) {
		return text
	}
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		b, ok := latin1Byte(r)
		if !ok {
			return text
		}
		raw = append(raw, b)
	}
	encoded := false
	for at := 0; at < len(raw); {
		r, size := utf8.DecodeRune(raw[at:])
		if r == utf8.RuneError && size == 1 {
			// A server that is not strict cuts a long value by bytes, even within a character.
			if encoded && !utf8.FullRune(raw[at:]) {
				return string(raw[:at])
			}
			return text
		}
		encoded = encoded || size > 2 || size == 2 && !endsLatin1Word(raw, at)
		at += size
	}
	if !encoded {
		return text
	}
	return string(raw)
}

// endsLatin1Word recognizes true latin1 that is valid UTF-8 by chance: a word's last
// letter and then a mark, as in NESTLÉ® or Fuß”. It excludes the letters up to Å,
// since they begin the UTF-8 of most European letters.
func endsLatin1Word(raw []byte, at int) bool {
	letter, mark := latin1Rune(raw[at]), latin1Rune(raw[at+1])
	if at == 0 || letter <= 'Å' || !strings.ContainsRune("’‘”“»«›®™©…–—°²³·\u00a0", mark) {
		return false
	}
	before := latin1Rune(raw[at-1])
	return before < utf8.RuneSelf && (unicode.IsUpper(before) || letter == 'ß' && unicode.IsLetter(before))
}

// doubleEncoding says which text is double-encoded when it is written to a column.
type doubleEncoding int

const (
	doubleEncodeNone doubleEncoding = iota
	doubleEncodeAll
	// doubleEncodeForeign suits a column that has text of both kinds. It double-encodes only what latin1 cannot hold.
	doubleEncodeForeign
)

// doubleEncodingOf infers a column's convention from stored texts, none of which is ASCII.
func doubleEncodingOf(stored []cell) doubleEncoding {
	encoded := 0
	for _, c := range stored {
		if undoDoubleEncoding(c.text) != c.text {
			encoded++
		}
	}
	switch encoded {
	case 0:
		return doubleEncodeNone
	case len(stored):
		return doubleEncodeAll
	}
	return doubleEncodeForeign
}

// decodeText returns a text of the column as its writer meant it.
func (c *column) decodeText(text string) string {
	if !c.mayDoubleEncode {
		return text
	}
	return undoDoubleEncoding(text)
}

// encodeText returns the text to store so that the column reads back as value.
func (c *column) encodeText(value string) string {
	wanted := c.doubleEncoding == doubleEncodeAll || c.doubleEncoding == doubleEncodeForeign && c.charset == "latin1" && strings.ContainsFunc(value, outsideLatin1)
	if !wanted && c.decodeText(value) == value {
		return value
	}
	return doubleEncode(value)
}
