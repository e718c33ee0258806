package cell

import (
	"errors"
	"regexp"
	"strings"

	"bole/common/schema"
)

// SheetDigits is how many digits a spreadsheet keeps. Any more are the noise of binary fractions.
const SheetDigits = 15

var (
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([, \x{a0}\x{202f}]\d{3})+(\.0+)?$`)
	pointedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+$`)
	scientific    = regexp.MustCompile(`^([1-9])\.(\d+)[eE]\+?(\d\d?)$`)
)

// Key undoes what a spreadsheet does to a key without loss: the marks that keep digits
// as text, '7 and ="7", digits in groups, 1,000, and an exponent that leaves every digit written.
func Key(text string) (string, error) {
	if allDigits(text) {
		return text, nil
	}
	text = strings.TrimPrefix(schema.Trim(text), "'")
	if inner, ok := strings.CutPrefix(text, `="`); ok && strings.HasSuffix(inner, `"`) {
		text = inner[:len(inner)-1]
	}
	switch {
	case pointedDigits.MatchString(text):
		return text, errors.New("has a point that may mark thousands or a fraction; write plain digits")
	case groupedDigits.MatchString(text):
		return strings.ReplaceAll(strings.Join(strings.Fields(text), ""), ",", ""), nil
	}
	return ExpandExponent(text), nil
}

// ExpandExponent writes out a whole number such as 1.596996237E+09, unless digits may have been lost.
func ExpandExponent(text string) string {
	if !strings.ContainsAny(text, "eE") {
		return text
	}
	parts := scientific.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	fraction, exponent := parts[2], atoi(parts[3])
	if exponent >= SheetDigits || len(fraction) < exponent || strings.Trim(fraction[exponent:], "0") != "" {
		return text
	}
	return parts[1] + fraction[:exponent]
}
