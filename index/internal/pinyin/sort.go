package pinyin

import (
	"strings"
	"unicode/utf8"

	gopinyin "github.com/mozillazg/go-pinyin"
	"golang.org/x/text/unicode/norm"
)

// otherReadings has the starts of names in which a character is not read in its first way, each with that character's reading.
const otherReadings = " 重庆chóng 长cháng 厦门xià 蚌埠bèng 六安lù 朝阳cháo 乐清yuè 曾zēng 沈shěn 单县shàn 番禺pān 曲阜qū 都江dū 都匀dū 会计kuài 行业háng 调度diào 藏zàng "

// SortKey returns a text whose bytes put values in the order of their pinyin. Other characters keep their
// order, and come before Chinese. Segments store that order, so it is part of their format.
func SortKey(value string) string {
	var key strings.Builder
	key.Grow(4 * len(value))
	table := Load()
	for at, r := range value {
		if int(r) >= len(table.usual) || table.usual[r] == 0 {
			key.WriteRune(r)
			continue
		}
		reading := table.toned[table.usual[r]]
		if at == 0 {
			reading = readingAtStart(value, reading)
		}
		// No UTF-8 has this byte. The character itself keeps those of one sound apart, as 张 and 章.
		key.WriteByte(0xff)
		key.WriteString(reading)
		key.WriteRune(r)
	}
	return key.String()
}

// addUsualReadings notes the first reading of each character.
func (t *Table) addUsualReadings() {
	t.usual, t.toned = make([]uint16, len(t.sounds)), []string{""}
	known := map[string]uint16{"": 0}
	for code, readings := range gopinyin.PinyinDict {
		first, _, _ := strings.Cut(readings, ",")
		if _, found := known[first]; !found {
			known[first], t.toned = uint16(len(t.toned)), append(t.toned, toneLast(first))
		}
		t.usual[code] = known[first]
	}
}

func readingAtStart(value, usual string) string {
	if first, _ := utf8.DecodeRuneInString(value); !strings.ContainsRune(otherReadings, first) {
		return usual
	}
	for entry := range strings.FieldsSeq(otherReadings) {
		if at := strings.IndexFunc(entry, func(r rune) bool { return r < utf8.RuneSelf }); strings.HasPrefix(value, entry[:at]) {
			return toneLast(entry[at:])
		}
	}
	return usual
}

// toneLast returns a reading's letters, and then its tone as a byte from 1 to 5.
func toneLast(reading string) string {
	tone := 5
	letters := strings.Map(func(r rune) rune {
		if at := strings.IndexRune("\u0304\u0301\u030c\u0300", r); at >= 0 {
			tone = 1 + at/2
			return -1
		}
		return r
	}, norm.NFD.String(reading))
	return letters + string(rune(tone))
}
