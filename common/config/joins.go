package config

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"bole/common/query"
	"bole/common/schema"
)

// maxJoins keeps the longest path within the 61 tables that MySQL joins, with the foreign keys above it.
const maxJoins = 32

// sqlName is a name with backquotes or without.
const sqlName = "\\s*(`(?:[^`]|``)+`|[^\\s`.=<>!()'\"]+)\\s*"

var (
	qualifiedName = regexp.MustCompile(`^` + sqlName + `\.` + sqlName + `$`)
	equation      = regexp.MustCompile(`^` + sqlName + `\.` + sqlName + `=` + sqlName + `\.` + sqlName + `$`)
)

func unquote(name string) string {
	if name[0] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

// where returns a condition, without the end of a statement that may have been copied with it.
func (r *reader) where(node *yaml.Node) string {
	return strings.TrimRight(strings.TrimSpace(r.text(node, "")), "; \n")
}

// source returns the join that a config calls so, or the empty name for the collection's table.
func source(c *schema.Collection, name string) (join string, known bool) {
	if j := c.Join(name); j != nil {
		return j.Name, true
	}
	return "", strings.EqualFold(name, c.Table)
}

func sources(c *schema.Collection) string {
	names := []string{c.Table}
	for _, j := range c.Joins {
		names = append(names, j.Name)
	}
	return strings.Join(names, ", ")
}

// join reads the next one of a collection.
func (r *reader) join(c *schema.Collection, e entry) schema.Join {
	name := e.name.Value
	example := name + ".id = " + c.Table + "." + name + "_id"
	set := r.settings(e.value, "{on: "+example+"}", "table", "on", "where")
	j := schema.Join{Name: name, Table: r.text(set["table"], name), Where: r.where(set["where"]), Line: e.name.Line}
	switch {
	case !query.IsFieldName(name):
		r.refuse(e.name, "%q cannot stand in a filter, so it cannot name a join; use letters, digits and _, and give the SQL name as table", name)
	case strings.EqualFold(name, c.Table):
		r.refuse(e.name, "%s is the collection's own table; to join it again, give the join another name and table: %[1]s", name)
	case len(c.Joins) == maxJoins:
		r.refuse(e.name, "a collection has at most %d joins", maxJoins)
	case absent(set["on"]):
		r.refuse(e.name, "the join %s has no on; add one such as on: %s", name, example)
	}
	if r.err != nil {
		return j
	}
	sides := equation.FindStringSubmatch(r.text(set["on"], ""))
	if sides == nil {
		r.refuse(set["on"], "on equates two columns, each after its table, such as %s; put any further condition in where", example)
		return j
	}
	own, other := sides[1:3], sides[3:5]
	if !strings.EqualFold(unquote(own[0]), name) {
		own, other = other, own
	}
	parent, known := source(c, unquote(other[0]))
	if !strings.EqualFold(unquote(own[0]), name) {
		r.refuse(set["on"], "one side of on must be a column of this join, written as %s.COLUMN", name)
	} else if !known {
		r.refuse(set["on"], "%s is neither the collection's table nor an earlier join; the other side of on can be of %s", unquote(other[0]), sources(c))
	}
	j.Column, j.Parent, j.ParentColumn = unquote(own[1]), parent, unquote(other[1])
	return j
}

// joinedColumn parts a field's column from the join before it. Without joins, a point is part of the column's name.
func (r *reader) joinedColumn(c *schema.Collection, field *schema.Field, at *yaml.Node) {
	parts := qualifiedName.FindStringSubmatch(field.Column)
	if parts == nil || c.Joins == nil {
		return
	}
	join, known := source(c, unquote(parts[1]))
	if !known {
		r.refuse(at, "the column %s is of no join; write one of %s before the point", field.Column, sources(c))
	}
	field.Join, field.Column = join, unquote(parts[2])
}
