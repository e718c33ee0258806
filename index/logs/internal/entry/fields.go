package entry

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/bytedance/sonic"
)

// Fields reads those of one entry after another.
type Fields struct {
	// Pattern may be nil. Its groups come before any other field of the same name.
	Pattern *regexp.Regexp

	named   []field
	members map[string]sonic.NoCopyRawMessage
}

type field struct{ name, value string }

// Read takes an entry's text, into which the fields then point.
func (f *Fields) Read(text string) {
	f.named = f.named[:0]
	clear(f.members)
	if f.Pattern != nil {
		names := f.Pattern.SubexpNames()
		for i, found := 1, f.Pattern.FindStringSubmatchIndex(text); 2*i < len(found); i++ {
			if names[i] != "" && found[2*i] >= 0 {
				f.named = append(f.named, field{names[i], text[found[2*i]:found[2*i+1]]})
			}
		}
	}
	line, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(line, "{") {
		f.readCombined(line)
	} else if sonic.UnmarshalString(line, &f.members) != nil {
		clear(f.members)
	}
}

// readCombined reads nginx's and Apache's: client - user [time] "method path protocol" status bytes "referer" "agent".
func (f *Fields) readCombined(line string) {
	head, rest, found := strings.Cut(line, `] "`)
	if !found || strings.Count(head, " ") != 4 || !strings.Contains(head, " [") {
		return
	}
	request, rest := cutQuoted(rest)
	status, rest, _ := strings.Cut(strings.TrimPrefix(rest, " "), " ")
	if len(status) != 3 || strings.Trim(status, "0123456789") != "" {
		return
	}
	client, _, _ := strings.Cut(head, " ")
	method, target, _ := strings.Cut(request, " ")
	path, _, _ := strings.Cut(target, " HTTP/")
	size, rest, _ := strings.Cut(strings.TrimSuffix(rest, "\r"), " ")
	referer, rest := cutQuoted(strings.TrimPrefix(rest, `"`))
	agent, _ := cutQuoted(strings.TrimPrefix(rest, ` "`))
	for _, part := range [...]field{{"client", client}, {"method", method}, {"path", path}, {"status", status}, {"bytes", size}, {"referer", referer}, {"agent", agent}} {
		if part.value != "" {
			f.named = append(f.named, part)
		}
	}
}

// cutQuoted cuts at the first quote that no backslash escapes.
func cutQuoted(text string) (quoted, rest string) {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return text[:at], text[at+1:]
		}
	}
	return "", ""
}

// Get returns a field's value as text, which is empty if the entry lacks it.
func (f *Fields) Get(name string) string {
	for _, field := range f.named {
		if field.name == name {
			return field.value
		}
	}
	var text string
	if raw := f.members[name]; len(raw) > 0 && (raw[0] != '"' && raw[0] != 'n' || sonic.Unmarshal(raw, &text) != nil) {
		return string(raw)
	}
	return text
}

// JSON returns a copy of every field. The entry's text must have been valid UTF-8.
func (f *Fields) JSON() map[string]json.RawMessage {
	all := make(map[string]json.RawMessage, len(f.named)+len(f.members))
	for name, raw := range f.members {
		if json.Valid(raw) {
			all[strings.Clone(name)] = slices.Clone([]byte(raw))
		}
	}
	for _, field := range slices.Backward(f.named) {
		all[field.name], _ = sonic.Marshal(field.value)
	}
	return all
}
