package cascade

import (
	"regexp"
	"strings"
)

// Name names a table on a server.
type Name struct{ Schema, Table string }

// foreignKey is a constraint, seen from the child.
type foreignKey struct {
	columns    []string
	parent     Name
	references []string
	// deletes says that its action may delete the child, and updates that it may change the child's columns.
	deletes, updates bool
}

// These match the output of SHOW CREATE TABLE, which has each constraint on a line of its
// own, and escapes the line breaks in comments and defaults.
const (
	identifier = "(?:`(?:[^`]|``)+`|[^\\s`(),.]+)"
	names      = identifier + "(?:[,.] ?" + identifier + ")*"
	constraint = `(?m)^\s*CONSTRAINT ` + identifier + ` FOREIGN KEY \((` + names + `)\) REFERENCES (` + names + `) \((` + names + `)\)(.*)$`
)

// parseForeignKeys reads the statement that creates a table of the given schema.
func parseForeignKeys(statement, schema string) (keys []foreignKey) {
	for _, match := range regexp.MustCompile(constraint).FindAllStringSubmatch(statement, -1) {
		parent, actions := append([]string{schema}, unquote(match[2])...), match[4]
		keys = append(keys, foreignKey{
			columns: unquote(match[1]), parent: Name{parent[len(parent)-2], parent[len(parent)-1]}, references: unquote(match[3]),
			deletes: strings.Contains(actions, "ON DELETE CASCADE"),
			updates: strings.Contains(actions, "ON UPDATE CASCADE") || strings.Contains(actions, " SET "),
		})
	}
	return keys
}

func unquote(list string) []string {
	found := regexp.MustCompile(identifier).FindAllString(list, -1)
	for i, name := range found {
		if name[0] == '`' {
			found[i] = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
	}
	return found
}

func isVersioned(statement string) bool {
	return regexp.MustCompile(`(?m)^\).* WITH SYSTEM VERSIONING`).MatchString(statement)
}
