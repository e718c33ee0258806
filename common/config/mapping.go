package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bole/common/schema"
)

// reader walks the YAML's nodes. It keeps the first mistake in err and goes on
// with empty values, so its user checks once.
type reader struct{ err error }

func (r *reader) refuse(node *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
	}
}

// entry is a name of a mapping with its value.
type entry struct{ name, value *yaml.Node }

// resolve follows an alias.
func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

func absent(node *yaml.Node) bool { return node == nil || node.IsZero() || node.Tag == "!!null" }

// entries returns a mapping in its order. example shows how to write one.
func (r *reader) entries(node *yaml.Node, example string) (entries []entry) {
	node = resolve(node)
	if absent(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		r.refuse(node, "expected names with values, such as %s, with a plain colon and a space after it", example)
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if i := slices.IndexFunc(entries, func(e entry) bool { return strings.EqualFold(e.name.Value, pair[0].Value) }); i >= 0 {
			r.refuse(pair[0], "%s stands on line %d already; name it once", pair[0].Value, entries[i].name.Line)
		}
		entries = append(entries, entry{pair[0], resolve(pair[1])})
	}
	return entries
}

// settings returns a mapping whose names must be known.
func (r *reader) settings(node *yaml.Node, example string, known ...string) map[string]*yaml.Node {
	settings := map[string]*yaml.Node{}
	for _, e := range r.entries(node, example) {
		if strings.ContainsAny(e.name.Value, ":：") {
			r.refuse(e.name, "%q needs a plain colon with a space after it", e.name.Value)
		} else if !slices.Contains(known, e.name.Value) {
			r.refuse(e.name, "unknown setting %s; the settings here are %s", e.name.Value, strings.Join(known, ", "))
		}
		settings[e.name.Value] = e.value
	}
	return settings
}

// text returns one value that is not empty, or fallback if none is given.
func (r *reader) text(node *yaml.Node, fallback string) string {
	node = resolve(node)
	if absent(node) {
		return fallback
	}
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		r.refuse(node, "expected one value that is not empty")
	}
	return node.Value
}

// choice returns one of a setting's choices, in any letter case, and by default the first.
func (r *reader) choice(node *yaml.Node, setting string, choices ...string) string {
	chosen := strings.ToLower(r.text(node, choices[0]))
	if !slices.Contains(choices, chosen) {
		r.refuse(node, "%s is %q; it must be %s", setting, chosen, strings.Join(choices, " or "))
	}
	return chosen
}

// list returns a sequence of texts. It reads a single value as a list of one.
func (r *reader) list(node *yaml.Node) (items []string) {
	node = resolve(node)
	if absent(node) {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return []string{schema.Trim(r.text(node, ""))}
	}
	for _, item := range node.Content {
		items = append(items, schema.Trim(r.text(item, "")))
		if items[len(items)-1] == "" {
			r.refuse(item, "an item of the list is empty")
		} else if item.Style == 0 && strings.Contains(item.Value, "，") {
			r.refuse(item, "%q holds a full-width comma; part items with a plain one, or put this one in quotes", item.Value)
		}
	}
	return items
}
