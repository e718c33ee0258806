package read

import (
	"cmp"

	"bole/common/schema"
	"bole/doc2db/internal/cell"
)

// Cell is a value under its heading.
type Cell struct {
	Heading, Text string
	// List is not nil for a JSON array of short items.
	List []string
	// Numeric marks a sheet's number cell whose Text could be misread.
	Numeric bool
}

// Row is a row of a file that no collection describes yet.
type Row struct {
	Location Location
	Cells    []Cell
}

// emitRow makes a record of a row of the table.
func (g *grid) emitRow(r row) error {
	key, err := g.keyText(cmp.Or(r.stored[g.layout.key], r.cell(g.layout.key)))
	if err != nil {
		return g.reject(r.line, err)
	}
	if g.coll.ContentKeys && cell.IsNull(key) {
		key = ""
	}
	raw := rawRecord{Location: Location{g.name, r.line}, Key: key, Values: make([]string, len(g.layout.fields)), Keep: g.layout.keep}
	for i, column := range g.layout.fields {
		text := r.cell(column)
		number, numeric := r.stored[column]
		if g.bareDate != nil && g.coll.Fields[i].Type == schema.Time {
			serial := cmp.Or(number, text)
			if date := g.bareDate(serial); date != serial {
				text, numeric = date, false
			}
		}
		if numeric {
			raw.setStored(i, number)
		}
		raw.Values[i] = text
	}
	return g.emitRaw(&raw)
}

// record validates the values of a JSON object, and emits them as a good row or a bad one.
func (s source) record(line int, key string, values []string, keep []bool) error {
	return s.emitRaw(&rawRecord{Location: Location{s.name, line}, Key: key, Values: values, Keep: keep, HasNull: true})
}

// showRow passes a row of the table to the explorer.
func (g *grid) showRow(r row) {
	cells := make([]Cell, 0, len(g.names))
	for column, name := range g.names {
		if filled(name) {
			cells = append(cells, Cell{Heading: name, Text: r.cell(column), Numeric: r.stored[column] != ""})
		}
	}
	g.visit(Row{Location{g.name, r.line}, cells})
}
