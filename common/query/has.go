package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bole/common/schema"
)

// has parses the brackets after a join's name and has.
func (p *filterParser) has(name token) (Node, bool) {
	if !p.accept("(") {
		return Node{}, false
	}
	whole, outer := p.collection, p.join
	join, rows, err := rowsOf(whole, name.text)
	if outer != "" {
		err = errors.New("has cannot stand inside another; join the two with and")
	}
	if err != nil && p.invalid == nil {
		p.invalid = errorAt(p.text, name.offset, "%v", err)
	} else if err == nil {
		p.collection, p.join = rows, join.Name
	}
	condition, ok := p.disjunction()
	p.collection, p.join = whole, outer
	switch {
	case !ok || !p.accept(")"):
		return Node{}, false
	case err != nil:
		return Node{}, true
	}
	// A join that gives one row at most, of a record or of a list's row, shows by its values that it gave one.
	var known []Node
	for _, field := range rows.Fields {
		if join.Rows != join.Name && isBelow(whole, field.Join, join) {
			known = append(known, Not(Node{Op: OpNull, Field: field.Name}))
		}
	}
	if known != nil {
		condition = And(condition, Or(known...))
	}
	if join.Rows != "" {
		condition = Node{Op: OpHas, Field: join.Rows, Args: []Node{condition}}
	}
	return condition, true
}

// rowsOf returns a join, and the fields that one of its rows has, with those that line up with them.
func rowsOf(collection *schema.Collection, name string) (*schema.Join, *schema.Collection, error) {
	of := func(join *schema.Join) *schema.Collection {
		rows, _ := collection.RowsOf(join.Rows)
		if join.Rows == "" {
			// Only the tables tell which fields line up, so an Unbound collection offers every joined one.
			rows.Fields = slices.DeleteFunc(rows.Fields, func(field schema.Field) bool {
				return field.Join == "" || !collection.Unbound && !isBelow(collection, field.Join, join)
			})
		}
		return rows
	}
	// A token knows only the joins of the fields that it sees.
	var known []string
	for i := range collection.Joins {
		join := &collection.Joins[i]
		if rows := of(join); len(rows.Fields) > 0 && strings.EqualFold(join.Name, name) {
			return join, rows, nil
		} else if len(rows.Fields) > 0 {
			known = append(known, join.Name)
		}
	}
	if known == nil {
		return nil, nil, errors.New("has tests the rows of a join, and this collection has none")
	}
	return nil, nil, fmt.Errorf("unknown join %q; has takes one of %s", name, strings.Join(known, ", "))
}

// isBelow reports whether the join with a name is another, or is joined to it at any depth.
func isBelow(collection *schema.Collection, name string, other *schema.Join) bool {
	for name != "" && name != other.Name {
		name = collection.Join(name).Parent
	}
	return name != ""
}
