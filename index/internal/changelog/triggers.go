package changelog

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"bole/common/table"
)

// triggered is a table whose triggers note the key of each row that changes. They name no other table
// of the application's, so that one can be dropped or written in any order.
type triggered struct {
	table string
	key   []string
	// row is set for a collection's own table, if its key is one column.
	row string
}

func triggeredOf(followed *table.Table) (all []triggered) {
	for _, relation := range followed.Relations() {
		t := triggered{table: lowerASCII(relation.Name.Table)}
		for _, name := range relation.KeyColumns() {
			t.key = append(t.key, lowerASCII(name))
		}
		all = append(all, t)
	}
	all[0].row = lowerASCII(followed.Collection().RowColumn)
	return all
}

// lowerASCII gives one spelling to the names that SQLite takes for the same.
func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

// keyColumns returns the first so many of the change table's.
func keyColumns(count int) []string {
	names := []string{"changed_key"}
	for len(names) < count {
		names = append(names, fmt.Sprint("changed_key", len(names)+1))
	}
	return names
}

// columns returns all that the change table has beside its sequence. The last is the relation's index, if there are several.
func (c *changeTable) columns() []string {
	widest := 0
	for _, t := range c.triggered {
		widest = max(widest, len(t.key))
	}
	if len(c.triggered) == 1 {
		return keyColumns(widest)
	}
	return append(keyColumns(widest), "relation")
}

// planObjects sets the objects that suit the tables as they are now.
func (c *changeTable) planObjects(ctx context.Context, q querier) error {
	c.objects = [][2]string{
		{c.prefix + "changes", "CREATE TABLE " + c.changes + " (seq INTEGER PRIMARY KEY AUTOINCREMENT, " + strings.Join(c.columns(), ", ") + ")"},
		{c.prefix + "followers", "CREATE TABLE " + c.followers + " (name TEXT PRIMARY KEY, seq, seen INTEGER)"},
		{c.prefix + "bound", fmt.Sprintf("CREATE TRIGGER %s AFTER INSERT ON %s WHEN NEW.seq %% 1000 = 0 BEGIN DELETE FROM %[2]s WHERE seq <= NEW.seq - %d; END",
			c.db.Quote(c.prefix+"bound"), c.changes, maxChanges)},
	}
	for i := range c.triggered {
		if err := c.planTriggers(ctx, q, i); err != nil {
			return err
		}
	}
	return nil
}

func (c *changeTable) planTriggers(ctx context.Context, q querier, relation int) error {
	t := c.triggered[relation]
	collisions, err := c.collisions(ctx, q, t)
	if err != nil {
		return err
	}
	prefix, into, last := c.prefix, strings.Join(keyColumns(len(t.key)), ", "), ""
	if relation > 0 {
		prefix, into, last = fmt.Sprint(prefix, relation, "_"), into+", relation", fmt.Sprint(", ", relation)
	}
	key := func(of string) string {
		names := make([]string, len(t.key))
		for i, name := range t.key {
			names[i] = of + c.db.Quote(name)
		}
		return strings.Join(names, ", ")
	}
	of, id := c.db.Quote(t.table), c.db.Quote(t.row)
	keysWhere, another := "SELECT "+key("")+last+" FROM "+of+" WHERE ", key("")+" IS NOT "+key("OLD.")
	if len(t.key) > 1 {
		another = "(" + key("") + ") IS NOT (" + key("OLD.") + ")"
	}
	// UNION would take two spellings for one key, where its collation does.
	both := " UNION "
	if relation > 0 || c.textKeys {
		both = " UNION ALL "
	}
	// OR REPLACE deletes the row that has the same id without a DELETE trigger.
	var replaced string
	if t.row != "" {
		replaced = keysWhere + id + " = NEW." + id
	}
	var insertedOver, updatedOver []string
	for _, collision := range collisions {
		insertedOver = append(insertedOver, keysWhere+collision)
		updatedOver = append(updatedOver, keysWhere+collision+" AND "+another)
	}
	for _, trigger := range [][3]string{
		{"insert", "AFTER INSERT", "VALUES (" + key("NEW.") + last + ")"},
		{"update", "AFTER UPDATE", "SELECT " + key("OLD.") + last + both + "SELECT " + key("NEW.") + last},
		{"delete", "AFTER DELETE", "VALUES (" + key("OLD.") + last + ")"},
		{"insert_over", "BEFORE INSERT", replaced},
		{"update_over", "BEFORE UPDATE OF " + id, replaced},
		{"insert_unique", "BEFORE INSERT", strings.Join(insertedOver, " UNION ALL ")},
		{"update_unique", "BEFORE UPDATE", strings.Join(updatedOver, " UNION ALL ")},
	} {
		name, statement := prefix+trigger[0], ""
		if trigger[2] != "" {
			statement = fmt.Sprintf("CREATE TRIGGER %s %s ON %s BEGIN INSERT INTO %s (%s) %s; END", c.db.Quote(name), trigger[1], of, c.changes, into, trigger[2])
		}
		c.objects = append(c.objects, [2]string{name, statement})
	}
	return nil
}
