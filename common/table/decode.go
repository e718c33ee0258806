package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"bole/common/schema"
)

// selected returns the SQL that reads a column in full, whatever the session's settings.
func (db *DB) selected(alias string, c *column) string {
	switch name := db.qualified(alias, c.name); {
	case db.mysql == nil:
		// An expression has no declared type, by which the driver would make a time in UTC or a bool.
		return "+" + name
	case c.kind == timestampKind:
		// The session keeps its zone, since views, defaults and triggers depend on it.
		return "UNIX_TIMESTAMP(" + name + ")"
	case c.kind == bitKind:
		return name + " + 0"
	case c.kind == floatKind:
		// The server prints only six digits of a FLOAT.
		return name + " + 0e0"
	default:
		return name
	}
}

// cell is a value as either driver gives it. NULL is the zero cell.
type cell struct {
	text    string
	numeric bool
}

// Scan implements sql.Scanner.
func (c *cell) Scan(source any) error {
	switch value := source.(type) {
	case nil:
		*c = cell{}
	case string:
		*c = cell{text: value}
	case []byte:
		*c = cell{text: string(value)}
	case int64:
		*c = cell{strconv.FormatInt(value, 10), true}
	case float64:
		*c = cell{strconv.FormatFloat(value, 'f', -1, 64), true}
	default:
		*c = cell{fmt.Sprint(value), true}
	}
	if !utf8.ValidString(c.text) {
		c.text = strings.ToValidUTF8(c.text, "\ufffd")
	}
	return nil
}

// text returns what a cell of the column says. A zero date is empty, like NULL.
func (c *column) text(stored cell) string {
	switch text := stored.text; {
	case text == "", c.kind == yearKind && text == "0":
		return ""
	case c.kind == floatKind && c.floatBits == 32:
		number, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(number, 'f', -1, 32)
	case c.kind == decimalKind:
		number, _ := decimal.NewFromString(text)
		return number.String()
	case c.kind == timestampKind:
		seconds, _ := decimal.NewFromString(text)
		if seconds.IsZero() {
			return ""
		}
		return schema.TimeValue(time.UnixMicro(seconds.Shift(6).IntPart()))
	case (c.kind == dateKind || c.kind == datetimeKind) && zeroDate(text):
		return ""
	default:
		return c.decodeText(text)
	}
}

func zeroDate(text string) bool {
	return strings.HasPrefix(text, "0000-00-00") && strings.Trim(text, "0-:. ") == ""
}

// value returns a cell as the field keeps it. With an error the value is unknown.
func (c *column) value(field *schema.Field, stored cell) (string, error) {
	text := c.text(stored)
	if c.json && (text == "null" || strings.HasPrefix(text, `"`)) {
		var plain string
		if json.Unmarshal([]byte(text), &plain) == nil {
			text = plain
		}
	} else if c.json && field.Type == schema.Tags && strings.HasPrefix(text, "{") {
		return "", fmt.Errorf("%s %.40q is a JSON object, not an array", field.Name, text)
	}
	switch {
	case text == "":
	case field.Type == schema.Tags && c.kind == setKind:
		text = strings.ReplaceAll(text, ",", field.Separator)
	case field.Type == schema.Tags:
		if members, ok := jsonArray(text); ok {
			text = strings.Join(members, field.Separator)
		}
	case field.Type != schema.Time, c.kind == timestampKind:
	case zeroDate(text):
		text = ""
	case c.kind == yearKind:
		text += "-01-01"
	default:
		if moment, ok := c.fromClock(text); ok {
			return schema.TimeValue(moment), nil
		}
		if number, ok := c.timeNumber(stored); ok {
			value, err := fromNumber(number, c.form, field.Zone.Location)
			if err != nil {
				return "", fmt.Errorf("%s %.40q %w", field.Name, text, err)
			}
			return field.Parse(value)
		}
	}
	return field.Parse(text)
}

// jsonArray returns the members of text if it is a JSON array. One that is no string is given as JSON.
func jsonArray(text string) (members []string, ok bool) {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "[") {
		return nil, false
	}
	var array []json.RawMessage
	if json.Unmarshal([]byte(text), &array) != nil {
		return nil, false
	}
	for _, raw := range array {
		var member string
		var compact bytes.Buffer
		if json.Unmarshal(raw, &member) != nil && json.Compact(&compact, raw) == nil {
			member = compact.String()
		}
		members = append(members, member)
	}
	return members, true
}
