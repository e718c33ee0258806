package schema

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"bole/common/fold"
)

// ParseKey reads a key as a person or a file gives it. One of several columns has commas between them, or is a JSON array.
func (c *Collection) ParseKey(text string) (Key, error) {
	if c.KeyForms == nil {
		number, err := c.parseNumberKey(text)
		return Key{Number: number}, err
	}
	if len(c.KeyForms) == 1 {
		return c.ParseKeyParts([]string{text})
	}
	var array []json.RawMessage
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &array) != nil {
		return c.ParseKeyParts(strings.Split(text, ","))
	}
	parts := make([]string, len(array))
	for i, raw := range array {
		var err error
		parts[i], err = c.Key.memberFromJSON(raw)
		if err != nil {
			return Key{}, err
		}
	}
	return c.ParseKeyParts(parts)
}

// parseNumberKey takes the forms that lose nothing, such as full-width digits and "7.0", and refuses the others.
func (c *Collection) parseNumberKey(text string) (uint64, error) {
	key, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		digits := fold.Value(Trim(text))
		if whole, fraction, _ := strings.Cut(digits, "."); strings.Trim(fraction, "0") == "" {
			key, err = strconv.ParseUint(whole, 10, 64)
		}
		switch _, notNumber := strconv.ParseFloat(digits, 64); {
		case digits == "":
			return 0, fmt.Errorf("%s is empty", c.Key.Name)
		case notNumber == nil && strings.Contains(digits, "e"):
			return 0, fmt.Errorf("%s %q is in scientific notation, which loses digits; format the column as text and save it again", c.Key.Name, text)
		}
	}
	if err != nil || key > c.MaxKey {
		return 0, fmt.Errorf("%s %q is not a whole number from 0 to %d", c.Key.Name, excerpt(text), c.MaxKey)
	}
	return key, nil
}

var integerPart = regexp.MustCompile(`^(-?)0*(\d+)$`)

// ParseKeyParts takes the text of each column of a key that is not one whole number. It takes over parts.
func (c *Collection) ParseKeyParts(parts []string) (Key, error) {
	columns := c.KeyColumnNames()
	if len(parts) != len(c.KeyForms) {
		return Key{}, fmt.Errorf("%s %q has %d parts; write its %s with commas between them", c.Key.Name, excerpt(strings.Join(parts, ",")), len(parts), strings.Join(columns, " and "))
	}
	for i, part := range parts {
		var fault string
		parts[i], fault = c.KeyForms[i].parse(part)
		if fault != "" {
			return Key{}, fmt.Errorf("%s %q %s", columns[i], excerpt(part), fault)
		}
	}
	key := c.KeyForms.Join(parts)
	if len(key.Text) > MaxKeyBytes {
		return Key{}, fmt.Errorf("%s has %d bytes; the limit is %d", c.Key.Name, len(key.Text), MaxKeyBytes)
	}
	return key, nil
}

func (form KeyForm) parse(text string) (part, fault string) {
	switch form {
	case IntegerPart:
		match := integerPart.FindStringSubmatch(Trim(text))
		switch {
		case match == nil || len(match[2]) > MaxPartDigits:
			return "", "is not a whole number"
		case match[2] == "0":
			return "0", ""
		}
		return match[1] + match[2], ""
	case UUIDPart:
		raw, err := hex.DecodeString(strings.ReplaceAll(strings.Trim(Trim(text), "{}"), "-", ""))
		if err != nil || len(raw) != UUIDBytes {
			return "", "is not a UUID, which has 32 hexadecimal digits"
		}
		return FormatUUID(raw), ""
	case HexPart:
		raw, err := hex.DecodeString(Trim(text))
		if err != nil {
			return "", "is not bytes in hexadecimal digits"
		}
		return hex.EncodeToString(raw), ""
	}
	if !utf8.ValidString(text) {
		return "", "is not UTF-8"
	}
	return text, ""
}

// UUIDBytes is the length of a UUID.
const UUIDBytes = 16

// FormatUUID returns so many bytes as a UUIDPart.
func FormatUUID(raw []byte) string {
	digits := hex.EncodeToString(raw)
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}
