package config

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
)

const (
	// DefaultZone is that of a config without time_zone.
	DefaultZone = "Asia/Shanghai"
	// maxWeight keeps scores far inside the precision of a float32.
	maxWeight = 1000
)

func readCollections(node *yaml.Node, zone *time.Location) (collections []*schema.Collection, _ error) {
	r := new(reader)
	builtIns := []*schema.Collection{schema.Users(), schema.Documents(schema.Zone{Location: zone})}
	for _, e := range r.entries(node, "jobs: {table: job, …}") {
		if !schema.IsCollectionName(e.name.Value) {
			r.refuse(e.name, "%q cannot name a collection; use up to 64 letters, digits, _ and -", e.name.Value)
		}
		set := r.settings(e.value, "table: job", "table", "key", "key_header", "key_from", "where", "joins", "fields", "boosts", "engine", "opensearch")
		builtIn := slices.IndexFunc(builtIns, func(c *schema.Collection) bool { return c.Name == e.name.Value })
		if builtIn >= 0 && onlyPlacement(set) {
			builtIns[builtIn].Placement = r.placement(set)
		} else {
			collections = append(collections, r.collection(e, set, schema.Zone{Location: zone}))
		}
	}
	for _, builtIn := range builtIns {
		if !slices.ContainsFunc(collections, func(c *schema.Collection) bool { return strings.EqualFold(c.Name, builtIn.Name) }) {
			collections = append(collections, builtIn)
		}
	}
	return collections, r.err
}

func (r *reader) collection(e entry, set map[string]*yaml.Node, zone schema.Zone) *schema.Collection {
	c := &schema.Collection{Name: e.name.Value, Table: r.text(set["table"], e.name.Value), MaxKey: math.MaxUint64, Unbound: true}
	r.key(c, set)
	c.Where = r.where(set["where"])
	if c.Where != "" {
		c.WhereLine = set["where"].Line
	}
	for _, e := range r.entries(set["joins"], "company: {on: company.id = candidate.company_id}") {
		c.Joins = append(c.Joins, r.join(c, e))
	}
	switch from := r.text(set["key_from"], "column"); from {
	case "column", "content":
		c.ContentKeys = from == "content"
		if c.ContentKeys && c.KeyColumns != nil {
			r.refuse(set["key_from"], "key_from: content makes a key of one column, and this one has several")
		}
	default:
		r.refuse(set["key_from"], "key_from is %q; it must be column or content", from)
	}
	for _, e := range r.entries(set["fields"], "title: {type: text}") {
		field := r.field(e, zone)
		if strings.EqualFold(field.Name, c.Key.Name) {
			r.refuse(e.name, "%s is the key, which is always a field; remove it here", field.Name)
		}
		r.joinedColumn(c, &field, e.name)
		c.Fields = append(c.Fields, field)
	}
	if len(c.Fields) == 0 {
		r.refuse(e.name, "the collection %s has no fields; add some under fields, such as title: {type: text}", c.Name)
	}
	c.Boosts = r.boosts(c, set["boosts"])
	c.Placement = r.placement(set)
	return c
}

// key reads one column or several. Only the profiles keep the owner's uid % N.
func (r *reader) key(c *schema.Collection, set map[string]*yaml.Node) {
	columns := []string{"id"}
	if node := set["key"]; !absent(node) && node.Kind == yaml.SequenceNode {
		columns = r.list(node)
	} else if !absent(node) {
		columns[0] = r.text(node, "")
	}
	c.Key = schema.Field{Name: "id", Type: schema.KeyType, Headers: r.list(set["key_header"])}
	users := schema.Users()
	c.Hashed = c.Name != users.Name || !slices.Equal(columns, users.KeyColumnNames())
	for i, column := range columns {
		if slices.ContainsFunc(columns[:i], func(earlier string) bool { return strings.EqualFold(earlier, column) }) {
			r.refuse(set["key"], "%s stands twice in the key", column)
		}
	}
	switch {
	case len(columns) == 0:
		r.refuse(set["key"], "key is a column, or a list of them such as [org, number]")
	case len(columns) > 1:
		c.KeyColumns = columns
	case query.IsFieldName(columns[0]):
		c.Key.Name, c.Key.Column, c.RowColumn = columns[0], columns[0], columns[0]
	default:
		c.Key.Column, c.RowColumn, c.Key.Headers = columns[0], columns[0], append(c.Key.Headers, columns[0])
	}
}

