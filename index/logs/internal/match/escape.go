package match

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escaped reads \u4e2d, or a pair of surrogates. It leaves ASCII alone, where a line end could hide.
func escaped(text []byte) (_ rune, size int) {
	const length = len(`\u4e2d`)
	unit := func(text []byte) rune {
		if len(text) < length || text[0] != '\\' || text[1] != 'u' {
			return 0
		}
		n, _ := strconv.ParseUint(asString(text[2:length]), 16, 16)
		return rune(n)
	}
	first := unit(text)
	if first < utf8.RuneSelf {
		return 0, 0
	} else if !utf16.IsSurrogate(first) {
		return first, length
	} else if r := utf16.DecodeRune(first, unit(text[length:])); r != unicode.ReplacementChar {
		return r, 2 * length
	}
	return 0, 0
}

// isJSON reports whether an offset is in a line that begins with a brace. Elsewhere, \t may be the start of \temp.
func (f *Folder) isJSON(text []byte, at int) bool {
	if at >= f.lineEnd {
		line, _, _ := bytes.Cut(text[at:], []byte("\n"))
		f.inJSON, f.lineEnd = text[bytes.LastIndexByte(text[:at], '\n')+1] == '{', at+len(line)
	}
	return f.inJSON
}

// escapedControl stands for an escape such as \n. It parts words, and nothing else folds to it.
const escapedControl = 1

// asciiEscape takes a backslash in JSON, with what it escapes.
func (f *Folder) asciiEscape(text []byte, at int) int {
	const length = len(`\u0026`)
	rest := asString(text[at:min(len(text), at+length)])
	code, notHex := strconv.ParseUint(strings.TrimPrefix(rest, `\u`), 16, 7)
	switch {
	case len(rest) > 1 && strings.IndexByte("nrtbf", rest[1]) >= 0:
		f.out, f.Steady = append(f.out, escapedControl), false
		return at + 2
	case len(rest) > 1 && (rest[1] == '\\' || rest[1] == '/'):
		f.out = append(f.out, rest[1])
		return at + 2
	case len(rest) < length || notHex != nil:
		f.out = append(f.out, '\\')
		return at + 1
	}
	f.Steady = false
	if code <= ' ' {
		return f.blank(text, at+length, code == escapeCode)
	}
	f.out = append(f.out, byte(unicode.ToLower(rune(code))))
	return at + length
}
