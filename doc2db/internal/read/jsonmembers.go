package read

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// maxDepth bounds the work on one object. What lies deeper is kept as JSON text.
const maxDepth = 16

// member is all the values that an object has under one path, such as work_company.
type member struct {
	name string
	// values are JSON scalars. An empty array or object has none.
	values []string
	// listed says that an array is on the path, and nested that an object is, below the record.
	listed, nested bool
}

// flatObject is a record without nesting.
type flatObject struct {
	members []member
	index   map[string]int
	// parents names the record's own members that hold objects, or are empty arrays.
	parents []string
}

// flatten takes a valid JSON object. Of two of its own members with one name the
// last counts, and such a member counts before a nested one.
func flatten(object string) *flatObject {
	flat := &flatObject{index: map[string]int{}}
	for name, value := range children(object) {
		if at, repeated := flat.index[name]; repeated {
			flat.members[at] = member{name: name}
		}
		flat.add(member{name: name}, name, value.text, 0)
	}
	return flat
}

func (f *flatObject) add(path member, top, value string, depth int) {
	if value[0] != '{' && value[0] != '[' || depth == maxDepth {
		m := f.member(path)
		if m.nested == path.nested {
			m.values, m.listed = append(m.values, value), m.listed || path.listed
		}
		return
	}
	empty := true
	for name, child := range children(value) {
		inner := member{name: path.name, listed: true, nested: path.nested}
		if value[0] == '{' {
			inner = member{name: path.name + "_" + name, listed: path.listed, nested: true}
		}
		empty = false
		f.add(inner, top, child.text, depth+1)
	}
	if empty {
		f.member(path).listed = true
	}
	if (empty || value[0] == '{') && (len(f.parents) == 0 || f.parents[len(f.parents)-1] != top) {
		f.parents = append(f.parents, top)
	}
}

func (f *flatObject) member(path member) *member {
	at, ok := f.index[path.name]
	if !ok {
		at, f.index[path.name] = len(f.members), len(f.members)
		f.members = append(f.members, path)
	}
	return &f.members[at]
}

// texts returns the values that are not empty.
func (m *member) texts() []string {
	texts := make([]string, 0, len(m.values))
	for _, value := range m.values {
		if text := scalarText(value); filled(text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// text gives the member as a cell of the field. Only tags and text take several values.
func (m *member) text(field *schema.Field, builtIn bool) (string, error) {
	if !m.listed && len(m.values) == 1 {
		// No field of a built-in collection is a yes or no.
		if value := m.values[0]; builtIn && (value == "true" || value == "false") {
			return field.FromJSON(json.RawMessage(value))
		}
		return scalarText(m.values[0]), nil
	}
	texts := m.texts()
	switch field.Type {
	case schema.KeyType:
		if len(texts) > 1 {
			array, err := json.Marshal(texts)
			return string(array), err
		}
	case schema.Text:
		return strings.Join(texts, "\n"), nil
	case schema.Tags:
		for _, tag := range texts {
			// A lone nested value is a cell like any other, which may list tags.
			if len(field.Split(tag)) > 1 && (len(texts) > 1 || !m.nested) {
				return "", fmt.Errorf("%s: the tag %.40q holds the separator %q; give its parts as separate tags", field.Name, tag, field.Separator)
			}
		}
		return strings.Join(texts, field.Separator), nil
	}
	if len(slices.Compact(slices.Clone(texts))) > 1 {
		return "", fmt.Errorf("%s has several values, such as %.40q, and only tags and text take a list", field.Name, texts[:2])
	}
	return strings.Join(texts[:min(len(texts), 1)], ""), nil
}
