package table

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
)

type kind int

const (
	// otherKind is read, but not written: the server would round or pad the value.
	otherKind kind = iota
	textKind
	enumKind
	setKind
	integerKind
	bitKind
	yearKind
	decimalKind
	floatKind
	dateKind
	datetimeKind
	timestampKind
	// numericKind is a SQLite column that stores text as a number where it looks like one.
	numericKind
)

// column is what an existing column can hold. A limit of 0 is none.
type column struct {
	name, declared, comment string
	// base is MySQL's type without its length and attributes.
	base string
	kind kind
	// ordinal is its index among the table's columns, and so in a row image of the binlog.
	ordinal int
	// keyPart is set, for a field's column that is also one of the key's, to its place there from 1.
	keyPart int
	// primary is set, on MySQL, for a column of the index that the server takes for the primary key.
	nullable, primary bool
	// json says that the column holds JSON, by its type or a check. arrays says that
	// only its first rows do, which decides how tags are written but not how any are read.
	json, arrays bool
	// untyped is a SQLite column that keeps numbers and text as they are given.
	untyped bool
	// blank says that an unknown value is written as empty text, even where NULL is allowed.
	blank bool
	// generated is the expression by which MySQL or MariaDB fills the column. SQLite tells only that there is one.
	generated string

	// mayDoubleEncode says that its text may be UTF-8 that was stored as latin1.
	mayDoubleEncode bool
	doubleEncoding  doubleEncoding
	// form is how most of the column's times are stored.
	form timeForm
	// These mark the conventions not yet learned from the rows: doubleEncoding, and form or arrays.
	encodingUnknown, formUnknown bool
	// clockLayout is set if SQLite's clock fills the column.
	clockLayout string

	minInteger int64
	maxInteger uint64
	unsigned   bool
	// digits counts all of a number's digits. scale counts those after the point, of
	// a number or of a time's seconds, and is -1 for any.
	digits, scale int
	floatBits     int

	maxChars int64
	maxBytes int64
	charset  string
	encoding encoding.Encoding
	members  []string
}

// What MariaDB gives as the expressions of a system-versioned table's period.
const rowStart, rowEnd = "ROW START", "ROW END"

// columnIndex returns the index of a column, named in any letter case, or -1.
func columnIndex(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
}

// plainInteger reads digits with no leading zero, so that each number has one spelling.
func plainInteger(text string) (uint64, bool) {
	number, err := strconv.ParseUint(text, 10, 64)
	return number, err == nil && (text[0] != '0' || len(text) == 1)
}
