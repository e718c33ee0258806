package schema

import (
	"iter"
	"slices"
	"strings"

	"bole/common/fold"
)

// Join is a left join of another table.
type Join struct {
	Name, Table string
	// Column must equal ParentColumn, which is of the join named Parent or, if that is empty, of the collection's table.
	Column       string
	Parent       string `json:",omitempty"`
	ParentColumn string
	// Where is an SQL condition on Table.
	Where string `json:",omitempty"`
	// Rows names the nearest join, from this one up, that can give several rows. It is empty if there is none.
	Rows string `json:",omitempty"`
	// Line is where the config has the join, or 0.
	Line int `json:"-"`
}

// Join returns the one with a name, in any letter case, or nil.
func (c *Collection) Join(name string) *Join {
	if at := slices.IndexFunc(c.Joins, func(j Join) bool { return strings.EqualFold(j.Name, name) }); at >= 0 {
		return &c.Joins[at]
	}
	return nil
}

// RowsOf returns the fields that list the rows of a join as a collection of their own, in which each row is a record and no
// word is searched for. It also returns their indexes.
func (c *Collection) RowsOf(join string) (rows *Collection, indexes []int) {
	rows = &Collection{Name: join}
	for i, field := range c.Fields {
		if field.Rows == join {
			field.Rows, field.NoSearch = "", true
			rows.Fields, indexes = append(rows.Fields, field), append(indexes, i)
		}
	}
	return rows, indexes
}

// List reports whether the field has a member for each row of a join. Its value is then each
// member, as Parse gives it, followed by MemberEnd.
func (f *Field) List() bool { return f.Rows != "" }

// MemberEnd is a byte that no UTF-8 has.
const MemberEnd = "\xff"

// Members yields those of a list, unknown ones included, or else the one value.
func (f *Field) Members(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !f.List() {
			yield(value)
			return
		}
		for value != "" {
			member, rest, _ := strings.Cut(value, MemberEnd)
			if !yield(member) {
				return
			}
			value = rest
		}
	}
}

// MergedTags returns the tags of a value. Of those in a list that fold alike, it has the first.
func (f *Field) MergedTags(value string) (tags []string) {
	seen := map[string]bool{}
	for member := range f.Members(value) {
		for tag := range strings.SplitSeq(member, f.Separator) {
			if folded := fold.String(tag); tag != "" && (!f.List() || !seen[folded]) {
				seen[folded], tags = true, append(tags, tag)
			}
		}
	}
	return tags
}
