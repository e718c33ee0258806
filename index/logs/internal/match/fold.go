// Package match says which entries of a log match a query, and which words an index needs to narrow that down.
package match

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"bole/common/fold"
	"bole/common/query"
)

// inWord reports whether a character is part of a Latin word.
func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isWordByte(byte(r))
	}
	return !query.IsChinese(r) && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r))
}

func isWordByte(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Folder folds texts as fold.String does. It also makes one space of blanks and colour codes, and reads
// the \u escapes in which JSON may have Chinese, and in a line of JSON those that would join a word. It keeps every line end. It uses its memory again.
type Folder struct {
	out []byte
	// Steady says of the last text that its words and its Chinese are as they were, but for the case of ASCII letters.
	Steady bool
	// origins, unless it is nil, has for each byte of out the bytes that it came from.
	origins []fold.Span
	// inJSON says whether the line that ends at lineEnd is one of JSON.
	inJSON  bool
	lineEnd int
}

// Fold returns what is valid until the next call.
func (f *Folder) Fold(text []byte) []byte {
	f.lineEnd = 0
	return f.fold(text)
}

func (f *Folder) fold(text []byte) []byte {
	f.out, f.Steady = f.out[:0], true
	for at := 0; at < len(text); {
		start, before := at, len(f.out)
		at = f.plain(text, at)
		switch {
		case at > start:
			for i := start; i < at && f.origins != nil; i++ {
				f.origins = append(f.origins, fold.Span{Start: i, End: i + 1})
			}
		case text[at] >= utf8.RuneSelf:
			at = f.wide(text, at)
		default:
			at = f.special(text, at)
			for i := before; i < len(f.out) && f.origins != nil; i++ {
				f.origins = append(f.origins, fold.Span{Start: start, End: at})
			}
		}
	}
	return f.out
}

// plain copies ASCII in lower case, up to a byte that needs more.
func (f *Folder) plain(text []byte, at int) int {
	f.out = slices.Grow(f.out, len(text)-at)
	room, n, last := f.out[len(f.out):cap(f.out)], 0, byte(0)
	if len(f.out) > 0 {
		last = f.out[len(f.out)-1]
	}
	for _, b := range text[at:] {
		if b-' ' >= utf8.RuneSelf-' ' && b != '\n' || b == '\\' || (b^' ')|(last^' ') == 0 {
			break
		}
		lowered := b
		if b-'A' < 26 {
			lowered = b | 0x20
		}
		room[n], last = lowered, b
		n++
	}
	f.out = f.out[:len(f.out)+n]
	return at + n
}

// special takes a blank, a control character or a backslash.
func (f *Folder) special(text []byte, at int) int {
	if text[at] == '\\' {
		r, size := escaped(text[at:])
		if size == 0 && f.isJSON(text, at) {
			return f.asciiEscape(text, at)
		} else if size == 0 {
			f.out = append(f.out, '\\')
			return at + 1
		}
		f.out, f.Steady = append(f.out, fold.String(string(r))...), false
		return at + size
	}
	return f.blank(text, at+1, text[at] == escapeCode)
}

const escapeCode = 0x1b

// blank gives a space for what ends at an offset. After the escape character, it takes the rest of a colour code too.
func (f *Folder) blank(text []byte, end int, escape bool) int {
	if escape && bytes.HasPrefix(text[end:], []byte("[")) {
		limit := min(len(text), end+63)
		if rest := bytes.TrimLeft(text[end+1:limit], "0123456789;:"); len(rest) > 0 && (rest[0] == 'm' || rest[0] == 'K') {
			end, f.Steady = limit-len(rest)+1, false
		}
	}
	if len(f.out) == 0 || f.out[len(f.out)-1] != ' ' {
		f.out = append(f.out, ' ')
	}
	return end
}

// wide takes a stretch that is not ASCII. If it begins with an accent, it takes back the letter before it too.
func (f *Folder) wide(text []byte, at int) int {
	end := at
	for end < len(text) && text[end] >= utf8.RuneSelf {
		end++
	}
	first, _ := utf8.DecodeRune(text[at:])
	if last := len(f.out) - 1; !query.IsChinese(first) && unicode.IsMark(first) && last >= 0 && isWordByte(text[at-1]) && f.out[last] == text[at-1]|0x20 {
		at, f.out, f.Steady = at-1, f.out[:last], false
		if f.origins != nil {
			f.origins = f.origins[:last]
		}
	}
	stretch := asString(text[at:end])
	folded := fold.String(stretch)
	f.out, f.Steady = append(f.out, folded...), f.Steady && (folded == stretch || changesOnlyMarks(stretch, folded))
	if f.origins != nil {
		_, origins := fold.Mapped(stretch)
		for i := range len(folded) {
			span := fold.Span{End: len(stretch)}
			if len(origins) == len(folded) {
				span = origins[i]
			}
			f.origins = append(f.origins, fold.Span{Start: at + span.Start, End: at + span.End})
		}
	}
	return end
}

// changesOnlyMarks reports whether two texts differ just in punctuation, one for one, as ， and , do.
func changesOnlyMarks(text, folded string) bool {
	isMark := func(r rune) bool { return !inWord(r) && !query.IsChinese(r) }
	for _, r := range text {
		other, size := utf8.DecodeRuneInString(folded)
		if size == 0 || r != other && (!isMark(r) || !isMark(other)) {
			return false
		}
		folded = folded[size:]
	}
	return folded == ""
}

// lower returns a text with its ASCII letters in lower case, eight at a time.
func (f *Folder) lower(text []byte) []byte {
	const ones = 0x0101010101010101
	f.out = slices.Grow(f.out[:0], len(text)+8)[:len(text)+8]
	copy(f.out, text)
	for rest := f.out; len(rest) >= 8; rest = rest[8:] {
		eight := binary.LittleEndian.Uint64(rest)
		low := eight & (0x7f * ones)
		capitals := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ eight & (0x80 * ones)
		binary.LittleEndian.PutUint64(rest, eight|capitals>>2)
	}
	return f.out[:len(text)]
}
