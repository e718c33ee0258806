package table

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"bole/common/schema"
)

// timeForm is a way to keep a time as a number.
type timeForm int

const (
	// noForm is that of a column with no times, or with times as text.
	noForm timeForm = iota
	unixSeconds
	unixMillis
	unixMicros
	unixNanos
	// These run from 2026 to 20260301093000, in the field's zone.
	yearDigits
	monthDigits
	dayDigits
	minuteDigits
	secondDigits
	// julianDays is what SQLite's julianday gives.
	julianDays
	timeForms
)

func (f timeForm) String() string {
	switch {
	case f.layout() != "":
		return "the digits " + "YYYYMMDDhhmmss"[:len(f.layout())]
	case f == julianDays:
		return "Julian days"
	}
	return [...]string{"text", "Unix seconds", "Unix milliseconds", "Unix microseconds", "Unix nanoseconds"}[f]
}

const (
	// firstSecond and lastSecond bound the years 0 to 9999.
	firstSecond, lastSecond = -62167219200, 253402300799
	// nearSeconds is in the year 2286. A smaller count is seconds even among milliseconds.
	nearSeconds = 1e10
	// julianEpoch is the start of 1970.
	julianEpoch  = 2440587.5
	millisPerDay = 24 * 60 * 60 * 1000
)

func (f timeForm) layout() string {
	if f < yearDigits || f > secondDigits {
		return ""
	}
	return "20060102150405"[:[...]int{4, 6, 8, 12, 14}[f-yearDigits]]
}

// shift is the number of decimal digits that the form has below a second.
func (f timeForm) shift() int32 { return 3 * int32(f-unixSeconds) }

// formOf infers a number's form from its size. Where several forms fit, the column's usual one decides.
func formOf(number decimal.Decimal, usual timeForm) timeForm {
	digits, size := number.String(), number.InexactFloat64()
	for form := yearDigits; form <= secondDigits; form++ {
		// Twelve digits are also the milliseconds of 1976.
		if len(digits) != len(form.layout()) || form == minuteDigits && usual == unixMillis {
			continue
		}
		date, err := time.Parse(form.layout(), digits)
		if err == nil && (form == usual || date.Year() >= 1900 && date.Year() <= 2100 || strings.HasPrefix(digits, "99991231")) {
			return form
		}
	}
	// These are the Julian days of about 1858 to 2132.
	if size > 2.4e6 && size < 2.5e6 && (usual == julianDays || !number.IsInteger()) {
		return julianDays
	}
	first := unixSeconds
	if usual > unixSeconds && usual <= unixNanos && math.Abs(size) >= nearSeconds*math.Pow10(int(usual.shift()-3)) {
		first = usual
	}
	for form := first; form <= unixNanos; form++ {
		if seconds := number.Shift(-form.shift()).Floor().InexactFloat64(); seconds >= firstSecond && seconds <= lastSecond {
			return form
		}
	}
	return noForm
}

// timeNumber returns the number in a cell of a time field. Text counts only if it is
// eight digits or more, which no year or month is.
func (c *column) timeNumber(stored cell) (decimal.Decimal, bool) {
	text := c.text(stored)
	if c.json {
		text = strings.Trim(text, `"`)
	}
	declared := stored.numeric || c.kind == integerKind || c.kind == decimalKind
	if !declared && (len(text) < len(dayDigits.layout()) || len(text) > 19 || strings.Trim(text, "0123456789") != "") {
		return decimal.Decimal{}, false
	}
	number, err := decimal.NewFromString(text)
	if err == nil && !declared && len(text) == len(dayDigits.layout()) {
		// A mistyped date must not be read as Unix seconds in 1970.
		return number, formOf(number, dayDigits) == dayDigits
	}
	// A telephone number must not be read as Unix seconds centuries away.
	return number, err == nil && (declared || !farSeconds(number, c.form))
}

// farSeconds reports whether a number would be taken for seconds centuries away.
func farSeconds(number decimal.Decimal, usual timeForm) bool {
	return number.Abs().InexactFloat64() >= nearSeconds && formOf(number, usual) == unixSeconds
}

// usualForm returns the form that most of a column's cells have.
func (c *column) usualForm(sample []cell) (usual timeForm) {
	var votes [timeForms]int
	for _, stored := range sample {
		number, ok := c.timeNumber(stored)
		switch form := formOf(number, noForm); {
		case !ok:
			votes[noForm]++
		case number.IsZero(), form == noForm:
		case farSeconds(number, noForm):
			// This could also be milliseconds of the 1970s, so it gets no vote.
		default:
			votes[form]++
		}
	}
	for form := range timeForms {
		if votes[form] > votes[usual] {
			usual = form
		}
	}
	return usual
}

// fromNumber returns a time as a field keeps it. Programs write 0 for none, so that is empty.
func fromNumber(number decimal.Decimal, usual timeForm, zone *time.Location) (string, error) {
	switch form := formOf(number, usual); {
	case number.IsZero():
		return "", nil
	case form == noForm:
		return "", errors.New("is outside the years 0 to 9999 in any unit of Unix time")
	case form.layout() != "":
		moment, err := time.ParseInLocation(form.layout(), number.String(), zone)
		return schema.TimeValue(moment), err
	case form == julianDays:
		millis := number.Sub(decimal.NewFromFloat(julianEpoch)).Mul(decimal.NewFromInt(millisPerDay))
		return schema.TimeValue(time.UnixMilli(millis.Round(0).IntPart())), nil
	default:
		return schema.TimeValue(time.UnixMicro(number.Shift(6 - form.shift()).IntPart())), nil
	}
}

// number returns a moment in this form, which may lose a part of it.
func (f timeForm) number(moment time.Time) decimal.Decimal {
	switch {
	case f.layout() != "":
		number, _ := decimal.NewFromString(moment.Format(f.layout()))
		return number
	case f == julianDays:
		return decimal.NewFromFloat(float64(moment.UnixMilli())/millisPerDay + julianEpoch)
	}
	return decimal.New(moment.UnixMicro(), f.shift()-6)
}
