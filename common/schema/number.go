package schema

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"bole/common/fold"
)

// maxDigits holds every double when it is written out.
const maxDigits = 400

var (
	// canonicalNumber is the form that Parse gives: no plus, no exponent, no needless zero.
	canonicalNumber = regexp.MustCompile(`^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9])$`)
	writtenNumber   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?$`)
	groupedNumber   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+)(\.\d*)?$`)
	// money is a number in a spreadsheet's currency format.
	money       = regexp.MustCompile(`^([-+]?)[¥$€£] *([^¥$€£]+)$|^([^¥$€£]+?) *[¥$€£]$`)
	commaNumber = regexp.MustCompile(`^[-+]?[\d.]*\d,[\d,.]+$`)
)

func parseNumber(text string) (string, error) {
	if len(text) <= maxDigits && canonicalNumber.MatchString(text) {
		return text, nil
	}
	text = strings.ReplaceAll(fold.Value(text), "−", "-")
	text, percent := strings.CutSuffix(money.ReplaceAllString(text, "$1$2$3"), "%")
	text = strings.TrimSpace(text)
	if groupedNumber.MatchString(text) {
		text = strings.NewReplacer(",", "", " ", "").Replace(text)
	}
	switch {
	case commaNumber.MatchString(text):
		return "", errors.New("is ambiguous: its comma may be a decimal point; write 1200.5 or 1,200.5")
	case !writtenNumber.MatchString(text):
		return "", errors.New("is not a number; write one in digits, with no unit, such as 35.5")
	case len(text) <= maxDigits:
		number, err := decimal.NewFromString(text)
		if percent {
			number = number.Shift(-2)
		}
		if err == nil && len(number.String()) <= maxDigits {
			return number.String(), nil
		}
	}
	return "", fmt.Errorf("has more than the limit of %d digits", maxDigits)
}

// compareNumbers needs no arithmetic, since each number has one spelling.
func compareNumbers(a, b string) int {
	switch negative := a[0] == '-'; {
	case negative != (b[0] == '-'):
		// A minus sorts before every digit.
		return cmp.Compare(a[0], b[0])
	case negative:
		a, b = b[1:], a[1:]
	}
	wholeA, _, _ := strings.Cut(a, ".")
	wholeB, _, _ := strings.Cut(b, ".")
	return cmp.Or(len(wholeA)-len(wholeB), strings.Compare(a, b))
}
