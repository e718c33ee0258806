package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"
)

// AppendJSON appends the record as replies show it: the key, then each field,
// with tags and lists as arrays. A nil only means every field; otherwise it has the
// indexes of the fields to show.
func (c *Collection) AppendJSON(out []byte, record Record, only []int) []byte {
	out = append(appendString(append(out, '{'), c.Key.Name), ':')
	out = c.AppendKey(out, record.Key)
	for i := range c.Fields {
		if only != nil && !slices.Contains(only, i) {
			continue
		}
		out = append(appendString(append(out, ','), c.Fields[i].Name), ':')
		out = c.Fields[i].AppendJSON(out, record.Values[i])
	}
	return append(out, '}')
}

// AppendJSON appends a record's value. The tags of a list's members are merged.
func (f *Field) AppendJSON(out []byte, value string) []byte {
	if !f.List() {
		return f.AppendMember(out, value)
	}
	out = append(out, '[')
	if f.Type == Tags {
		for _, tag := range f.MergedTags(value) {
			out = append(appendString(out, tag), ',')
		}
	} else {
		for member := range f.Members(value) {
			out = append(f.AppendMember(out, member), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}

// AppendMember appends one value from Parse. An unknown number or time is null.
func (f *Field) AppendMember(out []byte, value string) []byte {
	switch {
	case f.Type.Ranged() && value == "":
		return append(out, "null"...)
	case f.Type == Number:
		return append(out, value...)
	case f.Type != Tags:
		return appendString(out, f.Format(value))
	}
	out = append(out, '[')
	if value != "" {
		for tag := range strings.SplitSeq(value, f.Separator) {
			out = append(appendString(out, tag), ',')
		}
		out = out[:len(out)-1]
	}
	return append(out, ']')
}

func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' {
			return append(out, encoder.Quote(text)...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// DecodeJSON reads back what AppendJSON wrote with every field.
func (c *Collection) DecodeJSON(data []byte) (Record, error) {
	key, values, err := c.SplitJSON(data)
	if err != nil {
		return Record{}, err
	}
	for i := range c.Fields {
		if c.Fields[i].Type == Time && !c.Fields[i].List() {
			values[i], err = c.Fields[i].Parse(values[i])
			if err != nil {
				return Record{}, err
			}
		}
	}
	parsed, err := c.ParseKey(key)
	return Record{Key: parsed, Values: values}, err
}

// SplitJSON turns a JSON object in the shape of AppendJSON into the arguments
// of NewRecord. A field that is absent or null is empty; an unknown one is an error.
func (c *Collection) SplitJSON(data []byte) (key string, values []string, err error) {
	if !utf8.Valid(data) {
		return "", nil, errors.New("the record is not UTF-8")
	}
	var object map[string]json.RawMessage
	if sonic.ConfigStd.Unmarshal(data, &object) != nil || object == nil {
		return "", nil, fmt.Errorf("%q is not a JSON object", excerpt(string(bytes.TrimSpace(data))))
	}
	values = make([]string, len(c.Fields))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field, index, err := c.Find(name)
		if err != nil {
			return "", nil, err
		}
		text, err := field.FromJSON(object[name])
		if index == KeyIndex && c.KeyColumns != nil && bytes.HasPrefix(object[name], []byte("[")) {
			text, err = string(object[name]), nil
		}
		if err != nil {
			return "", nil, err
		}
		if index == KeyIndex {
			key = text
		} else {
			values[index] = text
		}
	}
	return key, values, nil
}

// FromJSON returns the column text for one JSON value: a string, a number as it
// is written, null, or for tags an array of strings. Of a list it returns the value.
func (f *Field) FromJSON(value json.RawMessage) (string, error) {
	if !f.List() {
		return f.memberFromJSON(value)
	}
	var members []json.RawMessage
	if f.Type == Tags {
		members = append(members, value)
	} else if sonic.ConfigStd.Unmarshal(value, &members) != nil {
		return "", fmt.Errorf("%s %s is not an array", f.Name, excerpt(string(value)))
	}
	var list strings.Builder
	for _, member := range members {
		text, err := f.memberFromJSON(member)
		if err == nil && f.Type == Time {
			text, err = f.Parse(text)
		}
		if err != nil {
			return "", err
		}
		list.WriteString(text + MemberEnd)
	}
	return list.String(), nil
}

func (f *Field) memberFromJSON(value json.RawMessage) (string, error) {
	var text string
	var tags []string
	switch {
	case len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9'):
		return string(value), nil
	case f.Type == Tags && bytes.HasPrefix(value, []byte("[")):
		if sonic.ConfigStd.Unmarshal(value, &tags) != nil {
			return "", fmt.Errorf("%s %s is not an array of strings", f.Name, excerpt(string(value)))
		}
		for _, tag := range tags {
			if len(f.Split(tag)) > 1 {
				return "", fmt.Errorf("%s: the tag %q holds the separator %q; give its parts as separate tags", f.Name, excerpt(tag), f.Separator)
			}
		}
		return strings.Join(tags, f.Separator), nil
	case sonic.ConfigStd.Unmarshal(value, &text) != nil:
		return "", fmt.Errorf("%s %s is not a string", f.Name, excerpt(string(value)))
	}
	return text, nil
}
