package read

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bytedance/sonic"

	"bole/common/schema"
)

// maxShapes bounds the layouts that are remembered, and so explained, for one file.
const maxShapes = 100

// startsJSONL looks past a few lines, so that a title or a broken first object
// costs only itself. Within a CSV value the quote would be doubled.
func startsJSONL(text *lines) bool {
	object := regexp.MustCompile(`^\{\s*"[^"]`)
	for at := range 5 {
		if next, ok := text.peek(at); ok && object.MatchString(schema.Trim(next.text)) {
			return true
		}
	}
	return false
}

func (s source) readJSONL(text *lines) error {
	shapes := map[string]*layout{}
	for ; ; text.drop(1) {
		next, ok := text.peek(0)
		if !ok {
			return text.err
		}
		if trimmed := schema.Trim(next.text); trimmed != "" {
			if err := s.readObject(next.number, trimmed, shapes); err != nil {
				return err
			}
		}
	}
}

func isBoolean(value json.RawMessage) bool {
	return string(value) == "true" || string(value) == "false"
}

// readObject takes an object's names as a header of its own.
func (s source) readObject(line int, text string, shapes map[string]*layout) error {
	var object map[string]json.RawMessage
	if sonic.ConfigStd.UnmarshalFromString(text, &object) != nil || object == nil {
		return s.reject(line, fmt.Errorf("%.60q is not one JSON object", text))
	}
	names := slices.Sorted(maps.Keys(object))
	if s.visit != nil {
		s.showObject(line, text, names, object)
		return nil
	}
	shape := strings.Join(names, "\xff")
	l, seen := shapes[shape]
	if !seen {
		l = s.match(names)
	}
	if l.err != nil {
		return s.reject(line, l.err)
	}
	if s.coll.ContentKeys && l.known == 0 {
		return s.reject(line, fmt.Errorf("%.60q has none of %s", text, strings.Join(s.coll.Names(), ", ")))
	}
	if l.key == absent && !s.coll.ContentKeys {
		return s.reject(line, fmt.Errorf("%.60q has no %s", text, s.coll.Key.Name))
	}
	if !seen && len(shapes) < maxShapes {
		shapes[shape] = l
		err := s.explain(line, l)
		if err == nil && len(shapes) == maxShapes {
			err = s.note(line, "the objects have many different sets of names; further ignored or absent ones are not listed")
		}
		if err != nil {
			return err
		}
	}
	var key string
	var err error
	if l.key != absent {
		key, err = s.coll.Key.FromJSON(object[names[l.key]])
	}
	values := make([]string, len(l.fields))
	for i, column := range l.fields {
		if column != absent && err == nil {
			// No field of a built-in collection is a yes or no.
			if value := object[names[column]]; isBoolean(value) && !s.coll.BuiltIn {
				values[i] = string(value)
			} else {
				values[i], err = s.coll.Fields[i].FromJSON(value)
			}
		}
	}
	if err != nil {
		return s.reject(line, err)
	}
	return s.record(line, key, values, l.keep)
}

func (s source) showObject(line int, text string, names []string, object map[string]json.RawMessage) {
	// A map has lost the order in which the names were written.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Index(text, `"`+a+`"`) - strings.Index(text, `"`+b+`"`) })
	cells := make([]Cell, len(names))
	for i, name := range names {
		var err error
		switch value := object[name]; {
		case isBoolean(value):
			cells[i].Text = string(value)
		case strings.HasPrefix(string(value), "["):
			err = sonic.ConfigStd.Unmarshal(value, &cells[i].List)
		default:
			cells[i].Text, err = new(schema.Field).FromJSON(value)
		}
		cells[i].Heading, cells[i].Nested = name, err != nil
	}
	s.visit(Row{Place{s.name, line}, cells})
}
