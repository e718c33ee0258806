package table

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

func utc(text string) string { return schema.TimeValue(schema.TimeOf(text)) }

func TestTimesAsNumbersOnServer(t *testing.T) {
	testTimesAsNumbers(t, open(t, sqltest.Start(t).DSN))
}

func TestTimesAsNumbersOnSQLite(t *testing.T) {
	testTimesAsNumbers(t, open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db")))
}

func testTimesAsNumbers(t *testing.T, db *DB) {
	type form struct{ declared, stored, moment string }
	forms := []form{
		{"BIGINT", "1772328600", "2026-03-01T01:30:00Z"},
		{"BIGINT", "1772328600123", "2026-03-01T01:30:00.123Z"},
		{"BIGINT", "1772328600123456", "2026-03-01T01:30:00.123456Z"},
		{"BIGINT", "1772328600123456000", "2026-03-01T01:30:00.123456Z"},
		{"BIGINT", "-315619200000", "1960-01-01T00:00:00Z"},
		{"INT", "20260301", "2026-03-01T00:00:00-05:00"},
		{"BIGINT", "20260301093000", "2026-03-01T09:30:00-05:00"},
		{"BIGINT", "202603010930", "2026-03-01T09:30:00-05:00"},
		{"INT", "202603", "2026-03-01T00:00:00-05:00"},
		{"INT", "2026", "2026-01-01T00:00:00-05:00"},
		{"DOUBLE", "2461100.5625", "2026-03-01T01:30:00Z"},
		{"CHAR(8)", "20260301", "2026-03-01T00:00:00-05:00"},
		{"VARCHAR(30)", "1772328600123", "2026-03-01T01:30:00.123Z"},
	}
	if db.mysql == nil {
		forms = append(forms, form{"DATETIME", "1772328600123", "2026-03-01T01:30:00.123Z"}, form{"", "1772328600123", "2026-03-01T01:30:00.123Z"})
	}
	for _, f := range forms {
		// The only time is among the first rows, or after them.
		for _, empty := range []int{0, conventionSample} {
			var rows strings.Builder
			for i := range empty {
				fmt.Fprintf(&rows, "(%d, NULL), ", i)
			}
			table := remade(t, db, "v: {type: time}", "CREATE TABLE t (id INT PRIMARY KEY, v "+f.declared+")", "INSERT INTO t VALUES "+rows.String()+"(500, "+f.stored+")")
			_, err := table.Put(t.Context(), []schema.Record{record(501, utc(f.moment))})
			require.NoError(t, err, f)
			values := valuesOf(t, table)
			require.Equal(t, []string{utc(f.moment), utc(f.moment)}, []string{values[500], values[501]}, f)
			require.Equal(t, "2", selected(t, db, "SELECT COUNT(*) FROM t WHERE v = "+f.stored), f)
		}
	}

	const create = "CREATE TABLE t (id INT PRIMARY KEY, v BIGINT)"
	table := remade(t, db, "v: {type: time}", create, "INSERT INTO t VALUES (1, 1772328600000), (2, 1772328600000), (3, 157766400000), (4, 1772328600)")
	now := utc("2026-03-01T01:30:00Z")
	require.Equal(t, map[uint64]string{1: now, 2: now, 3: utc("1975-01-01T00:00:00Z"), 4: now}, valuesOf(t, table))
	table = remade(t, db, "v: {type: time}", create, "INSERT INTO t VALUES (1, 1772328600), (2, 32503680000)")
	require.Equal(t, map[uint64]string{1: now, 2: utc("3000-01-01T00:00:00Z")}, valuesOf(t, table))
	table = remade(t, db, "v: {type: time}", create, "INSERT INTO t VALUES (1, 20260301), (2, 99991231)")
	require.Equal(t, utc("9999-12-31T00:00:00-05:00"), valuesOf(t, table)[2])
	require.ErrorContains(t, table.Check(record(3, now)), "cannot be kept as the digits YYYYMMDD")
}

func TestSQLitesClockIsUTC(t *testing.T) {
	db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	isNow := func(value string) {
		t.Helper()
		require.WithinDuration(t, time.Now(), schema.TimeOf(value), 10*time.Minute)
	}
	for _, preset := range []string{
		"CURRENT_TIMESTAMP", "(current_timestamp)", "(datetime('now'))", "(DATETIME())", "(datetime('now', 'subsec'))",
		"(strftime('%Y-%m-%d %H:%M:%f', 'now'))", "(strftime('%Y-%m-%dT%H:%M:%S', 'now'))", "(strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))",
		"(unixepoch())", "(strftime('%s', 'now'))", "(julianday('now'))",
	} {
		table := remade(t, db, "v: {type: time}", "CREATE TABLE t (id INTEGER PRIMARY KEY, v DATETIME DEFAULT "+preset+")", "INSERT INTO t (id) VALUES (1)")
		want := map[uint64]string{1: valuesOf(t, table)[1], 2: utc(summerTime), 3: utc(winterTime), 4: utc("2026-03-01T01:30:00.123456Z")}
		isNow(want[1])
		require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(2, want[2]), record(3, want[3]), record(4, want[4])}))
		require.Equal(t, want, valuesOf(t, table), preset)
	}

	// Other text is in the field's zone, as is all of a column that the clock does not fill.
	const rows = "INSERT INTO t VALUES (1, '2026-03-01 09:30:00'), (2, '2026-03-01 09:30:00.5'), (3, '2026-03-01')"
	for preset, offset := range map[string]string{"CURRENT_TIMESTAMP": "Z", "NULL": "-05:00", "(datetime('now', 'localtime'))": "-05:00", "(datetime('now', '-5 hours'))": "-05:00"} {
		table := remade(t, db, "v: {type: time}", "CREATE TABLE t (id INTEGER PRIMARY KEY, v DATETIME DEFAULT "+preset+")", rows)
		want := map[uint64]string{1: utc("2026-03-01T09:30:00" + offset), 2: utc("2026-03-01T09:30:00.5-05:00"), 3: utc("2026-03-01T00:00:00-05:00")}
		require.Equal(t, want, valuesOf(t, table), preset)
		require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(4, want[1])}))
		require.Equal(t, "2026-03-01 09:30:00", selected(t, db, "SELECT +v FROM t WHERE id = 4"))
	}

	table := remade(t, db, "v: {type: time}", "CREATE TABLE t (id INTEGER PRIMARY KEY, n, v TEXT)",
		`CREATE TRIGGER touch AFTER INSERT ON t BEGIN UPDATE t SET n = 1, "v" = datetime('now') WHERE id = NEW.id; END`, "INSERT INTO t (id) VALUES (1)")
	isNow(valuesOf(t, table)[1])

	table = remade(t, db, "made: {type: time}, renamed: {type: time}, shifted: {type: time}",
		"CREATE TABLE base (made DATETIME DEFAULT CURRENT_TIMESTAMP, shifted DEFAULT CURRENT_TIMESTAMP)", "INSERT INTO base VALUES ('2026-03-01 09:30:00', '2026-03-01 09:30:00')",
		"CREATE VIEW inner_view AS SELECT rowid AS id, * FROM base",
		"CREATE VIEW t AS SELECT id, made, i.made AS renamed, datetime(shifted, '-5 hours') AS shifted FROM inner_view i")
	records, _ := scanAll(t, table)
	moment := utc("2026-03-01T09:30:00Z")
	require.Equal(t, []string{moment, moment, moment}, records[0].Values)
}
