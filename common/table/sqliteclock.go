package table

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
)

// SQLite's clock gives UTC as text without an offset. A column that it fills has the
// layout of that text as its clockLayout, and only text in that layout is taken for UTC.

var (
	// clockCall is CURRENT_TIMESTAMP, or a call that gives the present time of day.
	clockCall = regexp.MustCompile(`(?i)^[\s(]*(current_timestamp\b|datetime\s*\(\s*(\)|(['"]now['"]|current_timestamp)[^)]*\))|strftime\s*\(\s*'%(Y-%m-%d|F)[ T]%(H:%M:%[Sf]|T)'\s*(\)|,\s*(['"]now['"]|current_timestamp)[^)]*\)))`)
	// zoneShift is a modifier that turns UTC into some local time.
	zoneShift = regexp.MustCompile(`(?i)localtime|hour|\d:\d\d`)
)

// clockLayout returns the layout in which the expression at the start of text gives UTC, if it does.
func clockLayout(text string) string {
	call, layout := clockCall.FindString(text), time.DateTime
	if call == "" || zoneShift.MatchString(call) {
		return ""
	}
	if strings.Contains(call, "T%") {
		layout = strings.Replace(layout, " ", "T", 1)
	}
	if strings.Contains(call, "%f") || strings.Contains(strings.ToLower(call), "subsec") {
		layout += ".000"
	}
	return layout
}

// fromClock returns the moment of a text that SQLite's clock may have written.
func (c *column) fromClock(text string) (time.Time, bool) {
	if len(text) != len(c.clockLayout) {
		return time.Time{}, false
	}
	moment, err := time.Parse(c.clockLayout, text)
	return moment, err == nil
}

// sqliteObject is a row of sqlite_master.
type sqliteObject struct{ Type, Name, SQL string }

// sqlName matches a name in SQL, with or without quotes.
const sqlName = "(?:[\\pL_][\\pL\\pN_$]*|\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\])"

func unquoted(name string) string { return strings.Trim(name, "\"`[]") }

var (
	anyName    = regexp.MustCompile(sqlName)
	plainName  = regexp.MustCompile(`^[\pL_][\pL\pN_$]*$`)
	assignment = regexp.MustCompile(`(?i)(?:\bSET\s|,)\s*(` + sqlName + `)\s*=`)
	// alias is a column, or the end of a call, and then its name in a view.
	alias = regexp.MustCompile(`(?i)(` + sqlName + `\s|\))\s*AS\s+(` + sqlName + `)`)
)

// markTriggerClocks finds the columns that a trigger of the table sets to the present time.
func markTriggerClocks(columns []column, trigger string) {
	for _, at := range assignment.FindAllStringSubmatchIndex(trigger, -1) {
		i := columnIndex(columns, unquoted(trigger[at[2]:at[3]]))
		if i >= 0 && columns[i].clockLayout == "" {
			columns[i].clockLayout = clockLayout(trigger[at[1]:])
		}
	}
}

// markViewClocks finds the columns of a view that pass on one filled by the clock. SQLite
// tells only the declared type of a column's source, so the rest goes by names.
func (db *DB) markViewClocks(ctx context.Context, columns []column, view sqliteObject, within []string) error {
	var names []string
	if err := db.orm.WithContext(ctx).Raw(sqliteTables).Scan(&names).Error; err != nil {
		return err
	}
	mentioned, within := anyName.FindAllString(view.SQL, -1), append(slices.Clip(within), view.Name)
	var sources []column
	for _, name := range names {
		if slices.Contains(within, name) || !slices.ContainsFunc(mentioned, func(word string) bool { return strings.EqualFold(unquoted(word), name) }) {
			continue
		}
		// A word may only happen to be the name of a broken view.
		more, err := db.sqliteColumns(ctx, name, within...)
		if err != nil && !sqliteRefusesSQL(err) {
			return err
		}
		sources = append(sources, more...)
	}
	aliases := alias.FindAllStringSubmatch(view.SQL, -1)
	for i := range columns {
		c, name := &columns[i], columns[i].name
		for _, match := range aliases {
			if strings.EqualFold(unquoted(match[2]), c.name) {
				name = unquoted(strings.TrimSpace(match[1]))
			}
		}
		var layouts []string
		for _, source := range sources {
			if strings.EqualFold(source.name, name) && (source.declared == c.declared || source.untyped && c.untyped) {
				layouts = append(layouts, source.clockLayout)
			}
		}
		if len(slices.Compact(layouts)) == 1 {
			c.clockLayout = layouts[0]
		}
	}
	return nil
}
