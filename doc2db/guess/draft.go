// Package guess drafts a collection's config from a file or a table. The bole
// program links it, so it imports no reader but those of tables.
package guess

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bole/common/config"
	"bole/common/query"
	"bole/data"
)

// Draft is a guessed collection.
type Draft struct {
	// Collection is its name.
	Collection string
	// Notes are further things that the user should know.
	Notes []string

	table, origin          string
	key, keyHeader, keyWhy string
	// keyColumns is set for a key of several.
	keyColumns  []string
	contentKeys bool
	where       string
	joins       []join
	fields      []field
}

// fill guesses a field for each column. In a table the columns exist; for a file they are named after the fields.
func (d *Draft) fill(columns []*column, exist bool) error {
	taken := names{}
	taken.take(d.key)
	if !query.IsFieldName(d.key) {
		// The config then calls the key id.
		taken.take("id")
	}
	for _, c := range columns {
		d.fields = append(d.fields, c.guess())
	}
	// Columns that can keep their names choose first.
	for _, keeps := range []bool{true, false} {
		for i := range d.fields {
			f := &d.fields[i]
			if name := identifier(f.from.name, "field"); keeps == (name == f.from.name) {
				f.Name = taken.take(name)
			}
			if len(d.joins) > 0 && strings.Contains(f.from.name, ".") {
				f.Column = qualified(d.table, f.from.name)
			} else if f.Name != "" && f.Name != f.from.name && exist {
				f.Column = f.from.name
			} else if f.Name != "" && f.Name != f.from.name {
				f.Headers = []string{f.from.name}
			}
		}
	}
	arrange(d.fields)
	for _, j := range d.joins {
		for _, f := range j.fields {
			if f.Type != "" {
				f.Name = taken.take(f.Name)
			}
			d.fields = append(d.fields, f)
		}
	}
	if !slices.ContainsFunc(d.fields, func(f field) bool { return f.Type != "" }) {
		causes := []string{"no column is left to search beside the key"}
		for _, f := range d.fields {
			causes = append(causes, fmt.Sprintf("%q: %s", f.from.name, f.why))
		}
		return errors.New(strings.Join(causes, "; "))
	}
	_, err := config.Parse(d.Config())
	return err
}

// Config returns the whole config file.
func (d *Draft) Config() []byte {
	var out strings.Builder
	line := func(text, comment string) {
		if comment != "" {
			text += "  # " + printable(comment)
		}
		out.WriteString(text + "\n")
	}
	line("# Guessed by bole init from "+printable(d.origin)+".\n# Edit it freely: docs/collections.md lists every setting.\n", "")
	line("time_zone: "+config.DefaultZone, "of times that name no zone")
	line("\ncollections:\n  "+scalar(d.Collection)+":\n    table: "+scalar(d.table), "")
	line("    key: "+d.keyText(scalar), d.keyWhy)
	if d.keyHeader != "" {
		line("    key_header: "+scalar(d.keyHeader), "")
	}
	if d.contentKeys {
		line("    key_from: content", "")
	}
	if d.where != "" {
		line("    where: "+scalar(d.where), "the other rows are marked as deleted")
	}
	if len(d.joins) > 0 {
		line("    joins:", "")
	}
	for _, j := range d.joins {
		line("      "+scalar(j.name)+": {"+j.settings()+"}", j.why)
	}
	line("    # Queries search text, tags and enums. Filters, facets and sorting suit enum, number and time.\n    fields:", "")
	for _, f := range d.fields {
		if f.Type != "" {
			line("      "+scalar(f.Name)+": {"+f.settings()+"}", strings.TrimPrefix(f.from.comment+": "+f.why, ": "))
		} else {
			line(fmt.Sprintf("      # %q is left out: %s", cmp.Or(f.Column, f.from.name), printable(f.why)), "")
		}
	}
	// The starter config's opening comment describes that file, and would be wrong here.
	_, starter, _ := strings.Cut(strings.ReplaceAll(data.Starter, "\r\n", "\n"), "\n\n")
	return []byte(out.String() + "\n" + starter)
}

func (d *Draft) keyText(write func(string) string) string {
	if d.keyColumns != nil {
		return list(d.keyColumns, write)
	}
	return write(d.key)
}

func (f *field) settings() string {
	text := "type: " + string(f.Type)
	if f.Weight != 0 {
		text += fmt.Sprint(", weight: ", f.Weight)
	}
	for _, setting := range [][2]string{{"column", f.Column}, {"header", strings.Join(f.Headers, "")}, {"separator", f.Separator}, {"suffix", f.Suffix}, {"unit", f.Unit}} {
		if setting[1] != "" {
			text += ", " + setting[0] + ": " + scalar(setting[1])
		}
	}
	if f.HTML {
		text += ", format: html"
	}
	if f.NoSearch {
		text += ", search: false"
	}
	if f.Order != nil {
		text += ", order: " + list(f.Order, scalar)
	}
	if f.Aliases != nil {
		text += ",\n        aliases: " + list(aliasGroups(f.Aliases), func(group []string) string { return list(group, scalar) })
	}
	return text
}

func list[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

var plainScalar = regexp.MustCompile(`^[\pL_]([\pL\pN_.= ]*[\pL\pN_])?$`)

// scalar writes text in YAML, whose double quotes take all of Go's escapes.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// printable keeps the data's text within a comment's line, and from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// Explain tells what was guessed.
func (d *Draft) Explain(out io.Writer) {
	say := func(format string, args ...any) { _, _ = fmt.Fprintln(out, printable(fmt.Sprintf(format, args...))) }
	say("The collection %s, guessed from %s:", d.Collection, d.origin)
	say("  %-8s  %s: %s", "key", d.keyText(strings.Clone), d.keyWhy)
	if d.where != "" {
		say("  %-8s  %s", "where", d.where)
	}
	for _, j := range d.joins {
		say("  %-8s  %s: %s", "join", j.on, j.why)
	}
	for _, f := range d.fields {
		if f.Type != "" {
			say("  %-8s  %s: %s", f.Type, f.Name, f.why)
		}
	}
	for _, f := range d.fields {
		if f.Type == "" {
			say("  left out  %s: %s", cmp.Or(f.Column, f.from.name), f.why)
		}
	}
	for _, note := range d.Notes {
		say("%s", note)
	}
}
