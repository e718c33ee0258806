package opensearch

import (
	"fmt"
	"math"
	"slices"

	"bole/common/schema"
)

// Format is the version of what an index holds. It is part of the generation, so another builds a new index.
const Format = 1

// The fields that every document has.
const (
	keyField = "key"
	// shardField has the Bole shard whose follower writes the document, rowField the SQL row's id, and linksField the record's Links.
	shardField, rowField, linksField = "shard", "row", "links"
	// recordField has the record, or only its stamp if it is in largeField.
	recordField, largeField, stampField = "record", "large", "stamp"
	// clippedField has the index of each field in which some value is clipped.
	clippedField = "clipped"
	// repeatedField has, in the row of a join, the index of each field whose value an earlier row has too.
	repeatedField = "repeated"
)

// column is the fields of OpenSearch that hold one of a collection's. A name is empty where the type needs none.
// They are numbered, so a user's names mean nothing to OpenSearch.
type column struct {
	*schema.Field
	index int
	// path is that of the join's rows in which the fields are, with a dot, or is empty.
	path string
	// value has an enum's as it is spelled, or a ranged's exact.
	value string
	// term has the termOf each tag, enum value or short text. spelling has the folded value, partEnd and the
	// value, where the two differ or the column keepsSpellings.
	term, spelling string
	// words has tokens.
	words string
	// number has a ranged's near, or a text's length in tokens.
	number string
	// place and sound are what an enum sorts by: its value's place in the Order or, if it has none, its pinyinKey.
	place, sound string
}

func newColumn(field *schema.Field, index int, path string) *column {
	c := &column{Field: field, index: index, path: path}
	name := func(kind string) string { return fmt.Sprint(path, kind, index) }
	switch field.Type {
	case schema.Tags:
		c.term, c.words = name("t"), name("w")
	case schema.Enum:
		c.value, c.term = name("v"), name("t")
	case schema.Text:
		c.words, c.number = name("w"), name("n")
	default:
		c.value, c.number = name("v"), name("n")
	}
	if path != "" {
		return c
	}
	if field.Searched() {
		c.term, c.words = name("t"), name("w")
	}
	if field.Searched() || field.Type == schema.Tags {
		c.spelling = name("s")
	}
	if field.Type == schema.Enum {
		c.sound = name("p")
	}
	if len(field.Order) > 0 {
		c.place = name("o")
	}
	return c
}

// keepsSpellings reports whether a record can have several spellings of one term, so that none can be told by subtraction.
func (c *column) keepsSpellings() bool { return c.List() && c.Type != schema.Tags }

// nested is the rows of a join that gives lists, each a nested document, for has.
type nested struct {
	path    string
	columns []*column
}

// layout is how a collection lies in an index.
type layout struct {
	collection *schema.Collection
	columns    []*column
	// joins is by name.
	joins map[string]*nested
}

func newLayout(collection *schema.Collection) *layout {
	l := &layout{collection: collection, joins: map[string]*nested{}}
	for i := range collection.Fields {
		l.columns = append(l.columns, newColumn(&collection.Fields[i], i, ""))
	}
	for n, join := range collection.Joins {
		rows, indexes := collection.RowsOf(join.Name)
		if join.Rows != join.Name || indexes == nil {
			continue
		}
		one := &nested{path: fmt.Sprint("j", n)}
		for i, index := range indexes {
			one.columns = append(one.columns, newColumn(&rows.Fields[i], index, one.path+"."))
		}
		l.joins[join.Name] = one
	}
	return l
}

// find returns the column of a field, which must not be the key.
func (l *layout) find(name string) (*column, error) {
	_, index, err := l.collection.Find(name)
	if err != nil || index == schema.KeyIndex {
		return nil, fmt.Errorf("unknown field %q", name)
	}
	return l.columns[index], nil
}

// searched returns the columns that a typed query's words are looked for in, less the hidden.
func (l *layout) searched(hidden []int) []*column {
	return slices.DeleteFunc(slices.Clone(l.columns), func(c *column) bool { return !c.Searched() || slices.Contains(hidden, c.index) })
}

func propertiesOf(columns []*column) object {
	properties := object{}
	for _, c := range columns {
		add := func(name string, mapping object) {
			if name != "" {
				properties[name[len(c.path):]] = mapping
			}
		}
		add(c.value, object{"type": "keyword"})
		add(c.term, object{"type": "keyword", "doc_values": c.spelling != ""})
		// No norms, since no score may depend on the statistics of other records.
		add(c.words, object{"type": "text", "analyzer": "whitespace", "norms": false, "position_increment_gap": 100})
		add(c.number, object{"type": "double"})
		add(c.spelling, object{"type": "keyword", "index": c.Type == schema.Enum})
		for _, name := range []string{c.place, c.sound} {
			add(name, object{"type": "keyword", "index": false})
		}
	}
	return properties
}

// mappings has no _source: the record is in doc values, which a page reads without unpacking a block for each hit.
func (l *layout) mappings(meta identity) object {
	looked := object{"type": "keyword", "doc_values": false}
	properties := propertiesOf(l.columns)
	properties[keyField] = object{"type": "long"}
	if l.collection.KeyForms != nil {
		properties[keyField] = object{"type": "keyword"}
	}
	properties[shardField], properties[clippedField] = looked, looked
	properties[rowField], properties[linksField] = object{"type": "long", "doc_values": false}, object{"type": "long"}
	properties[recordField], properties[largeField] = object{"type": "binary", "doc_values": true}, object{"type": "binary", "store": true}
	properties[stampField] = object{"type": "long", "index": false}
	for _, join := range l.joins {
		rows := propertiesOf(join.columns)
		rows[repeatedField] = looked
		properties[join.path] = object{"type": "nested", "properties": rows}
	}
	return object{"dynamic": "strict", "_source": object{"enabled": false}, "_meta": meta, "properties": properties}
}

// maxWindow is the most hits of one request: the HTTP routes' 10,000, and one that shows whether more follow.
const maxWindow = 10_001

func (l *layout) settings() object {
	const mostFields = 100_000
	settings := object{
		// Each update refreshes, and a first load does not until it ends.
		"refresh_interval": -1,
		// A saved position and a write that was answered rely on these, whatever the cluster's templates say.
		"translog.durability": "request", "replication.type": "DOCUMENT", "gc_deletes": fmt.Sprint(int(tombstoneLife.Seconds()), "s"),
		"default_pipeline": "_none", "final_pipeline": "_none", "max_result_window": maxWindow, "max_regex_length": 1 << 20, "max_docvalue_fields_search": mostFields,
		"mapping.total_fields.limit": mostFields, "mapping.nested_fields.limit": mostFields, "mapping.nested_objects.limit": math.MaxInt32,
	}
	if shards := l.collection.OpenSearch.Shards; shards > 0 {
		settings["number_of_shards"] = shards
	}
	if replicas := l.collection.Placement.Replicas; replicas != nil {
		settings["number_of_replicas"] = *replicas
	} else {
		settings["auto_expand_replicas"] = "0-1"
	}
	return settings
}
