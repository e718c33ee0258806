package table

import (
	"database/sql"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// insert writes new rows, many to a statement.
func (t *Table) insert(tx *gorm.DB, rows []*pending) error {
	in := inserter{Table: t, tx: tx}
	var arguments []any
	for some := range statements(rows, len(t.key.columns)+len(t.values)) {
		arguments = arguments[:0]
		for _, row := range some {
			arguments = append(arguments, row.arguments...)
			for i, value := range row.values {
				if t.values[i].keyPart > 0 {
					continue
				}
				argument, err := t.values[i].argument(&t.coll.Fields[i], value)
				if err != nil {
					return refusal{err}
				}
				arguments = append(arguments, argument)
			}
		}
		if err := in.execute(len(some), arguments); err != nil {
			return err
		}
	}
	return nil
}

// inserter keeps its last statement on SQLite, where parsing one takes a third as long as running it.
type inserter struct {
	*Table
	tx *gorm.DB
	// prepared takes so many rows. The end of the transaction closes it.
	prepared *sql.Stmt
	rows     int
}

func (in *inserter) execute(rows int, arguments []any) (err error) {
	ctx := in.tx.Statement.Context
	if rows != in.rows {
		var names []string
		for _, c := range slices.Concat(in.key.columns, in.values) {
			if c.keyPart == 0 {
				names = append(names, in.db.Quote(c.name))
			}
		}
		into := in.db.Quote(in.coll.Table) + " (" + strings.Join(names, ",") + ")"
		if in.db.mysql != nil {
			var lists []any
			for row := range slices.Chunk(arguments, len(names)) {
				lists = append(lists, row)
			}
			return in.tx.Exec("INSERT INTO ? VALUES "+strings.Repeat(",?", rows)[1:], append([]any{clause.Column{Name: into, Raw: true}}, lists...)...).Error
		}
		values := " VALUES " + strings.Repeat(",(?"+strings.Repeat(",?", len(names)-1)+")", rows)[1:]
		if in.prepared != nil {
			_ = in.prepared.Close()
		}
		in.prepared, err = in.tx.Statement.ConnPool.PrepareContext(ctx, "INSERT INTO "+into+values)
		if err != nil {
			return err
		}
		in.rows = rows
	}
	_, err = in.prepared.ExecContext(ctx, arguments...)
	return err
}
