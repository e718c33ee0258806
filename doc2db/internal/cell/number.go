package cell

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"bole/common/fold"
)

var (
	// amount has a sign, a currency, digits, a multiple and a currency or percent sign.
	amount = regexp.MustCompile(`^([-+]?)([¥$€£₹]?) *(-?[\d.,](?:[\d., ]*\d)?) *([kw千万亿]?) *([¥$€£₹元%]?)$`)
	// eitherMark is 1,200 or 1.200, whose mark may be a decimal one or part thousands.
	eitherMark = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	// surelyComma shows both marks, or several groups. A bare 1,20 may be a slip or a list.
	surelyComma  = regexp.MustCompile(`^-?[1-9]\d{0,2}((\.\d{3})+,\d+|( \d{3})+,\d+|(\.\d{3}){2,})$`)
	commaDecimal = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?$`)
	surelyPoint  = regexp.MustCompile(`^-?([\d, ]*\.\d+|\d+(,\d{3}){2,})$`)
	// ungroupedComma has a comma that cannot part thousands, and parts too unequal for a list.
	ungroupedComma = regexp.MustCompile(`^-?([1-9]\d{3,},\d\d?|0,\d+)$`)
	lakhGroups     = regexp.MustCompile(`^[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?$`)
)

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func splitAmount(text string) []string {
	if len(text) > 100 || allDigits(text) {
		return nil
	}
	return amount.FindStringSubmatch(strings.ReplaceAll(fold.Value(text), "−", "-"))
}

func (c *Column) observeNumber(v Value) (ambiguous bool) {
	if v.Numeric || !strings.ContainsAny(v.Text, ".,．，") {
		return false
	}
	switch parts := splitAmount(v.Text); {
	case parts == nil:
	case eitherMark.MatchString(parts[3]):
		return true
	case surelyComma.MatchString(parts[3]):
		c.decimalComma = true
	case ungroupedComma.MatchString(parts[3]):
		c.bareComma = true
	case surelyPoint.MatchString(parts[3]):
		c.decimalPoint = true
	default:
		return commaDecimal.MatchString(parts[3])
	}
	return false
}

// MarkAssumed reports whether no cell of a number column has shown its decimal mark, so that the point is taken for it.
func (c *Column) MarkAssumed() bool { return !c.decimalPoint && !c.decimalComma && !c.bareComma }

func (c *Column) parseNumber(v Value) (string, error) {
	parts := splitAmount(v.Text)
	if parts == nil {
		return c.field.Parse(v.Text)
	}
	sign, digits, multiple, percent := parts[1], parts[3], parts[4], ""
	currency := strings.ReplaceAll(parts[2]+parts[5], "元", "¥")
	if currency == "%" {
		currency, percent = "", "%"
	}
	commaColumn := (c.decimalComma || c.bareComma) && !c.decimalPoint
	switch {
	case v.Numeric:
	case c.decimalComma && c.decimalPoint && eitherMark.MatchString(digits):
		return "", c.errorf(v, "is ambiguous: its column has both decimal points and decimal commas")
	// One mistyped cell must not turn every 8,000 into 8.
	case commaColumn && !c.decimalComma && eitherMark.MatchString(digits) && strings.Contains(digits, ","):
		return "", c.errorf(v, "is ambiguous: its comma may part thousands, but in another cell of its column a comma is the decimal point")
	case surelyComma.MatchString(digits), ungroupedComma.MatchString(digits), commaColumn && commaDecimal.MatchString(digits):
		digits = strings.NewReplacer(".", "", " ", "", ",", ".").Replace(digits)
	case lakhGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ",", "")
	}
	value, err := c.field.Parse(sign + digits + percent)
	switch {
	// Outside pay, 5W is more likely watts.
	case err != nil, multiple == "w" && !c.pay, parts[2] != "" && parts[5] != "" && currency != "¥¥":
		return c.field.Parse(v.Text)
	case multiple == c.unit:
	case multiple != "" && c.scaled:
		return "", c.errorf(v, "is ambiguous: its heading names another unit; write the number alone")
	case multiple != "":
		zeros := map[string]int32{"k": 3, "千": 3, "w": 4, "万": 4, "亿": 8}[multiple]
		value = decimal.RequireFromString(value).Shift(zeros).String()
	}
	currency = strings.Replace(currency, "¥¥", "¥", 1)
	if currency == "" {
		return value, nil
	}
	if c.currency != "" && c.currency != currency {
		return "", c.errorf(v, "is in %s, but its column has amounts in %s, and a number keeps no currency; convert them, or make the field text", currency, c.currency)
	}
	c.currency = currency
	return value, nil
}

func (c *Column) errorf(v Value, format string, args ...any) error {
	return fmt.Errorf("%s %.40q %s", c.field.Name, v.Text, fmt.Sprintf(format, args...))
}
