// Package schema says what a collection's records are made of, and which
// spellings of a value are the same value.
package schema

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"bole/common/markup"
)

// Type says how a field is stored and searched.
type Type string

const (
	// KeyType is that of the field which has the record's Key.
	KeyType Type = "key"
	// Tags is a list of short texts, which a query's words are looked for in.
	Tags Type = "tags"
	// Enum is one value of an open set. The empty value is unknown.
	Enum Type = "enum"
	// Text is prose, which a query's words are looked for in and ranked by.
	Text Type = "text"
	// Number is an exact decimal, and Time a moment. The empty value of either is unknown.
	Number Type = "number"
	Time   Type = "time"
)

// Ranged reports whether the type is a number or a time, and so has ranges and histograms.
func (t Type) Ranged() bool { return t == Number || t == Time }

// Field is one part of a record. It is read-only once its collection is in use.
//
// The JSON of a Collection has just what decides the contents of its index, and a saved index is used
// only where that is the same. So a setting that is added must be left out of the JSON where it is unset.
type Field struct {
	Name   string
	Type   Type
	Column string
	// Headers are the headings, beside Name, that the field has in imported files.
	Headers []string `json:"-"`
	// Separator stands between the tags in the column of a Tags field.
	Separator string `json:",omitempty"`
	// Order lists the values of an Enum that can be compared, least first.
	Order []string `json:",omitempty"`
	// Aliases maps a folded spelling of an Enum value to the form that is shown.
	Aliases map[string]string `json:",omitempty"`
	// Suffix is an optional ending of an Enum's values, which is left off.
	Suffix string `json:",omitempty"`
	// Weight multiplies what a text, tags or an enum add to a score. 0 stands for 1.
	Weight float64 `json:"-"`
	// NoSearch keeps the field out of typed queries, suggestions and highlights.
	NoSearch bool `json:",omitempty"`
	// HTML says that a Text field holds markup.
	HTML bool `json:",omitempty"`
	// Unit is what a typed query may write after a Number, as in 3年.
	Unit string `json:"-"`
	// Zone is where a Time field's values are shown, and where those that name no zone are.
	Zone Zone `json:",omitzero"`
	// Join names the one whose table has the Column, or is empty for the collection's own.
	Join string `json:",omitempty"`
	// Rows is that of the Join. If it is set, the field is a list with a member for each of those rows.
	Rows string `json:",omitempty"`
	// Line is where the config has the field, or 0.
	Line int `json:"-"`
}

// Searched reports whether a typed query's words are looked for in the field.
func (f *Field) Searched() bool {
	return !f.NoSearch && (f.Type == Text || f.Type == Tags || f.Type == Enum)
}

// Readable returns a value as it is searched, which for HTML is what a reader sees.
func (f *Field) Readable(value string) string {
	if f.HTML {
		return markup.Text(value)
	}
	return value
}

// Collection is one searchable table, with those that are joined to it. KeyForms, and the Rows
// of its joins and fields, are not in the config: table.DB.Resolve finds them.
type Collection struct {
	Name  string
	Table string
	// RowColumn is the table's auto-increment primary key, or else the key's column, if it has just one.
	RowColumn string
	Key       Field
	MaxKey    uint64
	// Fields are in the order of a file without a header, after the key.
	Fields []Field
	// KeyColumns is set, in place of the Key's Column, if the key has several.
	KeyColumns []string `json:",omitempty"`
	// KeyForms is nil if the key is one whole number up to MaxKey.
	KeyForms KeyForms `json:",omitempty"`
	// Hashed says that a whole number is hashed to pick its shard.
	Hashed bool `json:",omitempty"`
	// Where is an SQL condition on the table. A row that fails it is no record.
	Where string `json:",omitempty"`
	// Joins has each after the one that it is joined to.
	Joins []Join `json:",omitempty"`
	// OpenSearch is set if the index lives there, which a node decides when it resolves the collection.
	OpenSearch *OpenSearchIndex `json:",omitempty"`
	// Placement is what the config says of that.
	Placement Placement `json:"-"`
	// WhereLine is where the config has Where, or 0.
	WhereLine int `json:"-"`
	// Unbound says that the collection is as its config gives it, so that the form of its key is not known.
	Unbound bool `json:"-"`
	// BuiltIn says that no config asked for the collection, so its table may be absent.
	BuiltIn bool `json:"-"`
	// ContentKeys says that an imported row without a key gets one made from its values.
	ContentKeys bool `json:"-"`
	// Boosts are those of a search that gives none, as query.ParseBoost takes them.
	Boosts []string `json:"-"`
}

var collectionName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_-]{0,63}$`)

// IsCollectionName reports whether a name is safe for a folder and as a part of a URL.
func IsCollectionName(name string) bool { return collectionName.MatchString(name) }

// Has reports whether some field is of that type.
func (c *Collection) Has(t Type) bool {
	return slices.ContainsFunc(c.Fields, func(f Field) bool { return f.Type == t })
}

// Users returns the built-in collection of people's profiles.
func Users() *Collection {
	return &Collection{
		Name: "users", Table: "user", RowColumn: "id", MaxKey: math.MaxUint32, BuiltIn: true,
		Key: Field{Name: "uid", Type: KeyType, Column: "uid", Headers: []string{
			"user id", "用户ID", "用户编号", "用户号", "人才ID", "人才编号", "候选人ID", "编号", "id"}},
		Fields: []Field{
			{Name: "keywords", Type: Tags, Column: "keywords", Separator: "|", Headers: []string{
				"keyword", "tags", "tag", "skills", "关键词", "关键字", "标签", "技能", "技能标签"}},
			{Name: "gender", Type: Enum, Column: "gender", Headers: []string{"sex", "性别"},
				Aliases: aliases("男 男性 m male", "女 女性 f female")},
			{Name: "degree", Type: Enum, Column: "degree", Headers: []string{"education", "学历", "最高学历", "学位", "教育程度"},
				Order:   []string{"初中", "中专", "高中", "大专", "本科", "硕士", "博士"},
				Aliases: aliases("大专 专科 大学专科", "本科 学士 大学本科", "硕士 研究生 硕士研究生", "博士 博士研究生")},
			{Name: "city", Type: Enum, Column: "city", Suffix: "市", Headers: []string{
				"location", "城市", "所在城市", "工作城市", "现居城市", "所在地", "地区"}},
		},
	}
}

// aliases maps every spelling of each group to the group's first.
func aliases(groups ...string) map[string]string {
	shown := map[string]string{}
	for _, group := range groups {
		spellings := strings.Fields(group)
		for _, spelling := range spellings {
			shown[spelling] = spellings[0]
		}
	}
	return shown
}

// KeyIndex is what Find gives as the index of the key.
const KeyIndex = -1

// Find returns the named field, in any letter case, and its index in Fields.
func (c *Collection) Find(name string) (*Field, int, error) {
	if strings.EqualFold(name, c.Key.Name) {
		return &c.Key, KeyIndex, nil
	}
	for i := range c.Fields {
		if strings.EqualFold(name, c.Fields[i].Name) {
			return &c.Fields[i], i, nil
		}
	}
	return nil, 0, fmt.Errorf("unknown field %q; the fields are %s", name, strings.Join(c.Names(), ", "))
}

// Names returns the name of the key and then of each field.
func (c *Collection) Names() []string {
	names := []string{c.Key.Name}
	for i := range c.Fields {
		names = append(names, c.Fields[i].Name)
	}
	return names
}
