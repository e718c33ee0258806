package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

func withJoin(join, column string) []byte {
	return []byte("collections:\n  c:\n    joins:\n      firm: {on: firm.id = c.firm_id}\n      " + join + "\n    fields:\n      v: {type: enum, column: " + column + "}")
}

func TestAJoinIsReadFromEitherSide(t *testing.T) {
	settings, err := Parse(withJoin("城市: {table: city, on: \"FIRM.`city code`=城市.code\", where: open = 1;}", "城市.name"))
	require.NoError(t, err)
	c := settings.Collections[0]
	require.Equal(t, schema.Join{Name: "城市", Table: "city", Column: "code", Parent: "firm", ParentColumn: "city code", Where: "open = 1", Line: 5}, c.Joins[1])
	require.Equal(t, []string{"城市", "name"}, []string{c.Fields[0].Join, c.Fields[0].Column})
}

func TestAMistakeInAJoinIsNamedWithItsLine(t *testing.T) {
	for join, want := range map[string]string{
		"job: {table: job}":                            "line 5: the join job has no on",
		"job: {on: job.c = c.id and job.hidden = 0}":   "line 5: on equates two columns",
		"job: {on: candidate_id = id}":                 "line 5: on equates two columns",
		"job: {table: work, on: work.c = c.id}":        "line 5: one side of on must be a column of this join, written as job.COLUMN",
		"job: {on: job.c = later.id}":                  "line 5: later is neither the collection's table nor an earlier join; the other side of on can be of c, firm",
		"job: {on: job.c = job.id}":                    "line 5: job is neither",
		"c: {on: c.boss = c.id}":                       "line 5: c is the collection's own table",
		"firm: {on: firm.id = c.id}":                   "line 5: firm stands on line 4 already",
		"job: {on: job.c = c.id, type: inner}":         "line 5: unknown setting type",
		"work: {on: work.c = c.id, where: hidden = 0}": "line 7: the column job.title is of no join; write one of c, firm, work",
	} {
		_, err := Parse(withJoin(join, "job.title"))
		require.ErrorContains(t, err, want)
	}
}
