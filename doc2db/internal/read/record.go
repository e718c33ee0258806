package read

import (
	"bole/common/schema"
	"bole/common/table"
)

// Cell is a value under its heading.
type Cell struct {
	Heading, Text string
	// List is not nil for a JSON array of strings, and Nested marks any other array or an object.
	List   []string
	Nested bool
}

// Row is a row of a file that no collection describes yet.
type Row struct {
	Place Place
	Cells []Cell
}

// emitRow makes a record of a row of the table.
func (g *grid) emitRow(r row) error {
	key, err := g.keyText(r.cell(g.layout.key))
	if err != nil {
		return g.reject(r.line, err)
	}
	values := make([]string, len(g.layout.fields))
	for i, column := range g.layout.fields {
		if values[i] = r.cell(column); g.bareDate != nil && g.coll.Fields[i].Type == schema.Time {
			values[i] = g.bareDate(values[i])
		}
	}
	return g.record(r.line, key, values, g.layout.keep)
}

// record validates a row and emits it as good or bad.
func (s source) record(line int, key string, values []string, keep []bool) error {
	made := s.coll.ContentKeys && !filled(key)
	if made {
		key = "0"
	}
	record, err := s.coll.NewRecord(key, values)
	if made && err == nil {
		record.Key = contentKey(s.coll, record.Values)
	}
	return s.emit(line, Item{Change: table.Change{Record: record, Keep: keep}, MadeKey: made, Err: err})
}

// showRow passes a row of the table to the explorer.
func (g *grid) showRow(r row) {
	cells := make([]Cell, 0, len(g.names))
	for column, name := range g.names {
		if filled(name) {
			cells = append(cells, Cell{Heading: name, Text: r.cell(column)})
		}
	}
	g.visit(Row{Place{g.name, r.line}, cells})
}
