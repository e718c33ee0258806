package read

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bole/common/fold"
	"bole/common/schema"
)

// heading is the field that a column's name stands for. Of two headings for one
// field the lower rank wins, so "uid" is the key where there is an "id" too.
type heading struct{ field, rank int }

// A cell longer than maxHeadingBytes is prose, and is not looked up as a heading.
const maxHeadingBytes = 1000

// headings has each name under ExactHeading, which tells C++ from C#, and under plainHeading.
type headings struct{ exact, plain map[string]heading }

func newHeadings(coll *schema.Collection) headings {
	known := headings{map[string]heading{}, map[string]heading{}}
	put := func(in map[string]heading, name string, h heading) {
		if other, taken := in[name]; name != "" && (!taken || h.rank < other.rank) {
			in[name] = h
		}
	}
	add := func(index int, field *schema.Field) {
		for rank, name := range slices.Concat([]string{field.Name, field.Column}, field.Headers) {
			put(known.exact, ExactHeading(name), heading{index, 2 * rank})
			put(known.plain, plainHeading(name), heading{index, 2*rank + 1})
		}
	}
	add(schema.KeyIndex, &coll.Key)
	for i := range coll.Fields {
		add(i, &coll.Fields[i])
	}
	return known
}

// ExactHeading is equal for headings that no config can tell apart.
func ExactHeading(name string) string {
	return strings.Join(strings.Fields(fold.Value(schema.Trim(name))), " ")
}

func plainHeading(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return -1
	}, fold.Value(name))
}

// find also knows a name with a remark, as in 城市（必填）, but prefers one without.
func (h headings) find(name string) (heading, bool) {
	if len(name) > maxHeadingBytes {
		return heading{}, false
	}
	if found, ok := h.exact[ExactHeading(name)]; ok {
		return found, true
	}
	if found, ok := h.plain[plainHeading(name)]; ok {
		return found, true
	}
	bare, _, _ := strings.Cut(fold.Value(name), "(")
	found, ok := h.plain[plainHeading(bare)]
	found.rank += 2*len(h.exact) + 2
	return found, ok
}

const absent = -1

// layout says which column holds what.
type layout struct {
	// key and fields are column numbers from 0, or absent.
	key    int
	fields []int
	// keep is nil, or marks the absent fields.
	keep []bool
	// known counts the columns that are in use, and width those up to the last with a name.
	known, width int
	ignored      []string
	// err is why the names cannot serve as a header.
	err error
}

func (l *layout) fieldCount() int {
	return countOf(l.fields, func(column int) bool { return column != absent })
}

// match lays out the columns that have these names.
func (r *Reader) match(names []string) *layout {
	l := &layout{key: absent, fields: slices.Repeat([]int{absent}, len(r.coll.Fields))}
	ranks := make([]int, len(names))
	for column, name := range names {
		if schema.Trim(name) == "" {
			continue
		}
		l.width = column + 1
		found, ok := r.headings.find(name)
		if !ok {
			l.ignored = append(l.ignored, name)
			continue
		}
		ranks[column] = found.rank
		holder := &l.key
		if found.field != schema.KeyIndex {
			holder = &l.fields[found.field]
		}
		switch {
		case *holder == absent:
			*holder = column
			l.known++
		case ranks[*holder] == found.rank:
			l.err = fmt.Errorf("%.40q and %.40q name the same field; rename or remove one", names[*holder], name)
		case ranks[*holder] > found.rank:
			l.ignored, *holder = append(l.ignored, names[*holder]), column
		default:
			l.ignored = append(l.ignored, name)
		}
	}
	if slices.Contains(l.fields, absent) {
		for _, column := range l.fields {
			l.keep = append(l.keep, column == absent)
		}
	}
	return l
}

// positional is the layout of rows without a header, after some empty columns.
func (r *Reader) positional(margin int) *layout {
	l := &layout{key: margin, width: margin + 1 + len(r.coll.Fields)}
	for i := range r.coll.Fields {
		l.fields = append(l.fields, margin+1+i)
	}
	return l
}

// explain tells the user what the layout leaves out.
func (s source) explain(line int, l *layout) error {
	var notes, missing []string
	if len(l.ignored) > 0 {
		notes = append(notes, fmt.Sprintf("ignoring %.40q", l.ignored))
	}
	for i, keep := range l.keep {
		if keep {
			missing = append(missing, s.coll.Fields[i].Name)
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "no "+strings.Join(missing, ", ")+" given: stored rows keep theirs, and new rows get none")
	}
	if len(notes) == 0 {
		return nil
	}
	return s.note(line, "%s", strings.Join(notes, "; "))
}
