package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"bole/common/schema"
)

// localTime is how MySQL and SQLite's date functions write a time without a zone.
const localTime = "2006-01-02 15:04:05.999999"

// argument returns what to write so that the column reads back as value.
func (c *column) argument(field *schema.Field, value string) (any, error) {
	if value == "" && c.nullable && !c.blank {
		return nil, nil
	}
	argument, err := c.encode(field, value)
	switch {
	case err == nil:
		return argument, nil
	case value == "" && c.nullable:
		return nil, nil
	case value == "":
		err = errors.New("it is NOT NULL, so it needs a value")
	}
	return nil, c.doesNotFit(field, value, err)
}

func (c *column) doesNotFit(field *schema.Field, value string, cause error) error {
	return fmt.Errorf("%s %.40q does not fit the column %s: %w", field.Name, field.Format(value), strings.TrimSpace(c.name+" "+c.declared), cause)
}

func (c *column) encode(field *schema.Field, value string) (any, error) {
	switch {
	case c.kind == otherKind:
		return nil, errors.New("nothing is written to a column of this type")
	case c.kind == enumKind:
		return c.member(field, value)
	case c.kind == setKind:
		return c.set(field, value)
	case c.json, c.arrays, field.Type == schema.Tags && isJSONArray(value):
		// Tags that look like an array are put in one, or they would be read as its members.
		return c.fitText(jsonText(field, value))
	case field.Type == schema.Time && value != "":
		return c.time(field, value)
	case c.kind == dateKind, c.kind == datetimeKind, c.kind == timestampKind:
		return nil, errors.New("only a field of the type time is written to it")
	case c.untyped && field.Type == schema.Number:
		if number, err := c.sqliteNumber(value); err == nil {
			return number, nil
		}
		return value, nil
	case c.kind == textKind:
		return c.fitText(value)
	case c.kind == numericKind && !field.Type.Ranged() && !looksNumeric(value):
		return value, nil
	}
	// An exponent could make a short text stand for millions of digits.
	if number, err := decimal.NewFromString(value); err == nil && !strings.ContainsAny(value, "eE") && number.String() == value {
		return c.number(value)
	}
	return nil, errors.New("it would be stored as a number, and read back as something else")
}

func looksNumeric(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax) && strings.ContainsAny(text, "0123456789")
}

func isJSONArray(text string) bool {
	_, ok := jsonArray(text)
	return ok
}

func jsonText(field *schema.Field, value string) string {
	var plain any = field.Format(value)
	switch {
	case field.Type == schema.Tags:
		plain = field.Split(value)
	case field.Type == schema.Number && exactFloat(value, 64), strings.IndexAny(value, "[{") == 0 && json.Valid([]byte(value)):
		return value
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain) // Strings always encode.
	return strings.TrimSpace(text.String())
}

func (c *column) member(field *schema.Field, value string) (string, error) {
	for _, member := range c.members {
		if parsed, err := field.Parse(c.decodeText(member)); err == nil && parsed == value {
			return member, nil
		}
	}
	return "", fmt.Errorf("%.40q is not one of the column's values", value)
}

// set returns the members in the column's order, which is how the server keeps them.
func (c *column) set(field *schema.Field, value string) (string, error) {
	given := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	if field.Type == schema.Tags {
		given = field.Split(value)
	}
	for i, tag := range given {
		var err error
		given[i], err = c.member(field, tag)
		if err != nil {
			return "", err
		}
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(c.members), func(m string) bool { return !slices.Contains(given, m) }), ","), nil
}

// number takes a number in the form that a field keeps.
func (c *column) number(value string) (any, error) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	switch {
	case c.kind == numericKind:
		return c.sqliteNumber(value)
	case c.kind != decimalKind && c.kind != floatKind:
		// A BIT column would take text as bytes.
		if number, ok := plainInteger(value); ok && number <= c.maxInteger && number >= uint64(max(c.minInteger, 0)) {
			return number, nil
		}
		if number, err := strconv.ParseInt(value, 10, 64); err == nil && number < 0 && number >= c.minInteger {
			return value, nil
		}
		return nil, fmt.Errorf("it is not a whole number from %d to %d", c.minInteger, c.maxInteger)
	case c.unsigned && value[0] == '-':
		return nil, errors.New("it is negative")
	case c.scale >= 0 && len(fraction) > c.scale:
		return nil, fmt.Errorf("it has %d digits after the point and the limit is %d", len(fraction), c.scale)
	case c.scale >= 0 && whole != "0" && len(whole) > c.digits-c.scale:
		return nil, fmt.Errorf("it has %d digits before the point and the limit is %d", len(whole), c.digits-c.scale)
	case c.kind == floatKind && !exactFloat(value, c.floatBits):
		return nil, errRounded
	}
	return value, nil
}

var errRounded = errors.New("it has more digits than a floating-point number keeps, so it would be rounded")

func exactFloat(value string, bits int) bool {
	number, err := strconv.ParseFloat(value, bits)
	return err == nil && strconv.FormatFloat(number, 'f', -1, bits) == value
}

func (c *column) sqliteNumber(value string) (any, error) {
	if number, err := strconv.ParseInt(value, 10, 64); err == nil && c.floatBits == 0 {
		return number, nil
	}
	if !exactFloat(value, 64) {
		return nil, errRounded
	}
	return strconv.ParseFloat(value, 64)
}

