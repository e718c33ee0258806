package guess

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bole/common/table"
)

var (
	deletedAtName = regexp.MustCompile(`^(deleted?|removed) (at|on|time|date)$|^删除时间$`)
	deletedName   = regexp.MustCompile(`^(is |has )?(deleted?|del|removed)( flag)?$|^(是否|已)删除$|^删除标[记志识]$`)
	bareName      = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
)

// qualified writes a column after its table or join, as both SQL and the config take it.
func qualified(of, column string) string {
	quote := func(name string) string {
		if bareName.MatchString(name) {
			return name
		}
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return quote(of) + "." + quote(column)
}

// notDeleted returns the where that leaves out a table's soft-deleted rows, and the index of its column, or else -1.
func notDeleted(db *table.DB, described *table.Description) (where string, column int) {
	for i, c := range described.Columns {
		has := func(values ...string) bool {
			return slices.ContainsFunc(described.Rows, func(row []string) bool { return slices.Contains(values, strings.ToLower(row[i])) })
		}
		own := c.Name
		if !bareName.MatchString(c.Name) || strings.EqualFold(c.Name, "delete") {
			own = db.Quote(c.Name)
		}
		equals := func(value string) (string, int) {
			if c.Nullable {
				return fmt.Sprintf("coalesce(%s, %s) = %[2]s", own, value), i
			}
			return own + " = " + value, i
		}
		moment, flag := deletedAtName.MatchString(words(c.Name)), deletedName.MatchString(words(c.Name))
		switch {
		case !moment && !flag:
		case c.Kind == table.KindInteger:
			return equals("0")
		case c.Nullable && (c.Kind == table.KindTime || moment) && (len(described.Rows) == 0 || has("")):
			return own + " is null", i
		case flag && has("0"):
			return equals("'0'")
		case flag && has("n", "no", "f", "false", "否"):
			return "lower(coalesce(" + own + ", 'n')) in ('n', 'no', 'f', 'false', '否')", i
		}
	}
	return "", -1
}
