package table

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

func onBoth(t *testing.T, test func(*testing.T, *DB)) {
	for name, dsn := range map[string]func(*testing.T) string{
		"SQLite": func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "a.db") },
		"server": func(t *testing.T) string { return sqltest.Start(t).DSN },
	} {
		t.Run(name, func(t *testing.T) {
			db, err := Open(dsn(t), true)
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, db.Close()) })
			test(t, db)
		})
	}
}

func configured(t *testing.T, db *DB, text string, statements ...string) (*Table, error) {
	for _, statement := range statements {
		_, err := db.SQL().Exec(statement)
		require.NoError(t, err, "%.200s", statement)
	}
	settings, err := config.Parse([]byte("collections:\n  t:\n    " + strings.ReplaceAll(text, "\n", "\n    ")))
	require.NoError(t, err)
	return db.Followed(t.Context(), settings.Collections[0])
}

func insertRows(into string, count int, row func(i int) string) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = "(" + row(i) + ")"
	}
	return "INSERT INTO " + into + " VALUES " + strings.Join(rows, ", ")
}

func TestWhatAJoinLacksIsNamedOnServerAndSQLite(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		open := func(join, column string, statements ...string) (*Table, error) {
			return configured(t, db, "joins:\n  job: "+join+"\nfields:\n  v: {type: enum, column: "+column+"}", statements...)
		}
		const join = "{on: job.who = t.id}"
		small, err := open(join, "job.v", "CREATE TABLE t (id INT PRIMARY KEY, own INT)", "CREATE TABLE job (id INT PRIMARY KEY, who INT, v TEXT)")
		require.NoError(t, err)
		advice, _ := small.Advice()
		for _, c := range [][3]string{
			{"{table: jobs, on: job.who = t.id}", "job.v", "line 4 of the config: no table `jobs`; the tables and views are: job, t"},
			{"{on: job.whom = t.id}", "job.v", "line 4 of the config: the table job has no column whom; it has id, who, v"},
			{"{on: job.who = t.uid}", "job.v", "line 4 of the config: the table t has no column uid"},
			{"{on: job.who = t.id, where: own = 1}", "job.v", "line 4 of the config: where must be an SQL condition on job alone"},
			{join, "job.title", "line 6 of the config: the table job has no column title"},
		} {
			_, err := open(c[0], c[1])
			require.ErrorContains(t, err, c[2])
		}
		_, err = open(join, "job.v", insertRows("job", maxUnindexed+1, func(i int) string { return fmt.Sprintf("%d, 1, '%0100d'", -i, i) }), "INSERT INTO t VALUES (1, 1)")
		require.ErrorContains(t, err, "line 4 of the config: "+advice)
		// The advice is run as it is given.
		_, statement, _ := strings.Cut(advice, "add one with: ")
		large, err := open("{on: job.who = t.id, where: \"v <> '?@x'\"}", "job.v", statement)
		require.NoError(t, err)
		records, _ := scanAll(t, large)
		members := strings.Split(records[0].Values[0], schema.MemberEnd)
		require.Len(t, members, maxUnindexed+2)
		require.Equal(t, []string{fmt.Sprintf("%0100d", maxUnindexed), fmt.Sprintf("%0100d", 0)}, []string{members[0], members[maxUnindexed]})
	})
}

func TestEveryKeyIsScannedOnceOnServerAndSQLite(t *testing.T) {
	const count = 700
	onBoth(t, func(t *testing.T, db *DB) {
		letter := func(i int) string { return []string{"a", "B", "c", "É"}[i%4] }
		for _, c := range []struct {
			columns, key string
			row          func(i int) string
		}{
			{"a BIGINT", "a", func(i int) string { return fmt.Sprint(1<<62 + i<<22) }},
			{"a VARCHAR(20)", "a", func(i int) string { return fmt.Sprintf("'%s%d'", letter(i), i) }},
			{db.byDialect("a BINARY(16)", "a BLOB"), "a", func(i int) string { return fmt.Sprintf("X'%032x'", uint64(i)*0x9e3779b97f4a7c15) }},
			{"a VARCHAR(20), b INT", "b, a", func(i int) string { return fmt.Sprintf("'%s', %d", letter(i), i/4-9) }},
			{db.byDialect("a ENUM('c', 'É', 'a', 'B'), b INT", "a TEXT, b INT"), "a, b", func(i int) string { return fmt.Sprintf("'%s', %d", letter(i), i) }},
		} {
			for _, from := range []string{"t", "shown"} {
				table, err := configured(t, db, "table: "+from+"\nkey: ["+c.key+"]\nfields: {v: {type: text}}", "DROP VIEW IF EXISTS shown", "DROP TABLE IF EXISTS t",
					"CREATE TABLE t (v TEXT, "+c.columns+", UNIQUE ("+c.key+"))"+db.byDialect(" CHARSET utf8mb4", ""), "CREATE VIEW shown AS SELECT * FROM t",
					insertRows("t", count, func(i int) string { return fmt.Sprintf("'%d', %s", i, c.row(i)) }), "INSERT INTO t (v) VALUES ('no key')")
				require.NoError(t, err)
				records, skipped := scanAll(t, table)
				values, keys := map[string]bool{}, []schema.Key{}
				for _, record := range records {
					values[record.Values[0]], keys = true, append(keys, record.Key)
				}
				require.Equal(t, []int{count, count, 1}, []int{len(records), len(values), len(skipped)}, "%s in %s", c.columns, from)
				found, err := table.Lookup(t.Context(), ByKey, keys[:100])
				require.NoError(t, err)
				require.ElementsMatch(t, records[:100], found)
			}
		}
	})
}

func TestAJoinGivesOnlyTheRecordsOwnRowsOnServerAndSQLite(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		const fields = "\nfields: {v: {type: enum, column: job.v}}"
		values := func(table *Table, err error) (all []string) {
			require.NoError(t, err)
			records, _ := scanAll(t, table)
			for _, record := range records {
				all = append(all, strings.ReplaceAll(record.Values[0], schema.MemberEnd, ";"))
			}
			return all
		}
		// The two ids are one double.
		require.ElementsMatch(t, []string{"a;", "b;"}, values(configured(t, db, "joins: {job: {on: job.who = t.id}}"+fields,
			"CREATE TABLE t (id BIGINT PRIMARY KEY)", "CREATE TABLE job (id INT PRIMARY KEY, who VARCHAR(20), v TEXT)", "CREATE INDEX by_who ON job (who)",
			"INSERT INTO t VALUES (1800000000000000001), (1800000000000000002)", "INSERT INTO job VALUES (1, '1800000000000000001', 'a'), (2, '1800000000000000002', 'b')")))
		require.Equal(t, []string{"b"}, values(configured(t, db, "table: shown\nwhere: shown.latest = 1\njoins: {job: {on: job.id = shown.job_id}}"+fields,
			"CREATE TABLE versions (id INT, job_id INT, latest INT)", "CREATE VIEW shown AS SELECT * FROM versions", "INSERT INTO versions VALUES (1, 1, 0), (1, 2, 1)")))
	})
}
