package cell

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"bole/common/fold"
	"bole/common/schema"
)

var (
	yearLast  = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4}),?([ t].*)?$`)
	yearMonth = regexp.MustCompile(`^((?:19|20)\d\d)(?:[-/.](0?[1-9]|1[0-2])|(0[1-9]|1[0-2]))$`)
	monthYear = regexp.MustCompile(`^(?:(0?[1-9]|1[0-2])[-/]|([a-z]{3,9})\.?[- ])((?:19|20)\d\d)$`)
	// epoch counts seconds or milliseconds, from 2001 to 2096.
	epoch = regexp.MustCompile(`^([1-3]\d{9})(?:(\d{3})(?:\.0+)?|\.(\d{1,9}))?$`)
	// dayNumber is a day from 1927 to 2091, as a spreadsheet counts them.
	dayNumber = regexp.MustCompile(`^[1-6]\d{4}(\.\d+)?$`)
)

// IsDayNumber reports whether a time field takes text as a spreadsheet's day number, such as 46085.
func IsDayNumber(text string) bool { return dayNumber.MatchString(text) }

// spellDayNumber counts in the 1900 date system, the default of every current spreadsheet.
func spellDayNumber(text string) string {
	days, _ := strconv.ParseFloat(text, 64)
	dayZero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	return dayZero.Add(time.Duration(days * 24 * float64(time.Hour))).Round(time.Second).Format(time.DateTime)
}

// IsBareTime reports whether text is a time only under a heading that says so, as 1995.10 and 2010-11 are.
func IsBareTime(text string) bool { return yearMonth.MatchString(text) || epoch.MatchString(text) }

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (c *Column) observeTime(v Value) (ambiguous bool) {
	if len(v.Text) > 100 {
		return false
	}
	text := fold.Value(v.Text)
	if date := yearLast.FindStringSubmatch(text); date != nil {
		first, second := atoi(date[1]), atoi(date[2])
		c.dayFirst = c.dayFirst || first > 12 && first <= 31 && second <= 12
		c.monthFirst = c.monthFirst || second > 12 && second <= 31 && first <= 12
		return first <= 12 && second <= 12 && first != second
	}
	if yearMonth.MatchString(text) && text[4] == '.' {
		c.paddedMonth = c.paddedMonth || text[5] == '0'
		c.wholeOctober = c.wholeOctober || text[5:] == "10"
		return text[5:] == "1"
	}
	return false
}

func (c *Column) parseTime(v Value) (string, error) {
	value, err := c.field.Parse(v.Text)
	if err == nil || len(v.Text) > 100 {
		return value, err
	}
	text := fold.Value(v.Text)
	if date := yearLast.FindStringSubmatch(text); date != nil {
		return c.parseYearLast(v, date)
	}
	if date := yearMonth.FindStringSubmatch(text); date != nil {
		month := date[2] + date[3]
		// A spreadsheet turns 1995.10 into 1995.1. Where months have two digits, January would be 1995.01.
		switch lost := text[4:] == ".1" && (v.Numeric || !c.wholeOctober); {
		case lost && c.paddedMonth:
			month = "10"
		case lost && v.Numeric:
			return "", c.errorf(v, "is ambiguous: as a number it may be January or October; write 1995-01 or 1995-10")
		}
		return c.field.Parse(date[1] + "-" + month + "-1")
	}
	if date := monthYear.FindStringSubmatch(text); date != nil {
		first := date[3] + "-" + date[1] + "-1"
		if date[2] != "" {
			first = "1 " + date[2] + " " + date[3]
		}
		if value, err := c.field.Parse(first); err == nil {
			return value, nil
		}
	}
	if IsDayNumber(v.Text) {
		return c.field.Parse(spellDayNumber(v.Text))
	}
	if count := epoch.FindStringSubmatch(text); count != nil {
		// 2026030109 may be a date with its hour.
		if _, notHour := time.Parse("2006010215", count[1]); notHour != nil || count[1] < "19" {
			seconds, _ := strconv.ParseInt(count[1], 10, 64)
			fraction := count[2] + count[3]
			return schema.TimeValue(time.Unix(seconds, int64(atoi(fraction+strings.Repeat("0", 9-len(fraction)))))), nil
		}
	}
	return "", err
}

func (c *Column) parseYearLast(v Value, date []string) (string, error) {
	day, month := date[1], date[2]
	switch first, second := atoi(day), atoi(month); {
	case first > 12, first == second:
	case second > 12, c.monthFirst && !c.dayFirst:
		day, month = month, day
	case c.dayFirst && c.monthFirst:
		return "", c.errorf(v, "is ambiguous: its column has more than one order of day and month; write the year first, as in 2026-03-01")
	case !c.dayFirst:
		return "", c.errorf(v, "is ambiguous: no date in its column shows the order of day and month; write the year first, as in 2026-03-01")
	}
	value, err := c.field.Parse(date[3] + "-" + month + "-" + day + date[4])
	if err != nil {
		return "", c.errorf(v, "is not on the calendar or the clock")
	}
	return value, nil
}
