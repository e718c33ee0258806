package table

import (
	"context"
	"regexp"
	"strings"
)

// ForeignKey is a constraint, seen from the child.
type ForeignKey struct {
	Columns    []string
	Parent     Name
	References []string
	// What its actions may do to the child: delete it, give it the parent's new values, or set its columns to NULL or their default.
	deletes, follows, clears bool
}

// These match the output of SHOW CREATE TABLE, which has each constraint on a line of its
// own, and escapes the line breaks in comments and defaults.
const (
	identifier  = "(?:`(?:[^`]|``)+`|[^\\s`(),.]+)"
	identifiers = identifier + "(?:[,.] ?" + identifier + ")*"
)

var (
	oneIdentifier = regexp.MustCompile(identifier)
	constraint    = regexp.MustCompile(`(?m)^\s*CONSTRAINT ` + identifier + ` FOREIGN KEY \((` + identifiers + `)\) REFERENCES (` + identifiers + `) \((` + identifiers + `)\)(.*)$`)
)

// ForeignKeys returns those of a table.
func (db *DB) ForeignKeys(ctx context.Context, table Name) (keys []ForeignKey, _ error) {
	if db.mysql == nil {
		return db.sqliteForeignKeys(ctx, table.Table)
	}
	// Unlike information_schema, this shows foreign keys to a user who may only SELECT.
	created := map[string]any{}
	if err := db.orm.WithContext(ctx).Raw("SHOW CREATE TABLE ?", raw(db.quoteName(table))).Scan(&created).Error; err != nil {
		return nil, err
	}
	for _, match := range constraint.FindAllStringSubmatch(asText(created["Create Table"]), -1) {
		parent, actions := append([]string{table.Schema}, unquoteAll(match[2])...), match[4]
		keys = append(keys, ForeignKey{
			Columns: unquoteAll(match[1]), Parent: Name{parent[len(parent)-2], parent[len(parent)-1]}, References: unquoteAll(match[3]),
			deletes: strings.Contains(actions, "ON DELETE CASCADE"), follows: strings.Contains(actions, "ON UPDATE CASCADE"), clears: strings.Contains(actions, " SET "),
		})
	}
	return keys, nil
}

func unquoteAll(list string) []string {
	found := oneIdentifier.FindAllString(list, -1)
	for i, name := range found {
		if name[0] == '`' {
			found[i] = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
	}
	return found
}

// sqliteForeignKeys leaves out the actions, for which SQLite's triggers fire as for any write.
func (db *DB) sqliteForeignKeys(ctx context.Context, table string) (keys []ForeignKey, _ error) {
	var parts []struct {
		Place                    int
		Parent, Child, Reference string
	}
	// A constraint that names no columns refers to the primary key.
	err := db.orm.WithContext(ctx).Raw(`SELECT seq AS place, "table" AS parent, "from" AS child,
		COALESCE("to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1), '') AS reference
		FROM pragma_foreign_key_list(?) f ORDER BY id DESC, seq`, table).Scan(&parts).Error
	for _, part := range parts {
		if part.Place == 0 {
			keys = append(keys, ForeignKey{Parent: db.Name(part.Parent)})
		}
		last := &keys[len(keys)-1]
		last.Columns, last.References = append(last.Columns, part.Child), append(last.References, part.Reference)
	}
	return keys, err
}
