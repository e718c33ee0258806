package schema

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits on what Bole itself writes. They are the sizes of the columns that it
// creates, and hold on SQLite too, so that a file imports alike everywhere.
const (
	MaxTagsBytes = 65535
	MaxEnumChars = 191
	// MaxTextBytes, doubled by escaping, fits MySQL's smallest default packet.
	MaxTextBytes = 1 << 20
)

// Record is one row of a collection.
type Record struct {
	Key Key
	// Row is the value of the collection's RowColumn, if that is a number, or 0 before the row is stored.
	Row int64
	// Values has each of the collection's Fields, as Parse gives it.
	Values []string
	// Links names the other rows whose change may change the record, in ascending order. Only a follower reads them.
	Links []Link
}

// Link is a hash that stands for a row of some table. A collision costs only a needless read.
type Link uint32

// NewRecord checks and normalizes a record that is about to be written. values
// has the text of each of the collection's Fields, and the record takes it over.
func (c *Collection) NewRecord(key string, values []string) (Record, error) {
	parsed, err := c.ParseKey(key)
	if err != nil {
		return Record{}, err
	} else if Trim(key) == "" {
		return Record{}, fmt.Errorf("%s is empty", c.Key.Name)
	}
	for i := range c.Fields {
		values[i], err = c.Fields[i].Parse(values[i])
		if err != nil {
			return Record{}, err
		}
		if err := c.Fields[i].check(values[i]); err != nil {
			return Record{}, err
		}
	}
	return Record{Key: parsed, Values: values}, nil
}

func (f *Field) check(value string) error {
	var fault string
	switch {
	case !utf8.ValidString(value):
		fault = "is not UTF-8"
	case strings.ContainsRune(value, 0):
		fault = "holds a NUL character"
	case f.Type == Tags && len(value) > MaxTagsBytes:
		fault = fmt.Sprintf("has %d bytes; the limit is %d", len(value), MaxTagsBytes)
	case f.Type == Text && len(value) > MaxTextBytes:
		fault = fmt.Sprintf("has %d bytes; the limit is %d", len(value), MaxTextBytes)
	case f.Type == Enum && utf8.RuneCountInString(value) > MaxEnumChars:
		fault = fmt.Sprintf("has %d characters; the limit is %d", utf8.RuneCountInString(value), MaxEnumChars)
	default:
		return nil
	}
	return fmt.Errorf("%s %q %s", f.Name, excerpt(value), fault)
}

// excerpt shortens a value for a message.
func excerpt(value string) string {
	const shown = 40
	if characters := []rune(value); len(characters) > shown {
		return string(characters[:shown]) + "…"
	}
	return value
}
