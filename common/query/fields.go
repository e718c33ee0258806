package query

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
)

// fields is some searched fields of one weight: the one with a name, or else all of some kinds.
type fields struct {
	name   string
	kinds  Kinds
	weight float32
}

func fieldsOf(field *schema.Field) fields {
	return fields{field.Name, kindOf(field.Type), float32(cmp.Or(field.Weight, 1))}
}

// in returns a condition on words that tests only some fields.
func (n Node) in(f fields) Node {
	switch {
	case n.Op.LooksForWords() && f.name != "":
		n.Field, n.In = f.name, 0
	case n.Op.LooksForWords():
		n.In = f.kinds
	case n.Args != nil:
		n.Text, n.Args = "", slices.Clone(n.Args)
		for i := range n.Args {
			n.Args[i] = n.Args[i].in(f)
		}
	}
	return n
}

// reach is the fields in which a term is looked for.
type reach struct {
	// all is every one of them, and has no weight.
	all fields
	// tags and enums have one entry for all fields of the type, or one for each if their weights differ.
	tags, enums []fields
}

func reachOf(collection *schema.Collection) (r reach) {
	for i := range collection.Fields {
		field := &collection.Fields[i]
		if !field.Searched() {
			continue
		}
		r.all.kinds |= kindOf(field.Type)
		switch field.Type {
		case schema.Tags:
			r.tags = append(r.tags, fieldsOf(field))
		case schema.Enum:
			r.enums = append(r.enums, fieldsOf(field))
		}
	}
	r.tags, r.enums = merged(r.tags), merged(r.enums)
	return r
}

// merged makes one entry of all fields of some types, if they have the same weight.
func merged(list []fields) []fields {
	var all fields
	for _, f := range list {
		if f.weight != list[0].weight {
			return list
		}
		all.kinds, all.weight = all.kinds|f.kinds, f.weight
	}
	if len(list) == 0 {
		return nil
	}
	return []fields{all}
}

// reach returns that of a term, which is the field that it names or else all.
func (p *Parser) reach(term *Term) reach {
	if term.Field == nil {
		return p.everywhere
	}
	r := reach{all: fieldsOf(term.Field)}
	switch term.Field.Type {
	case schema.Tags:
		r.tags = []fields{r.all}
	case schema.Enum:
		r.enums = []fields{r.all}
	}
	return r
}

// whole returns the fields that are tested for a whole term, which unlike its words may stand in an enum.
func (r reach) whole() fields {
	if r.all.name == "" && r.all.kinds&InEnums == 0 {
		return fields{}
	}
	return r.all
}

// named returns the field that a query may name so, by its name or a heading, or nil.
func named(collection *schema.Collection, name string) *schema.Field {
	if field, _, err := collection.Find(name); err == nil {
		if field.NoSearch {
			return nil
		}
		return field
	}
	name = fold.String(name)
	heads := func(field *schema.Field) bool {
		return !field.NoSearch && slices.ContainsFunc(field.Headers, func(header string) bool { return fold.String(strings.TrimSpace(header)) == name })
	}
	for i := range collection.Fields {
		if heads(&collection.Fields[i]) {
			return &collection.Fields[i]
		}
	}
	if heads(&collection.Key) {
		return &collection.Key
	}
	return nil
}
