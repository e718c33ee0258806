package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Key names a record, picks its shard and breaks ties. A key that is one whole number is its Number, and any
// other is a Text that KeyForms.Join has made. So two keys are the same only if they are spelled the same. Which
// spellings a collation calls equal only the database knows: a record has the one that its row is stored with.
type Key struct {
	Number uint64
	Text   string
}

// MaxKeyBytes is more than MySQL can index.
const MaxKeyBytes = 4096

// Compare orders numbers by size, texts by their bytes, and keys of several parts by one after another.
func (k Key) Compare(other Key) int {
	if k.Number != other.Number {
		return cmp.Compare(k.Number, other.Number)
	}
	return strings.Compare(k.Text, other.Text)
}

// MarshalJSON gives a number or a string, for frames, cursors and checkpoints. Replies use Collection.AppendKey.
func (k Key) MarshalJSON() ([]byte, error) {
	if k.Text != "" {
		return appendString(nil, k.Text), nil
	}
	return strconv.AppendUint(nil, k.Number, 10), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (k *Key) UnmarshalJSON(data []byte) (err error) {
	*k = Key{}
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, &k.Text)
	}
	k.Number, err = strconv.ParseUint(string(data), 10, 64)
	return err
}

// KeyForm says how one column of a key is written.
type KeyForm string

const (
	// IntegerPart is plain digits, which may have a minus.
	IntegerPart KeyForm = "integer"
	// TextPart is the column's text.
	TextPart KeyForm = "text"
	// UUIDPart is 16 bytes in lower case with dashes, and HexPart any others in lower case.
	UUIDPart KeyForm = "uuid"
	HexPart  KeyForm = "hex"
)

// KeyForms has the form of each column of a key.
type KeyForms []KeyForm

// In a key of several parts each ends in partEnd, and a text has escape before a stand-in for either byte. An
// integer has a letter for its sign and length, and if it is negative the complement of its digits. So the texts
// of keys sort as their parts do.
const (
	partEnd, escape = '\x00', '\x01'
	noDigits        = '@'
)

// Join makes a key of parts that are in their forms.
func (forms KeyForms) Join(parts []string) Key {
	if len(forms) == 1 && forms[0] != IntegerPart {
		return Key{Text: parts[0]}
	}
	text := make([]byte, 0, 64)
	for i, part := range parts {
		digits, minus := strings.CutPrefix(part, "-")
		switch {
		case forms[i] != IntegerPart:
			for _, b := range []byte(part) {
				if b <= escape {
					text, b = append(text, escape), b+1
				}
				text = append(text, b)
			}
		case minus:
			text = appendComplement(append(text, byte(noDigits-len(digits))), digits)
		default:
			text = append(append(text, byte(noDigits+len(digits))), digits...)
		}
		text = append(text, partEnd)
	}
	return Key{Text: string(text)}
}

func appendComplement(out []byte, digits string) []byte {
	for _, digit := range []byte(digits) {
		out = append(out, '0'+'9'-digit)
	}
	return out
}

// Split reverses Join. With no forms it gives the digits of the Number.
func (forms KeyForms) Split(key Key) []string {
	switch {
	case forms == nil:
		return []string{strconv.FormatUint(key.Number, 10)}
	case len(forms) == 1 && forms[0] != IntegerPart:
		return []string{key.Text}
	}
	parts, rest := make([]string, len(forms)), key.Text
	for i, form := range forms {
		var part string
		part, rest, _ = strings.Cut(rest, string(partEnd))
		switch {
		case form != IntegerPart && strings.Contains(part, string(escape)):
			parts[i] = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01").Replace(part)
		case form != IntegerPart || part == "":
			parts[i] = part
		case part[0] < noDigits:
			parts[i] = string(appendComplement([]byte("-"), part[1:]))
		default:
			parts[i] = part[1:]
		}
	}
	return parts
}

// MaxPartDigits is the most in an IntegerPart. The letter for its length must stay within ASCII.
const MaxPartDigits = 60

// KeyColumnNames returns the key's columns, be it one or several.
func (c *Collection) KeyColumnNames() []string {
	if c.KeyColumns != nil {
		return c.KeyColumns
	}
	return []string{c.Key.Column}
}

// AppendKey appends a key as replies show it: a number, a string, or for several columns an array of those.
func (c *Collection) AppendKey(out []byte, key Key) []byte {
	if c.KeyForms == nil {
		return strconv.AppendUint(out, key.Number, 10)
	}
	if len(c.KeyForms) == 1 {
		return appendString(out, key.Text)
	}
	out = append(out, '[')
	for i, part := range c.KeyForms.Split(key) {
		if c.KeyForms[i] == IntegerPart {
			out = append(append(out, part...), ',')
		} else {
			out = append(appendString(out, part), ',')
		}
	}
	return append(out[:len(out)-1], ']')
}

// KeyText returns a key as ParseKey takes it. Several columns have commas between them, or are a JSON array where that could be misread.
func (c *Collection) KeyText(key Key) string {
	parts := c.KeyForms.Split(key)
	text := strings.Join(parts, ",")
	if len(parts) > 1 && (strings.Count(text, ",") >= len(parts) || strings.HasPrefix(text, "[")) {
		return string(c.AppendKey(nil, key))
	}
	return text
}

// ShowKey names a key in a message. All but a number is in quotes, which keep it out of logs.
func (c *Collection) ShowKey(key Key) string {
	if c.KeyForms == nil {
		return fmt.Sprint(c.Key.Name, " ", key.Number)
	}
	return fmt.Sprintf("%s %.200q", c.Key.Name, c.KeyText(key))
}
