package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones then work on a machine that has none installed.

	"bole/common/fold"
)

// Zone is a time zone whose JSON is its name.
type Zone struct{ *time.Location }

// MarshalText implements encoding.TextMarshaler.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	z.Location, err = time.LoadLocation(string(name))
	return err
}

// canonicalTime is the form that Parse gives. It is in UTC and of one length, so that
// times compare as text, and as fine as MySQL's.
const canonicalTime = "2006-01-02T15:04:05.000000Z"

// TimeValue returns a moment as Parse would.
func TimeValue(t time.Time) string { return t.UTC().Format(canonicalTime) }

// TimeOf returns the moment of a known value from Parse.
func TimeOf(value string) time.Time {
	t, _ := time.Parse(time.RFC3339, value)
	return t
}

func formatTime(t time.Time, zone *time.Location) string {
	// RFC 3339 has no seconds in an offset, which local mean time had, and no year past 9999.
	local := t.In(zone)
	if _, offset := local.Zone(); offset%60 != 0 || local.Year() > 9999 {
		local = t.UTC()
	}
	return local.Format(time.RFC3339Nano)
}

var (
	// writtenTime has the year first. Only then is the order of month and day beyond doubt.
	writtenTime = regexp.MustCompile(`^(?P<year>\d{4})(?:\s*[-/.年]\s*(?P<month>\d\d?)\s*(?:[-/.月]\s*(?P<day>\d\d?)\s*[日号]?|月)|(?P<month>\d\d)(?P<day>\d\d))` +
		`(?:[\st]*(?P<half>[上下]午)?\s*(?P<hour>\d\d?)[:时点](?:(?P<minute>\d\d?)(?:分|[:分](?P<second>\d\d?)(?:\.(?P<fraction>\d{1,9}))?秒?)?)?` +
		`\s*(?P<half>[ap]m)?\s*(?:(?P<zone>z|utc)|(?P<zone>[-+](?:[01]\d|2[0-3]))(?::?(?P<zoneminute>[0-5]\d))?)?)?$`)
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	// weekday is part of a spreadsheet's long date formats.
	weekday = regexp.MustCompile(`,? *\(?(星期|周)[一二三四五六日天]\)?|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +`)
	// namedMonth leaves no doubt of the order either.
	namedMonth = regexp.MustCompile(`^(?:(\d\d?)[- ]([a-z]{3,9})|([a-z]{3,9})\.? (\d\d?)),?[- ](\d{4}),?( .*)?$`)
)

// ParseTime reads a time as a field of that type does.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	value, err := parseTime(text, zone)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q %w", text, err)
	}
	return TimeOf(value), nil
}

func parseTime(text string, zone *time.Location) (string, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = time.ParseInLocation(time.DateTime, text, zone)
	}
	if err != nil {
		t, err = parseWrittenTime(fold.Value(text), zone)
	}
	if year := t.UTC().Year(); err == nil && (year < 0 || year > 9999) {
		err = errors.New("is outside the years 0 to 9999")
	}
	return TimeValue(t), err
}

func parseWrittenTime(text string, zone *time.Location) (time.Time, error) {
	text = weekday.ReplaceAllString(text, "")
	if m := namedMonth.FindStringSubmatch(text); m != nil {
		for month := time.January; month <= time.December; month++ {
			if strings.HasPrefix(strings.ToLower(month.String()), m[2]+m[3]) {
				text = m[5] + "-" + strconv.Itoa(int(month)) + "-" + m[1] + m[4] + m[6]
			}
		}
	}
	match := writtenTime.FindStringSubmatch(text)
	switch _, notNumber := strconv.ParseFloat(text, 64); {
	case match != nil:
	case yearLast.MatchString(text):
		return time.Time{}, errors.New("is ambiguous: countries differ in the order of day, month and year; put a year of four digits first, as in 2026-03-01")
	case notNumber == nil:
		return time.Time{}, errors.New("is ambiguous: a bare number may count days or seconds; write a date such as 2026-03-01")
	default:
		return time.Time{}, errors.New("is not a time; write one such as 2026-03-01 or 2026-03-01 09:30:00")
	}
	part := map[string]string{"day": "1"}
	for i, name := range writtenTime.SubexpNames() {
		if match[i] != "" {
			part[name] = match[i]
		}
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(part[name])
		return n
	}
	hour := number("hour")
	switch half := part["half"]; {
	case (half == "pm" || half == "下午") && hour < 12:
		hour += 12
	case (half == "am" || half == "上午") && hour == 12:
		hour = 0
	}
	if offset := part["zone"]; offset != "" {
		minutes := number("zoneminute")
		if offset[0] == '-' {
			minutes = -minutes
		}
		zone = time.FixedZone("", 60*(60*number("zone")+minutes))
	}
	part["fraction"] += strings.Repeat("0", 9-len(part["fraction"]))
	year, month, day := number("year"), time.Month(number("month")), number("day")
	if date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC); date.Month() != month || hour > 23 || max(number("minute"), number("second")) > 59 {
		return time.Time{}, errors.New("is not on the calendar or the clock")
	}
	return time.Date(year, month, day, hour, number("minute"), number("second"), number("fraction"), zone), nil
}
