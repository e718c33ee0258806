package changelog

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"
)

// collisions returns, for each unique index of the table but those on the record's number or row id
// alone, a condition for a trigger that finds the row that NEW collides with. OR REPLACE
// deletes that row and fires no DELETE trigger.
func (c *changeTable) collisions(ctx context.Context, q querier, t triggered) (conditions []string, _ error) {
	table := t.table
	columns, err := textRows(ctx, q, "SELECT name FROM pragma_table_xinfo(?)", table)
	if err != nil {
		return nil, err
	}
	// An INTEGER PRIMARY KEY has no index, so it comes last as one with no name.
	parts, err := textRows(ctx, q, `WITH t(name) AS (SELECT ?) SELECT * FROM (
		SELECT i.name, coalesce(p.name, ''), p.coll, coalesce((SELECT sql FROM sqlite_master WHERE type = 'index' AND name = i.name), '')
		FROM t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) p WHERE i."unique" AND p.key ORDER BY i.name, p.seqno)
		UNION ALL SELECT '', p.name, 'BINARY', '' FROM t, pragma_table_info(t.name) p
		WHERE p.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')`, table)
	for len(parts) > 0 {
		count := 1
		for count < len(parts) && parts[count][0] == parts[0][0] {
			count++
		}
		index := parts[:count]
		parts = parts[count:]
		if only := lowerASCII(index[0][1]); count == 1 && t.row != "" && (only == t.key[0] && !c.textKeys || only == t.row) {
			continue
		}
		terms, partial := indexTerms(index[0][3])
		var equal []string
		for i, part := range index {
			stored, incoming := c.db.Quote(part[1]), "NEW."+c.db.Quote(part[1])
			if part[1] == "" && i < len(terms) {
				stored, incoming = "("+terms[i]+")", c.ofNewRow(terms[i], slices.Concat(columns...))
			}
			equal = append(equal, stored+" = "+incoming+" COLLATE "+c.db.Quote(part[2]))
		}
		if partial != "" {
			// SQLite uses a partial index only if the query repeats the index's condition.
			equal = append(equal, "("+partial+")")
		}
		conditions = append(conditions, strings.Join(equal, " AND "))
	}
	return conditions, err
}

// ofNewRow evaluates an index's expression on a trigger's new row. It names only the
// columns that it must, since SQLite drops no column that a trigger names.
func (c *changeTable) ofNewRow(expression string, columns []string) string {
	selected := []string{"NULL"}
	for _, token := range sqlToken.FindAllString(expression, -1) {
		i := slices.IndexFunc(columns, func(name string) bool { return lowerASCII(name) == lowerASCII(strings.Trim(token, "\"`[]'")) })
		if i >= 0 {
			selected = append(selected, "NEW."+c.db.Quote(columns[i])+" AS "+c.db.Quote(columns[i]))
		}
	}
	return "(SELECT " + expression + " FROM (SELECT " + strings.Join(selected, ", ") + "))"
}

// sqlToken is a comment, a quoted text or name, a word, or one character.
var sqlToken = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?(?:\\*/|$)|(?:'[^']*')+|(?:\"[^\"]*\")+|(?:`[^`]*`)+|\\[[^\\]]*\\]|[\\w$[:^ascii:]]+|.")

var sortOrder = regexp.MustCompile(`(?i)\b(asc|desc)\s*$`)

// indexTerms returns what a CREATE INDEX statement indexes, and its WHERE condition. No pragma has expressions.
func indexTerms(statement string) (terms []string, partial string) {
	var text string
	depth, listed := 0, false
	for _, token := range sqlToken.FindAllString(statement, -1) {
		switch {
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
			text += " "
		case listed && strings.EqualFold(token, "where"), !listed && depth == 0 && token == "(":
			text, depth = "", 1
		case !listed && depth == 1 && (token == "," || token == ")"):
			terms, text, listed = append(terms, sortOrder.ReplaceAllString(text, "")), "", token == ")"
		case token == "(":
			text, depth = text+token, depth+1
		case token == ")":
			text, depth = text+token, depth-1
		default:
			text += token
		}
	}
	return terms, strings.TrimSpace(text)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// textRows returns all of a query's rows.
func textRows(ctx context.Context, q querier, query string, args ...any) (all [][]string, _ error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, targets := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
