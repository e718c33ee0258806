package cascade

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bole/common/table"
)

const (
	// maxDepth is one more than InnoDB lets a cascade go. It ends the walk up a table that refers to itself.
	maxDepth = 16
	// traceBatch stays under the 1,000 values from which MariaDB turns a list into a subquery.
	traceBatch = 999
	// scanPage is the number of keys that a scan reads at once.
	scanPage = 5000
)

// Trace returns the links of the records that have those keys now. A record must be read
// after it is traced: then a cascade is either seen by that read or found through a link.
func (g *Graph) Trace(ctx context.Context, keys []uint64) (links []Link, _ error) {
	for batch := range slices.Chunk(keys, traceBatch) {
		found, err := g.traceBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		links = append(links, found...)
	}
	return links, nil
}

func (g *Graph) traceBatch(ctx context.Context, keys []uint64) ([]Link, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	own := path{last: g.Tables[0], from: g.quote(g.Tables[0].Name) + " t0", keys: keys}
	var links []Link
	if g.ByPrimary {
		found, err := g.rowsAt(ctx, own, AsRecord)
		if err != nil {
			return nil, err
		}
		links = found
	}
	// Breadth first, so that an ancestor is met by its shortest path. A key goes on only while it meets new ones.
	seen := map[Link]bool{}
	for paths := []path{own}; len(paths) > 0; paths = paths[1:] {
		for _, fk := range paths[0].last.traced {
			next := g.extend(paths[0], fk)
			if next.last.Opaque || next.depth > maxDepth {
				continue
			}
			found, err := g.rowsAt(ctx, next, AsAncestor)
			if err != nil {
				return nil, err
			}
			next.keys = nil
			for _, link := range found {
				if !seen[link] || next.last.ambiguous {
					seen[link], links, next.keys = true, append(links, link), append(next.keys, link.Key)
				}
			}
			if len(next.keys) > 0 {
				paths = append(paths, next)
			}
		}
	}
	return links, nil
}

// path joins the collection's table, as t0, through depth foreign keys to the last table.
type path struct {
	last  *Table
	depth int
	from  string
	keys  []uint64
}

func (g *Graph) extend(p path, fk foreignKey) path {
	equal := make([]string, len(fk.columns))
	for i := range equal {
		equal[i] = g.column(p.depth+1, fk.references[i]) + " = " + g.column(p.depth, fk.columns[i])
	}
	from := fmt.Sprintf("%s JOIN %s t%d ON %s", p.from, g.quote(fk.parent), p.depth+1, strings.Join(equal, " AND "))
	return path{last: g.table(fk.parent), depth: p.depth + 1, from: from, keys: p.keys}
}

func (g *Graph) column(depth int, name string) string {
	return fmt.Sprintf("t%d.%s", depth, g.db.Quote(name))
}

// rowsAt links each of the path's keys to the row at its end.
func (g *Graph) rowsAt(ctx context.Context, p path, role Role) (links []Link, _ error) {
	selected := []string{g.column(0, g.key.Name)}
	for _, c := range p.last.Identity {
		name := g.column(p.depth, c.Name)
		if c.form != asInteger {
			// The log has text in the column's own character set.
			name = "CAST(" + name + " AS BINARY)"
		}
		selected = append(selected, name)
	}
	literals := make([]string, len(p.keys))
	for i, key := range p.keys {
		literals[i] = strconv.FormatUint(key, 10)
		if !g.key.numeric {
			// A number would keep the server from using a text column's index.
			literals[i] = "'" + literals[i] + "'"
		}
	}
	query := fmt.Sprintf("SELECT STRAIGHT_JOIN %s FROM %s WHERE %s IN (%s)", strings.Join(selected, ", "), p.from, selected[0], strings.Join(literals, ","))
	err := g.each(ctx, query, len(selected), func(values []any) {
		if key, err := strconv.ParseUint(g.key.Text(values[0]), 10, 64); err == nil {
			links = append(links, Link{p.last.ID(role, values[1:]), key})
		}
	})
	return links, err
}

func (g *Graph) each(ctx context.Context, query string, width int, visit func(values []any)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("database %s: tracing foreign keys: %w", g.db, err)
		}
	}()
	rows, err := g.db.SQL().QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	values, targets := make([]any, width), make([]any, width)
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit(values)
	}
	return rows.Err()
}

// Scan traces every record of a slice. It calls throttle after each page.
func (g *Graph) Scan(ctx context.Context, slice table.Slice, throttle func()) (*Lineage, error) {
	var links []Link
	for after, more := "", true; more; throttle() {
		keys, last, err := g.keysAfter(ctx, after, slice)
		if err != nil {
			return nil, err
		}
		found, err := g.Trace(ctx, keys)
		if err != nil {
			return nil, err
		}
		links, after, more = append(links, found...), last, last != ""
	}
	return newLineage(links), nil
}

// keysAfter reads a page of the key column. after and last are SQL literals, or empty at either end.
func (g *Graph) keysAfter(ctx context.Context, after string, slice table.Slice) (keys []uint64, last string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	name := g.db.Quote(g.key.Name)
	condition := name + " IS NOT NULL"
	if after != "" {
		condition = name + " > " + after
	}
	read := 0
	err := g.each(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1 LIMIT %d", name, g.quote(g.Tables[0].Name), condition, scanPage), 1, func(values []any) {
		read++
		last = g.key.Text(values[0])
		if key, err := strconv.ParseUint(last, 10, 64); err == nil && slice.Contains(key) {
			keys = append(keys, key)
		}
	})
	switch {
	case read < scanPage:
		last = ""
	case !g.key.numeric:
		last = fmt.Sprintf("_utf8mb4 X'%x'", last)
	}
	return keys, last, err
}
