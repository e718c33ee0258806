package read

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	rowsName    = regexp.MustCompile(`(?i)^(data|values|rows)$`)
	columnsName = regexp.MustCompile(`(?i)^(columns|fields|headers?)$`)
	// rowLabel is a name that is data: a number, or an id with digits in it, such as a UUID.
	rowLabel = regexp.MustCompile(`^(\d+|[\w-]*\d{3}[\w-]*|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$`)
)

// columnNames returns the quoted strings of an array, or nil if it holds anything that is no heading.
func columnNames(array string) (names []string) {
	if !strings.HasPrefix(array, "[") || checkJSON(array) != nil {
		return nil
	}
	for _, item := range children(array) {
		if item.text[0] != '"' || len(item.text) > maxHeadingBytes {
			return nil
		}
		names = append(names, item.text)
	}
	return names
}

// findRows looks for an array of arrays in a file's only object, and for the column names beside it.
func findRows(object string) (found wrapped, columns []string) {
	for name, value := range children(object) {
		switch {
		case recordName.MatchString(name):
			return wrapped{}, nil
		case columnsName.MatchString(name):
			columns = columnNames(value.text)
		case rowsName.MatchString(name) && value.text[0] == '[' && strings.HasPrefix(strings.TrimLeft(value.text[1:], jsonSpace), "["):
			found = wrapped{path: []string{name}, offset: value.offset}
		}
	}
	return found, columns
}

// readRow reads an array as a row of a table. Until the columns are known, an array of strings is the header.
func (f *jsonFile) readRow(line int, array string) error {
	if f.columns == nil && f.count == 0 {
		f.columns = columnNames(array)
		if f.columns != nil {
			return f.note(line, "the first array is taken as the header; if it is a record, put an array of column names before it")
		}
	}
	if f.columns == nil || checkJSON(array) != nil {
		return f.read(line, array)
	}
	var members []string
	for _, item := range children(array) {
		if len(members) == len(f.columns) {
			f.count++
			return f.reject(line, fmt.Errorf("%.60q has more values than the %d columns", array, len(f.columns)))
		}
		members = append(members, f.columns[len(members)]+":"+item.text)
	}
	return f.read(line, joinObject(members))
}

func joinObject(members []string) string { return "{" + strings.Join(members, ",") + "}" }

// quoteName writes a member's name as JSON.
func quoteName(name string) string {
	// A string always has an encoding.
	quoted, _ := json.Marshal(name)
	return string(quoted)
}

// labelledRecords returns the records of a table that is an object of objects, as pandas' to_json writes it:
// {column: {label: value}} or {label: {column: value}}. It returns nil for any other object. The text may be cut short.
func labelledRecords(object string) iter.Seq[string] {
	count, byRow, byColumn := 0, true, true
	for name, value := range children(object) {
		if value.text[0] != '{' || len(name) > maxHeadingBytes {
			return nil
		}
		count++
		byRow = byRow && rowLabel.MatchString(name)
		byColumn = byColumn && hasOnlyLabels(value.text)
	}
	switch {
	case count > 0 && byColumn:
		return transpose(object)
	case count > 0 && byRow:
		return labelRows(object)
	}
	return nil
}

func hasOnlyLabels(object string) (only bool) {
	for name := range children(object) {
		if !rowLabel.MatchString(name) {
			return false
		}
		only = true
	}
	return only
}

func transpose(object string) iter.Seq[string] {
	var labels []string
	rows := map[string][]string{}
	for column, values := range children(object) {
		name := quoteName(column)
		for label, value := range children(values.text) {
			if rows[label] == nil {
				labels = append(labels, label)
			}
			rows[label] = append(rows[label], name, value.text)
		}
	}
	return withLabels(labels, func(i int) string {
		var members []string
		for pair := range slices.Chunk(rows[labels[i]], 2) {
			members = append(members, pair[0]+":"+pair[1])
		}
		return joinObject(members)
	})
}

func labelRows(object string) iter.Seq[string] {
	var labels, records []string
	for label, value := range children(object) {
		labels, records = append(labels, label), append(records, value.text)
	}
	return withLabels(labels, func(i int) string { return records[i] })
}

// withLabels gives each record its label as the member "label", unless the labels are the row numbers 0, 1, 2.
// It is not called id, since the labels of a filtered data frame are row numbers too, which other files share.
func withLabels(labels []string, record func(i int) string) iter.Seq[string] {
	numbered := true
	for i, label := range labels {
		numbered = numbered && label == strconv.Itoa(i)
	}
	return func(yield func(string) bool) {
		for i, label := range labels {
			text := record(i)
			if !numbered && strings.TrimLeft(text[1:], jsonSpace) != "}" {
				text = `{"label":` + quoteName(label) + "," + text[1:]
			}
			if !yield(text) {
				return
			}
		}
	}
}

// readLabelled reads the records that labelledRecords found in the object.
func (f *jsonFile) readLabelled(line int, object string, records iter.Seq[string]) error {
	if err := f.checkEncoding(line, object); err != nil {
		return err
	}
	for record := range records {
		if err := f.read(line, record); err != nil {
			return err
		}
	}
	return nil
}
