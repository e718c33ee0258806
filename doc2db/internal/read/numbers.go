package read

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"bole/doc2db/internal/cell"
)

// display is what a cell's format makes of its number.
type display int

const (
	asNumber display = iota
	asDate
	asDuration
)

const (
	// pastLastDay is the serial number of the year 10000.
	pastLastDay = 2958466
)

// bareSerial is a day from 1927 to 2173. A shorter number may be a year, and a longer one 20260301.
var bareSerial = regexp.MustCompile(`^[1-9]\d{4}(\.\d+)?$`)

// spell writes a number cell's stored value as a person would type it.
func (b *workbook) spell(stored string, style int32) string {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	shown := b.format(style).display
	switch day := number >= 0 && number < pastLastDay; {
	case day && (shown == asDuration || shown == asDate && number < 1):
		seconds := int64(math.Round(number * 24 * 60 * 60))
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case day && shown == asDate:
		return b.date(number)
	case math.Abs(number) >= math.Pow10(cell.SheetDigits) || !strings.ContainsAny(stored, ".eE"):
		// Written out, a long number with an exponent would pass for a key that has all its digits.
		return stored
	}
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', cell.SheetDigits-1, 64), 64)
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// date keeps milliseconds, the finest that a spreadsheet shows.
func (b *workbook) date(serial float64) string {
	days, part := math.Modf(serial)
	// Only a negative number fails.
	moment, _ := excelize.ExcelDateToTime(days, b.date1904)
	moment = moment.Round(24 * time.Hour).Add(time.Duration(part * 24 * float64(time.Hour))).Round(time.Millisecond)
	return strings.TrimSuffix(moment.Format(time.DateTime+".999"), " 00:00:00")
}

func (b *workbook) bareDate(text string) string {
	if serial, err := strconv.ParseFloat(text, 64); err == nil && bareSerial.MatchString(text) {
		return b.date(serial)
	}
	return text
}

func displayOf(style *excelize.Style) display {
	if style.CustomNumFmt != nil {
		parser := nfp.NumberFormatParser()
		for _, section := range parser.Parse(*style.CustomNumFmt) {
			for _, token := range section.Items {
				switch {
				case token.TType == nfp.TokenTypeElapsedDateTimes:
					return asDuration
				// A lone G or e, as in G/通用格式, is no sign of a date.
				case token.TType == nfp.TokenTypeDateTimes && strings.ContainsAny(token.TValue, "ymdhsYMDHS"):
					return asDate
				}
			}
		}
		return asNumber
	}
	// These are the built-in formats, with the East Asian and Thai ones.
	switch id := style.NumFmt; {
	case id == 46, id == 79:
		return asDuration
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 45 <= id && id <= 47, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return asDate
	}
	return asNumber
}
