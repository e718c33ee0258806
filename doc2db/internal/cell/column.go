package cell

import (
	"regexp"
	"strings"

	"bole/common/fold"
	"bole/common/schema"
)

// Value is a cell's trimmed text.
type Value struct {
	Text string
	// Numeric marks a spreadsheet's number cell: its point is a decimal point, and zeros at its end are lost.
	Numeric bool
}

// Column reads the cells of a number or time field. Some can be read in two ways,
// and the column's other cells settle which, so Observe all before you Parse those.
type Column struct {
	field *schema.Field
	// scaled and pay say that the heading names a unit such as 万, and that it names pay.
	scaled, pay bool
	// unit is the multiple with which the heading ends, as in 年薪(万) or salary_k.
	unit     string
	currency string
	// These record the formats that at least one cell has shown unambiguously.
	decimalPoint, decimalComma bool
	dayFirst, monthFirst       bool
	paddedMonth, wholeOctober  bool
	// bareComma says that a cell such as 12000,5 was seen, which is weaker evidence than 12.000,5.
	bareComma bool
}

var (
	scaledHeading = regexp.MustCompile(`(^|[^a-z])([kw]|thousands?|millions?)($|[^a-z])|[千万亿]`)
	unitHeading   = regexp.MustCompile(`[(_/]([kw千万亿])元?(\)|$| )`)
	payHeading    = regexp.MustCompile(`salary|pay|wage|income|薪|工资|收入|待遇`)
)

// NewColumn returns a column for a number or time field.
func NewColumn(field *schema.Field) *Column {
	names := fold.Value(field.Name + " " + field.Column + " " + strings.Join(field.Headers, " "))
	c := &Column{field: field, scaled: scaledHeading.MatchString(names), pay: payHeading.MatchString(names)}
	if unit := unitHeading.FindStringSubmatch(names); unit != nil {
		c.unit = unit[1]
	}
	return c
}

// Observe learns from a cell, and reports whether its meaning depends on the others.
func (c *Column) Observe(v Value) (ambiguous bool) {
	if c.field.Type == schema.Number {
		return c.observeNumber(v)
	}
	return c.observeTime(v)
}

// Parse is schema.Field.Parse for a cell of the column.
func (c *Column) Parse(v Value) (string, error) {
	if c.field.Type == schema.Number {
		return c.parseNumber(v)
	}
	return c.parseTime(v)
}
