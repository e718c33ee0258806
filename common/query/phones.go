package query

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Phone is a phone number in a folded text.
type Phone struct {
	// Start and End are the bytes from its first digit to its last.
	Start, End int
	// Number is its digits, without China's country code.
	Number string
}

// LastFour returns the digits by which people know a number.
func (p Phone) LastFour() string { return p.Number[len(p.Number)-lastDigits:] }

const (
	lastDigits = 4
	// A number has 8 to 15 digits, and may follow the 00 of a call abroad.
	minPhone, maxPhone = 8, 17
	// groupMarks may part a number's digits, up to maxGap bytes of them at a time.
	groupMarks, maxGap = " -.()‐‑–—", 5
)

// Phones yields the phone numbers in a folded text: China's mobile, fixed and service numbers, and any that starts with +.
// They are part of the index's format.
func Phones(text string) iter.Seq[Phone] {
	return func(yield func(Phone) bool) {
		for at := 0; at+minPhone <= len(text); at++ {
			if !isDigit(text[at]) {
				continue
			}
			if phone, found := phoneAt(text, at); found {
				if !yield(phone) {
					return
				}
				at = phone.End
			} else {
				at = skipDigits(text, at)
			}
		}
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func skipDigits(text string, at int) int {
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	return at
}

// phoneAt returns the longest number that is whole groups of digits from start on.
func phoneAt(text string, start int) (phone Phone, found bool) {
	if before, _ := utf8.DecodeLastRuneInString(text[:start]); isLetter(before) {
		return phone, false
	}
	var buffer [maxPhone]byte
	digits, abroad := buffer[:0], strings.HasSuffix(text[:start], "+")
	for at := start; at < len(text) && isDigit(text[at]); {
		end := skipDigits(text, at)
		if after, _ := utf8.DecodeRuneInString(text[end:]); len(digits)+end-at > maxPhone || isLetter(after) {
			break
		}
		digits = append(digits, text[at:end]...)
		if len(digits) >= minPhone {
			if number := canonicalPhone(string(digits), abroad); number != "" {
				phone, found = Phone{start, end, number}, true
			}
		}
		gap := text[end:min(end+maxGap, len(text))]
		at = end + len(gap) - len(strings.TrimLeft(gap, groupMarks))
	}
	return phone, found
}

// canonicalPhone returns a Phone's Number, or nothing if the digits are none.
func canonicalPhone(digits string, abroad bool) string {
	if rest, dialled := strings.CutPrefix(digits, "00"); dialled {
		digits, abroad = rest, true
	}
	national, chinese := strings.CutPrefix(digits, "86")
	switch {
	case chinese && isChinesePhone(national):
		return national
	// From abroad, a fixed line is dialled without its 0.
	case chinese && abroad && isChinesePhone("0"+national):
		return "0" + national
	case isChinesePhone(digits), abroad && !chinese && digits[0] != '0' && len(digits) >= minPhone && len(digits) <= maxPhone-2:
		return digits
	}
	return ""
}

func isChinesePhone(digits string) bool {
	switch len(digits) {
	case 10:
		return strings.HasPrefix(digits, "400") || strings.HasPrefix(digits, "800")
	case 11:
		return digits[0] == '1' && digits[1] >= '3' || digits[0] == '0' && digits[1] != '0'
	case 12:
		// The area codes 010 and 02x have three digits, and the others four.
		return digits[0] == '0' && digits[1] >= '3'
	}
	return false
}