func (c *column) time(field *schema.Field, value string) (any, error) {
	moment := schema.TimeOf(value).In(field.Zone.Location)
	seconds, text := decimal.New(moment.UnixMicro(), -6).String(), moment.Format(localTime)
	_, fraction, _ := strings.Cut(text, ".")
	readsAs := func(text string) bool {
		parsed, _ := c.value(field, cell{text: text})
		return parsed == value
	}
	switch {
	case (c.kind == datetimeKind || c.kind == timestampKind) && len(fraction) > c.scale:
		return nil, fmt.Errorf("its seconds have %d digits after the point and the limit is %d", len(fraction), c.scale)
	case c.kind == timestampKind:
		if moment.Unix() < 1 || moment.Unix() >= 1<<32 {
			return nil, errTimestamp
		}
		return gorm.Expr("FROM_UNIXTIME(CAST(? AS DECIMAL(16, 6)))", seconds), nil
	case c.kind == yearKind:
		if year := strconv.Itoa(moment.Year()); readsAs(year) {
			return c.number(year)
		}
		return nil, fmt.Errorf("it is not the start of a year in %s", field.Zone)
	case c.clockLayout != "":
		text = moment.UTC().Format(c.clockLayout)
		if !readsAs(text) {
			text = field.Format(value)
		}
		return text, nil
	case c.kind == dateKind, c.declared == "date" && c.form == noForm:
		text = moment.Format(time.DateOnly)
		if !readsAs(text) {
			return nil, fmt.Errorf("it has a time of day in %s", field.Zone)
		}
		return text, nil
	case c.kind == datetimeKind:
		if !readsAs(text) {
			return nil, fmt.Errorf("%s does not name it in %s, as when the clocks go back, and the column keeps no offset", text, field.Zone)
		}
		return text, nil
	case c.kind == textKind, c.kind == numericKind && c.floatBits == 0 && !strings.Contains(c.declared, "int"):
		if c.form != noForm {
			if argument, err := c.timeAsNumber(field, value); err == nil {
				return argument, nil
			}
		}
		if !readsAs(text) {
			text = field.Format(value)
		}
		return c.fitText(text)
	}
	return c.timeAsNumber(field, value)
}

// timeAsNumber writes a time in the column's usual form, or else as Unix seconds.
func (c *column) timeAsNumber(field *schema.Field, value string) (argument any, err error) {
	form := cmp.Or(c.form, unixSeconds)
	number := form.number(schema.TimeOf(value).In(field.Zone.Location))
	// SQLite would keep a fraction in a column of integers, whose readers do not expect one.
	fractional := !number.IsInteger() && c.kind == numericKind && c.floatBits == 0 && form != julianDays
	asText := c.kind == textKind && !c.untyped
	if parsed, _ := c.value(field, cell{number.String(), !asText}); parsed != value || fractional {
		return nil, fmt.Errorf("it cannot be kept as %s: %s would not read back the same", form, number)
	}
	switch {
	case asText:
		argument, err = c.fitText(number.String())
	case c.untyped:
		argument, err = c.sqliteNumber(number.String())
	default:
		argument, err = c.number(number.String())
	}
	if err != nil {
		return nil, fmt.Errorf("as %s it is %s, and %w", form, number, err)
	}
	return argument, nil
}

var errTimestamp = errors.New("it is outside the range of TIMESTAMP, or in an hour that the session's time zone has twice")

func (c *column) fitText(value string) (any, error) {
	unit := "characters"
	if stored := c.encodeText(value); stored != value {
		if c.decodeText(stored) != value {
			return nil, errors.New("stored as UTF-8, it would be read back as latin1")
		}
		value, unit = stored, "bytes in UTF-8, and each takes the place of a character"
	}
	if c.maxChars > 0 && int64(len(value)) > c.maxChars {
		if count := utf8.RuneCountInString(value); int64(count) > c.maxChars {
			return nil, fmt.Errorf("it has %d %s", count, unit)
		}
	}
	size, lacking := len(value), -1
	if c.charset == "latin1" {
		if at := strings.IndexFunc(value, outsideLatin1); at >= 0 {
			return nil, fmt.Errorf("its character set latin1 has no %.1q; if the column is meant to hold UTF-8 and has only ASCII so far, add charset=latin1 to the DSN", value[at:])
		}
		size = utf8.RuneCountInString(value)
	} else if c.charset == "utf8" || c.charset == "utf8mb3" || c.charset == "ucs2" {
		lacking = strings.IndexFunc(value, func(r rune) bool { return r > 0xffff })
	} else if c.encoding != nil {
		encoder := c.encoding.NewEncoder()
		encoded, err := encoder.String(value)
		size = len(encoded)
		if err != nil {
			lacking = strings.IndexFunc(value, func(r rune) bool {
				_, err := encoder.String(string(r))
				return err != nil
			})
		}
	}
	if lacking >= 0 {
		return nil, fmt.Errorf("its character set %s has no %.1q", c.charset, value[lacking:])
	}
	if c.maxBytes > 0 && int64(size) > c.maxBytes {
		return nil, fmt.Errorf("it has %d bytes and the limit is %d", size, c.maxBytes)
	}
	return value, nil
}
