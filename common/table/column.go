package table

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"bole/common/schema"
)

type kind int

const (
	// otherKind is read, but given no text: the server would round, pad or reorder it.
	otherKind kind = iota
	textKind
	enumKind
	integerKind
	// numericKind is a SQLite column that stores text as a number where it looks like one.
	numericKind
)

// column is what an existing column can hold. A limit of 0 is none.
type column struct {
	name, declared string
	kind           kind
	nullable       bool
	maxInteger     uint64
	maxChars       int64
	maxBytes       int64
	charset        string
	encoding       encoding.Encoding
	members        []string
}

// argument returns what to write so that the column reads back as value.
func (c *column) argument(field *schema.Field, value string) (any, error) {
	var fault string
	switch c.kind {
	case textKind:
		fault = c.textFault(value)
	case enumKind:
		for _, member := range c.members {
			if field.Normalize(member) == value {
				return member, nil
			}
		}
		fault = "it is not one of the column's values"
	case numericKind:
		if _, err := strconv.ParseFloat(value, 64); err == nil && strings.ContainsAny(value, "0123456789") && !c.holdsInteger(value) {
			fault = "it would be stored as a number"
		}
	case integerKind:
		if !c.holdsInteger(value) {
			fault = fmt.Sprintf("it is not a whole number from 0 to %d", c.maxInteger)
		}
	default:
		fault = "text is not written to a column of this type"
	}
	switch {
	case fault == "":
		return value, nil
	case value == "" && c.nullable:
		return nil, nil
	}
	return nil, fmt.Errorf("%s %.40q does not fit the column %s %s: %s", field.Name, value, c.name, c.declared, fault)
}

func (c *column) holdsInteger(text string) bool {
	number, ok := plainInteger(text)
	return ok && number <= c.maxInteger
}

// plainInteger reads digits with no leading zero, so that each number has one spelling.
func plainInteger(text string) (uint64, bool) {
	number, err := strconv.ParseUint(text, 10, 64)
	return number, err == nil && (text[0] != '0' || len(text) == 1)
}

func (c *column) textFault(value string) string {
	if c.maxChars > 0 && int64(len(value)) > c.maxChars {
		if count := utf8.RuneCountInString(value); int64(count) > c.maxChars {
			return fmt.Sprintf("it has %d characters", count)
		}
	}
	size, lacking := len(value), -1
	if c.charset == "utf8" || c.charset == "utf8mb3" || c.charset == "ucs2" {
		lacking = strings.IndexFunc(value, func(r rune) bool { return r > 0xffff })
	} else if c.encoding != nil {
		encoder := c.encoding.NewEncoder()
		encoded, err := encoder.String(value)
		if size = len(encoded); err != nil {
			lacking = strings.IndexFunc(value, func(r rune) bool {
				_, err := encoder.String(string(r))
				return err != nil
			})
		}
	}
	if lacking >= 0 {
		return fmt.Sprintf("its character set %s has no %.1q", c.charset, value[lacking:])
	}
	if c.maxBytes > 0 && int64(size) > c.maxBytes {
		return fmt.Sprintf("it has %d bytes and the limit is %d", size, c.maxBytes)
	}
	return ""
}