// boosts reads a list of factor:filter. With a space after the colon, YAML makes a mapping of one.
func (r *reader) boosts(c *schema.Collection, node *yaml.Node) (boosts []string) {
	if absent(node) {
		return nil
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item.Kind != yaml.MappingNode {
			boosts = append(boosts, r.text(item, ""))
			continue
		}
		for pair := range slices.Chunk(item.Content, 2) {
			boosts = append(boosts, r.text(pair[0], "")+":"+r.text(pair[1], ""))
		}
	}
	if r.err != nil {
		return nil
	}
	if _, err := query.ParseBoosts(c, boosts, query.NewClock()); err != nil {
		r.refuse(node, "boosts: %v", err)
	}
	return boosts
}

func (r *reader) field(e entry, zone schema.Zone) schema.Field {
	if !query.IsFieldName(e.name.Value) {
		r.refuse(e.name, "%q cannot stand in a filter, so it cannot name a field; use letters, digits and _, start with no digit, "+
			"and give the SQL name as column", e.name.Value)
	}
	set := r.settings(e.value, "{type: text}", "type", "column", "header", "weight", "separator", "order", "aliases", "suffix", "search", "format", "unit")
	f := schema.Field{
		Name: e.name.Value, Type: schema.Type(r.text(set["type"], "")), Column: r.text(set["column"], e.name.Value), Headers: r.list(set["header"]), Line: e.name.Line,
	}
	switch f.Type {
	case schema.Text:
		f.Weight, f.HTML = 1, r.choice(set["format"], "format", "plain", "html") == "html"
	case schema.Tags:
		f.Separator = r.text(set["separator"], "|")
	case schema.Enum:
		r.enum(&f, set)
	case schema.Time:
		f.Zone = zone
	case schema.Number:
		f.Unit = fold.String(schema.Trim(r.text(set["unit"], "")))
		if strings.ContainsFunc(f.Unit, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsDigit(r) }) {
			r.refuse(set["unit"], "a unit has no space and no digit, such as 年 or k")
		}
	default:
		at := e.name
		if set["type"] != nil {
			at = set["type"]
		}
		r.refuse(at, "the type of %s is %q; it must be text, tags, enum, number or time", f.Name, f.Type)
	}
	f.NoSearch = r.choice(set["search"], "search", "true", "false") == "false"
	if node := set["weight"]; !absent(node) {
		var err error
		f.Weight, err = strconv.ParseFloat(r.text(node, ""), 64)
		if err != nil || !(f.Weight > 0 && f.Weight <= maxWeight) {
			r.refuse(node, "weight must be a number above 0 and at most %d", maxWeight)
		}
	}
	for _, only := range [][2]string{
		{"weight", "text, tags and enum"}, {"format", "text"}, {"unit", "number"}, {"separator", "tags"}, {"order", "enum"}, {"aliases", "enum"}, {"suffix", "enum"},
	} {
		if node := set[only[0]]; node != nil && !strings.Contains(only[1], string(f.Type)) {
			r.refuse(node, "%s is for %s fields, and the type of %s is %s", only[0], only[1], f.Name, f.Type)
		}
	}
	return f
}

// enum reads aliases as groups whose first spelling is shown: [[男, m]] or {男: [m]}.
func (r *reader) enum(f *schema.Field, set map[string]*yaml.Node) {
	f.Suffix = r.text(set["suffix"], "")
	add := func(node *yaml.Node, group []string) {
		if len(group) < 2 {
			r.refuse(node, "a group of aliases is a list of two or more, such as [本科, 学士]")
		}
		for _, spelling := range group {
			if shown, taken := f.Aliases[fold.Value(spelling)]; taken && shown != group[0] {
				r.refuse(node, "%s is an alias of %s already", spelling, shown)
			}
			f.Aliases[fold.Value(spelling)] = group[0]
		}
	}
	f.Aliases = map[string]string{}
	if node := set["aliases"]; node != nil && node.Kind == yaml.SequenceNode {
		for _, group := range node.Content {
			add(group, r.list(group))
		}
	} else {
		for _, e := range r.entries(node, "{本科: [学士]}") {
			add(e.name, append(r.list(e.name), r.list(e.value)...))
		}
	}
	for _, value := range r.list(set["order"]) {
		value = f.Normalize(value)
		if slices.Contains(f.Order, value) {
			r.refuse(set["order"], "%s stands twice in the order", value)
		}
		f.Order = append(f.Order, value)
	}
	if len(f.Order) == 1 {
		r.refuse(set["order"], "order is a list of two or more values, least first, such as [本科, 硕士]")
	}
}

func readZone(node *yaml.Node) (*time.Location, error) {
	r := new(reader)
	zone, err := time.LoadLocation(r.text(node, DefaultZone))
	if err != nil || zone == time.Local {
		r.refuse(node, "unknown time_zone %q; write a name such as %s or UTC", node.Value, DefaultZone)
	}
	return zone, r.err
}
