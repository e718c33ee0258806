package schema

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/fold"
)

// Parse returns the one form that Bole keeps of a value, however it was written.
// That form parses to itself, and is empty for unknown. Only a number or a time
// can fail.
func (f *Field) Parse(text string) (value string, err error) {
	value = f.Normalize(text)
	switch {
	case value == "":
	case f.Type == Number:
		value, err = parseNumber(value)
	case f.Type == Time:
		value, err = parseTime(value, f.Zone.Location)
	}
	if err != nil {
		return "", fmt.Errorf("%s %q %w", f.Name, excerpt(text), err)
	}
	return value, nil
}

// Format returns a value from Parse as replies show it.
func (f *Field) Format(value string) string {
	if f.Type == Time && value != "" {
		return formatTime(TimeOf(value), f.Zone.Location)
	}
	return value
}

// Compare orders two known values from Parse.
func (f *Field) Compare(a, b string) int {
	if f.Type == Number {
		return compareNumbers(a, b)
	}
	return strings.Compare(a, b)
}

// Normalize is Parse for the types that take any text. It gives an enum's first
// spelling, tags with no empty ones, and nothing with space around it.
func (f *Field) Normalize(text string) string {
	if f.Type == Tags {
		if f.isNormalized(text) {
			return text
		}
		return strings.Join(f.Split(text), f.Separator)
	}
	text = Trim(text)
	if len(f.Aliases) > 0 {
		if f.Aliases[text] == text {
			return text
		}
		if shown, ok := f.Aliases[fold.Value(text)]; ok {
			return shown
		}
	}
	// A name of one character keeps its suffix: 芒市 is not 芒.
	for f.Suffix != "" {
		name, found := strings.CutSuffix(text, f.Suffix)
		name = Trim(name)
		if !found || utf8.RuneCountInString(name) < 2 {
			break
		}
		text = name
	}
	return text
}

// isNormalized reports whether tags are in their normal form already, as nearly all are.
func (f *Field) isNormalized(text string) bool {
	for tag := range strings.SplitSeq(text, f.Separator) {
		if tag == "" || len(Trim(tag)) != len(tag) {
			return false
		}
	}
	return !strings.Contains(text, f.wideSeparator())
}

// wideSeparator returns the separator as a Chinese input method types it, at full width.
func (f *Field) wideSeparator() string {
	if wide := strings.Index("|,; ", f.Separator); wide >= 0 && len(f.Separator) == 1 {
		return []string{"｜", "，", "；", "\u3000"}[wide]
	}
	return f.Separator
}

// Split returns the tags in the text of a Tags field.
func (f *Field) Split(text string) []string {
	text = strings.ReplaceAll(text, f.wideSeparator(), f.Separator)
	tags := strings.Split(text, f.Separator)
	nonEmpty := tags[:0]
	for _, tag := range tags {
		tag = Trim(tag)
		if tag != "" {
			nonEmpty = append(nonEmpty, tag)
		}
	}
	return nonEmpty
}

// IsShort reports whether a text could be a title or a name, and so is suggested.
func IsShort(text string) bool {
	const most = 32
	return len(text) <= utf8.UTFMax*most && utf8.RuneCountInString(text) <= most && !strings.ContainsAny(text, "\n\r。")
}

// Trim removes white space around text, and the invisible marks that come along
// when text is pasted.
func Trim(text string) string {
	// Decoding the ends costs more than all else that is done with a tag. In UTF-8, an
	// ideograph has three bytes, of which the first is from E4 to E9.
	visible := func(b byte) bool { return b > ' ' && b < utf8.RuneSelf }
	ideograph := func(b byte) bool { return b >= 0xE4 && b <= 0xE9 }
	if n := len(text); n > 0 && (visible(text[0]) || ideograph(text[0])) && (visible(text[n-1]) || n > 2 && text[n-2] >= utf8.RuneSelf && text[n-2] < 0xC0 && ideograph(text[n-3])) {
		return text
	}
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
	})
}
