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
	for at, r := range value {
		reading, _, _ := strings.Cut(gopinyin.PinyinDict[int(r)], ",")
		if reading == "" {
			key.WriteRune(r)
			continue
		}
		if at == 0 {
			reading = readingAtStart(value, reading)
		}
		// No UTF-8 has this byte. The character itself keeps those of one sound apart, as 张 and 章.
		key.WriteByte(0xff)
		letters, tone := splitTone(reading)
		key.WriteString(letters)
		key.WriteByte(tone)
		key.WriteRune(r)
	}
	return key.String()
}

func readingAtStart(value, usual string) string {
	if first, _ := utf8.DecodeRuneInString(value); !strings.ContainsRune(otherReadings, first) {
		return usual
	}
	for entry := range strings.FieldsSeq(otherReadings) {
		if at := strings.IndexFunc(entry, func(r rune) bool { return r < utf8.RuneSelf }); strings.HasPrefix(value, entry[:at]) {
			return entry[at:]
		}
	}
	return usual
}

// splitTone returns a reading's letters, and its tone from 1 to 5.
func splitTone(reading string) (letters string, tone byte) {
	tone = 5
	letters = strings.Map(func(r rune) rune {
		if at := strings.IndexRune("\u0304\u0301\u030c\u0300", r); at >= 0 {
			tone = byte(1 + at/2)
			return -1
		}
		return r
	}, norm.NFD.String(reading))
	return letters, tone
}
