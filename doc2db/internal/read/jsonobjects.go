package read

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// maxShapes bounds the layouts that are remembered, and so explained, for one file.
const maxShapes = 100

// objects makes records of one file's JSON objects.
type objects struct {
	source
	shapes map[string]*layout
	// explained has the notes that were given, since many shapes earn the same one.
	explained map[string]bool
	// count and line locate the current object. crowded says that the previous one started on the same line.
	count, line int
	sharesLine  bool
	sample      jsonSample
}

func newObjects(s source) *objects {
	o := &objects{source: s, shapes: map[string]*layout{}, explained: map[string]bool{}}
	o.out = func(item Item) error {
		if item.Note != "" {
			if o.explained[item.Note] {
				return nil
			}
			o.explained[item.Note] = true
		}
		if item.Err != nil && o.sharesLine {
			item.Err = fmt.Errorf("record %d: %w", o.count, item.Err)
		}
		return s.out(item)
	}
	return o
}

// read emits one object as a record, matching its member names to fields as if they were a header.
func (o *objects) read(line int, text string) error {
	o.count, o.line, o.sharesLine = o.count+1, line, line == o.line
	if err := checkJSON(text); err != nil || text[0] != '{' {
		return o.rejectSyntax(line, text, err)
	}
	flat := flatten(text)
	if o.visit != nil {
		o.show(line, flat, len(text))
		return nil
	}
	slices.SortFunc(flat.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	var shape strings.Builder
	for _, m := range flat.members {
		shape.WriteString(m.name)
		if m.nested {
			shape.WriteByte(0xfe)
		}
		shape.WriteByte(0xff)
	}
	shape.WriteString(strings.Join(flat.parents, "\xff"))
	l, seen := o.shapes[shape.String()]
	if !seen {
		l = o.layOut(flat)
	}
	switch {
	case l.err != nil:
		return o.reject(line, l.err)
	case o.mayLackKey() && l.known == 0:
		return o.reject(line, fmt.Errorf("%.60q has none of %s", text, strings.Join(o.coll.Names(), ", ")))
	case l.key == absent && !o.mayLackKey():
		return o.reject(line, fmt.Errorf("%.60q has no %s", text, o.coll.Key.Name))
	}
	if !seen && len(o.shapes) < maxShapes {
		o.shapes[shape.String()] = l
		err := o.explain(line, l)
		if err == nil && len(o.shapes) == maxShapes {
			err = o.note(line, "the objects have many different sets of names; further ignored or absent ones are not listed")
		}
		if err != nil {
			return err
		}
	}
	return o.emitObject(line, flat, l)
}

// rejectSyntax names the line of the fault, within an object of many lines.
func (o *objects) rejectSyntax(line int, text string, cause error) error {
	fault, ok := errors.AsType[*json.SyntaxError](cause)
	if !ok {
		return o.reject(line, fmt.Errorf("%.60q is not one JSON object", text))
	}
	line += strings.Count(text[:max(fault.Offset-1, 0)], "\n")
	return o.reject(line, fmt.Errorf("%w, so %.60q is not one JSON object", fault, text))
}

// layOut lets a nested member fill only a field that none of the record's own members names.
func (o *objects) layOut(flat *flatObject) *layout {
	names, own := make([]string, len(flat.members)), map[int]bool{}
	for _, m := range flat.members {
		if found, ok := o.headings.find(m.name); ok && !m.nested {
			own[found.field] = true
		}
	}
	var outdone, used []string
	for i, m := range flat.members {
		found, ok := o.headings.find(m.name)
		switch {
		case ok && m.nested && own[found.field]:
			outdone = append(outdone, m.name)
		case ok:
			names[i], used = m.name, append(used, m.name)
		case len(m.values) > 0 || !o.hasFieldBelow(m.name):
			names[i] = m.name
		}
	}
	l := o.match(names)
	l.ignored = append(l.ignored, outdone...)
	for _, parent := range flat.parents {
		_, isField := o.headings.find(parent)
		if isField && !slices.ContainsFunc(used, func(name string) bool { return name == parent || strings.HasPrefix(name, parent+"_") }) {
			l.err = fmt.Errorf("%.40q holds an object, where a value is needed; name one of its members in the config, as in %.40s_name", parent, parent)
		}
		// A nested member replaces all the fields below it, so those that it lacks are cleared.
		for i := range l.keep {
			l.keep[i] = l.keep[i] && !isBelow(&o.coll.Fields[i], parent)
		}
	}
	return l
}

func isBelow(field *schema.Field, parent string) bool {
	below := func(name string) bool { return strings.HasPrefix(name, parent+"_") }
	return below(field.Name) || slices.ContainsFunc(field.Headers, below)
}

func (o *objects) hasFieldBelow(parent string) bool {
	return slices.ContainsFunc(o.coll.Fields, func(f schema.Field) bool { return isBelow(&f, parent) })
}

func (o *objects) emitObject(line int, flat *flatObject, l *layout) error {
	var key string
	var err error
	if l.key != absent {
		key, err = flat.members[l.key].text(&o.coll.Key, true)
	}
	values := make([]string, len(l.fields))
	for i, column := range l.fields {
		if column != absent && err == nil {
			field := &o.coll.Fields[i]
			if o.coll.KeyColumns != nil && mayHoldWholeKey(o.coll, i) {
				field = &o.coll.Key
			}
			values[i], err = flat.members[column].text(field, o.coll.BuiltIn)
		}
	}
	if err != nil {
		return o.reject(line, err)
	}
	o.countNonFinite(line, flat, l)
	return o.record(line, key, values, l.keep)
}

// countNonFinite adds an object's NaN and Infinity to the file's notes on unknown values.
func (o *objects) countNonFinite(line int, flat *flatObject, l *layout) {
	for i, column := range l.fields {
		if column == absent {
			continue
		}
		values := flat.members[column].values
		if at := slices.IndexFunc(values, isNonFinite); at >= 0 {
			o.values.fields[i].unknown.add(Location{o.name, line}, values[at])
		}
	}
}
