package extract

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/schema"
)

// ErrNoText is the fault of a valid file that holds no text.
var ErrNoText = errors.New("it has no text")

// placeholderTitle matches what programs write when the author gave no title.
var placeholderTitle = regexp.MustCompile(`(?i)^(|untitled( document)?|无标题(文档)?|未命名|about:blank|word document|` +
	`powerpoint ?(presentation|演示文稿)|(slide|幻灯片) ?1|microsoft (word|powerpoint) - .*|\S+\.(html?|docx?))$`)

// finish tidies the text, holds it to the limit and makes sure of a title.
func (d *Document) finish(name string) error {
	d.Text = tidy(d.Text)
	if d.Text == "" {
		return ErrNoText
	}
	d.Title = strings.Join(strings.Fields(tidy(d.Title)), " ")
	if placeholderTitle.MatchString(d.Title) {
		d.Title = tidy(strings.TrimSuffix(name, path.Ext(name)))
	}
	d.Title, d.Text = d.bounded("title", d.Title), d.bounded("text", d.Text)
	return nil
}

func (d *Document) bounded(part, text string) string {
	if len(text) <= schema.MaxTextBytes {
		return text
	}
	d.Gaps = append(d.Gaps, fmt.Sprintf("its %s is cut: it has %d bytes, and only the first %d, the limit, can be searched", part, len(text), schema.MaxTextBytes))
	return strings.ToValidUTF8(text[:schema.MaxTextBytes], "")
}

// tidy leaves one space between words and one line break between lines, and drops invisible characters.
func tidy(text string) string {
	var out strings.Builder
	var pending rune
	for _, r := range text {
		switch {
		case r == '\n', r == '\r', r == '\f', r == '\v', r == '\u2028', r == '\u2029':
			pending = '\n'
		case r == '\u00ad', r == '\u200b', r == '\u2060', r == '\ufeff':
		case unicode.IsSpace(r), unicode.IsControl(r):
			if pending == 0 {
				pending = ' '
			}
		default:
			if pending != 0 && out.Len() > 0 {
				out.WriteRune(pending)
			}
			pending = 0
			out.WriteRune(r)
		}
	}
	return out.String()
}

// closeUp joins ideographs that each stand alone between spaces. Names and headings
// are padded that way to line them up: 张 三, 工 作 经 历, 姓 名：.
func closeUp(line string) string {
	words := strings.Fields(line)
	var out strings.Builder
	for i, word := range words {
		if i > 0 && (!endsAlone(words[i-1]) || !beginsAlone(word)) {
			out.WriteByte(' ')
		}
		out.WriteString(word)
	}
	return out.String()
}

func endsAlone(word string) bool {
	last, size := utf8.DecodeLastRuneInString(word)
	before, _ := utf8.DecodeLastRuneInString(word[:len(word)-size])
	return isHan(last) && (size == len(word) || before == '：' || before == ':')
}

func beginsAlone(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	after, _ := utf8.DecodeRuneInString(word[size:])
	return isHan(first) && (size == len(word) || after == '：' || after == ':')
}

func isHan(r rune) bool { return r >= 0x2e80 && unicode.Is(unicode.Han, r) }
