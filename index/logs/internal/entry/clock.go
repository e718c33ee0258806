package entry

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/ast"
)

// Clock finds the time of a line.
type Clock struct {
	Zone *time.Location
	// Layout, if set, is tried before the usual forms.
	Layout string
	// Now is the file's own time, which gives a year to a time that has none.
	Now time.Time
}

// place is where a line has its time.
type place int

const (
	nowhere place = iota
	atStart
	further
)

// A time begins within maxPrefix bytes, after at most maxWords words. That of a web server's log has maxClient.
const maxPrefix, maxWords, maxClient = 80, 3, 256

// find returns a time in Unix nanoseconds. In a log whose times are leading, one that follows a word
// other than a level is part of a message, such as created=2019-01-01 00:00:00.
func (c *Clock) find(line []byte, leading bool) (int64, place) {
	if line[0] == '{' {
		if t, ok := c.inJSON(line); ok {
			return t.UnixNano(), further
		}
		return 0, nowhere
	}
	at, words, plain := 0, 0, true
	indented := line[0] == ' ' || line[0] == '\t'
	for at < min(len(line), maxPrefix) && words <= maxWords && (plain || !leading) && (!indented || words == 0 && !leading) {
		word := wordAt(line, at)
		switch {
		case line[at] == 0x1b:
			at += 1 + max(bytes.IndexByte(line[at:], 'm'), 0)
			continue
		case at == 0 && line[0] == '<':
			at = skipPriority(line)
			continue
		case len(word) == 0:
			at++
			continue
		}
		if t, ok := c.parse(line[at:]); ok && words == 0 {
			return t.UnixNano(), atStart
		} else if ok {
			return t.UnixNano(), further
		}
		at, words, plain = at+len(word), words+1, plain && leading && precedesTimes(word)
	}
	if bracket := bytes.Index(line[:min(len(line), maxClient)], []byte(" [")); bracket >= 0 && !indented {
		s := scanner{text: line[bracket+2:]}
		if t, ok := c.moment(&s, s.dayFirst()); ok {
			return t.UnixNano(), further
		}
	}
	return 0, nowhere
}

// wordAt returns the letters and digits at an offset, with the marks that names and addresses have within them.
func wordAt(line []byte, at int) []byte {
	end := at
	for end < len(line) && (isDigit(line[end]) || isLetter(line[end]) || line[end] >= 0x80 || end > at && strings.IndexByte(".-_/", line[end]) >= 0) {
		end++
	}
	return line[at:end]
}

// skipPriority passes over syslog's <34> or <34>1.
func skipPriority(line []byte) int {
	s := scanner{text: line[1:]}
	s.number(1, 3)
	if s.bad || !s.accept(">") {
		return 1
	}
	s.accept("1 ")
	return len(line) - len(s.text)
}

func precedesTimes(word []byte) bool {
	return slices.ContainsFunc([]string{"trace", "debug", "info", "notice", "warn", "warning", "error", "severe", "critical", "fatal", "gin", "level", "time", "ts", "timestamp"},
		func(known string) bool { return len(word) == len(known) && strings.EqualFold(string(word), known) })
}

// parse reads the time that a text begins with.
func (c *Clock) parse(text []byte) (time.Time, bool) {
	if c.Layout != "" {
		if t, ok := c.byLayout(string(text[:min(len(text), 2*len(c.Layout)+16)])); ok {
			return t, true
		}
	}
	for form := range 4 {
		s := scanner{text: text}
		var d date
		switch form {
		case 0:
			d = s.yearFirst()
		case 1:
			d = s.dayFirst()
		case 2:
			d = s.monthFirst()
		default:
			d = s.glog()
		}
		if t, ok := c.moment(&s, d); ok {
			return t, true
		}
	}
	return time.Time{}, false
}

func (c *Clock) byLayout(text string) (time.Time, bool) {
	t, err := time.ParseInLocation(c.Layout, text, c.Zone)
	if extra, ok := errors.AsType[*time.ParseError](err); ok && extra.LayoutElem == "" {
		t, err = time.ParseInLocation(c.Layout, strings.TrimSuffix(text, extra.ValueElem), c.Zone)
	}
	if err == nil && t.Year() == 0 {
		return c.inLatestYear(func(year int) (time.Time, bool) {
			dated := time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
			return dated, dated.Day() == t.Day()
		})
	}
	return t, err == nil && inRange(t.Year())
}

// inRange keeps a time within what nanoseconds in 64 bits hold.
func inRange(year int) bool { return 1970 <= year && year <= 2200 }

// inLatestYear returns the latest time that is at most two days after Now.
func (c *Clock) inLatestYear(in func(year int) (time.Time, bool)) (time.Time, bool) {
	// February 29 comes at least once in eight years.
	for year := c.Now.Year() + 1; year >= c.Now.Year()-8; year-- {
		if t, ok := in(year); ok && t.Sub(c.Now) <= 48*time.Hour {
			return t, inRange(year)
		}
	}
	return time.Time{}, false
}

// moment reads the time of day that follows a date, and what may follow that: a year and a zone.
func (c *Clock) moment(s *scanner, d date) (time.Time, bool) {
	if s.bad {
		return time.Time{}, false
	}
	hour, minute, second, nanos := s.timeOfDay()
	if year := (scanner{text: s.text}); d.year == 0 && d.weekday && year.accept(" ") {
		if number := year.number(4, 4); !year.bad {
			d.year = number
		}
	}
	offset, zoned := s.zone()
	in := func(year int) (time.Time, bool) {
		zone := c.Zone
		if zoned {
			zone = time.UTC
		}
		valid := d.month >= 1 && d.month <= 12 && d.day >= 1 && (d.day <= 28 || d.day <= time.Date(year, time.Month(d.month)+1, 0, 0, 0, 0, 0, time.UTC).Day())
		return time.Date(year, time.Month(d.month), d.day, hour, minute, second-offset, nanos, zone), valid && inRange(year)
	}
	switch {
	case s.bad:
		return time.Time{}, false
	case d.year == 0:
		return c.inLatestYear(in)
	}
	return in(d.year)
}

func (c *Clock) inJSON(line []byte) (time.Time, bool) {
	for _, name := range []string{"time", "@timestamp", "timestamp", "ts", "date"} {
		member, err := sonic.GetWithOptions(line, ast.SearchOptions{}, name)
		if err != nil {
			continue
		}
		text, _ := member.String()
		if t, ok := c.parse([]byte(text)); ok {
			return t, true
		} else if t, ok := fromUnix(text); ok {
			return t, true
		}
	}
	return time.Time{}, false
}

// fromUnix tells seconds from milliseconds, microseconds and nanoseconds by their size.
func fromUnix(text string) (time.Time, bool) {
	const year1973, year2200 = 1e8, 7.25e9
	number, _ := strconv.ParseFloat(text, 64)
	whole, err := strconv.ParseInt(text, 10, 64)
	for unit := int64(time.Second); unit > 0; unit /= 1000 {
		seconds := number * float64(unit) / 1e9
		if fits := seconds >= year1973 && seconds < year2200; fits && err == nil {
			return time.Unix(0, whole*unit), true
		} else if fits {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
		}
	}
	return time.Time{}, false
}
