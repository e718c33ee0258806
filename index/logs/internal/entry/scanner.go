package entry

import "strings"

// scanner reads the parts of a written time. Once it is bad, what it returns means nothing.
type scanner struct {
	text []byte
	bad  bool
	// basic says that the time of day may lack its colons, as in 20260301T093000.
	basic bool
}

// date has a year of 0 if it was written without one. After a weekday, the year may follow the time.
type date struct {
	year, month, day int
	weekday          bool
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

func (s *scanner) accept(text string) bool {
	if len(s.text) < len(text) || s.text[0] != text[0] || string(s.text[:len(text)]) != text {
		return false
	}
	s.text = s.text[len(text):]
	return true
}

// expect takes the first of some texts that comes next. A no-break space, as a web page gives, does for a space.
func (s *scanner) expect(texts ...string) {
	for _, text := range texts {
		if s.bad || s.accept(text) || text == " " && s.accept("\u00a0") {
			return
		}
	}
	s.bad = true
}

func (s *scanner) number(fewest, most int) (n int) {
	digits := 0
	for ; digits < min(most, len(s.text)) && isDigit(s.text[digits]); digits++ {
		n = 10*n + int(s.text[digits]-'0')
	}
	s.text, s.bad = s.text[digits:], s.bad || digits < fewest
	return n
}

// among takes one of some names of three letters, and returns its number from 1, or 0.
func (s *scanner) among(names string) int {
	for at := 0; at < len(names) && len(s.text) >= 3 && isLetter(s.text[0]); at += 3 {
		if s.text[0]|0x20 == names[at] && s.text[1]|0x20 == names[at+1] && s.text[2]|0x20 == names[at+2] {
			s.text = s.text[3:]
			return at/3 + 1
		}
	}
	return 0
}

func (s *scanner) month() int {
	month := s.among("janfebmaraprmayjunjulaugsepoctnovdec")
	s.bad = s.bad || month == 0
	return month
}

// yearFirst reads 2026-03-01T, 20260301T, 2026/03/01 or 2026年3月1日.
func (s *scanner) yearFirst() (d date) {
	d.year = s.number(4, 4)
	s.bad = s.bad || d.year == 0
	if len(s.text) > 0 && isDigit(s.text[0]) {
		d.month, d.day = s.number(2, 2), s.number(2, 2)
		s.basic = s.accept("T")
		if !s.basic {
			s.expect(" ")
		}
		return d
	}
	s.expect("-", "/", ".", "年")
	d.month = s.number(1, 2)
	s.expect("-", "/", ".", "月")
	d.day = s.number(1, 2)
	s.expect("T", " - ", "  ", " ", "_", "-", "日 ", "日", "\t")
	return d
}

// dayFirst reads 01/Mar/2026: or 01-Mar-2026.
func (s *scanner) dayFirst() (d date) {
	d.day = s.number(1, 2)
	s.expect("/", "-", " ")
	d.month = s.month()
	s.expect("/", "-", " ")
	d.year = s.number(4, 4)
	s.expect(":", " ")
	return d
}

// monthFirst reads Mar  1, with a weekday before it or a year after it, if there is one.
func (s *scanner) monthFirst() (d date) {
	d.weekday = s.among("montuewedthufrisatsun") > 0
	if d.weekday {
		s.expect(" ")
	}
	d.month = s.month()
	s.expect("  ", " ")
	d.day = s.number(1, 2)
	s.expect(", ", " ")
	if year := (scanner{text: s.text}); year.number(4, 4) >= 1000 {
		d.year = s.number(4, 4)
		s.expect(" ")
	}
	return d
}

// glog reads I0301 or I20260301.
func (s *scanner) glog() date {
	s.expect("I", "W", "E", "F")
	number := s.number(4, 8)
	s.expect(" ")
	return date{year: number / 10000, month: number / 100 % 100, day: number % 100}
}

func (s *scanner) timeOfDay() (hour, minute, second, nanos int) {
	hour = s.number(1, 2)
	if !s.accept(":") && !s.basic {
		s.bad = true
	}
	minute = s.number(2, 2)
	if s.accept(":") || s.basic && len(s.text) > 0 && isDigit(s.text[0]) {
		second = s.number(2, 2)
		if len(s.text) > 1 && strings.IndexByte(".,:", s.text[0]) >= 0 && isDigit(s.text[1]) {
			s.text = s.text[1:]
			before := len(s.text)
			nanos = s.number(1, 9)
			for range 9 - (before - len(s.text)) {
				nanos *= 10
			}
		}
	}
	if 1 <= hour && hour <= 12 && s.word(" PM") {
		hour = hour%12 + 12
	} else if hour <= 12 && s.word(" AM") {
		hour %= 12
	}
	s.bad = s.bad || hour > 23 || minute > 59 || second > 60
	return hour, minute, second, nanos
}

// word is accept for a text that no letter or digit follows.
func (s *scanner) word(text string) bool {
	return (len(s.text) <= len(text) || !isLetter(s.text[len(text)]) && !isDigit(s.text[len(text)])) && s.accept(text)
}

// zone returns an offset in seconds. After a space it must have four digits, or it could be a message's number.
func (s *scanner) zone() (offset int, zoned bool) {
	if s.word("Z") {
		return 0, true
	}
	rest := scanner{text: s.text}
	spaced := rest.accept(" ")
	named, sign := rest.word("UTC") || rest.word("GMT"), 1
	if rest.accept("-") {
		sign = -1
	} else if !rest.accept("+") {
		return 0, named
	}
	hours, minutes := rest.number(1, 2), 0
	if rest.accept(":") || spaced && !named || len(rest.text) > 0 && isDigit(rest.text[0]) {
		minutes = rest.number(2, 2)
	}
	if rest.bad || hours > 14 || minutes%15 != 0 || minutes > 45 || len(rest.text) > 0 && (isDigit(rest.text[0]) || isLetter(rest.text[0])) {
		return 0, named
	}
	return sign * (3600*hours + 60*minutes), true
}
