package table

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

// mended runs the statement with which the table t is refused.
func mended(t *testing.T, db *DB, create string) *Table {
	t.Helper()
	execute(t, db, "DROP TABLE IF EXISTS t", create)
	coll := collectionOf(t, "v: {type: text}")
	_, err := db.Table(t.Context(), coll)
	require.Error(t, err)
	_, mend, _ := strings.Cut(err.Error(), "add one with: ")
	execute(t, db, mend)
	table, err := db.Table(t.Context(), coll)
	require.NoError(t, err)
	return table
}

func TestPartitionsOnServer(t *testing.T) {
	ctx, db := t.Context(), open(t, sqltest.Start(t).DSN)
	const byYear = " PARTITION BY RANGE (y) (PARTITION a VALUES LESS THAN (2026), PARTITION b VALUES LESS THAN (2027))"
	table := remade(t, db, "v: {type: text}, y: {type: number}", "CREATE TABLE t (id INT AUTO_INCREMENT, y INT, v TEXT, PRIMARY KEY (id, y))"+byYear)

	var writers errgroup.Group
	for writer := range 6 {
		writers.Go(func() (err error) {
			for key := uint64(0); key < 10 && err == nil; key++ {
				_, err = table.Put(ctx, []schema.Record{record(key, "a", fmt.Sprint(2021+writer)), record(100+10*key+uint64(writer), "a", "2026")})
			}
			return err
		})
	}
	require.NoError(t, writers.Wait())
	require.Equal(t, "70 70", selected(t, db, "SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT id)) FROM t"))
	_, err := table.Put(ctx, []schema.Record{record(1, "a", "2025"), record(2, "a", "2030")})
	refused, _ := errors.AsType[*RefusedRecord](err)
	require.ErrorContains(t, err, "no partition")
	require.Equal(t, 1, refused.Index)

	// Every key has three rows, so some keys straddle a page boundary.
	var rows []string
	for i := range 600 {
		rows = append(rows, fmt.Sprintf("(%d, %d, 'v%d')", 1+i/3, 2024+i%3, 2-i%3))
	}
	execute(t, db, "DELETE FROM t", "INSERT INTO t VALUES (500, 2026, 'alone'), "+strings.Join(rows, ","))
	records, skipped := scanAll(t, table)
	require.Len(t, records, 201)
	require.Len(t, skipped, 400)
	require.Contains(t, skipped, Skipped{7, "id 7 is also the key of another row of the table"})
	for _, r := range records[:200] {
		require.Equal(t, []string{"v0", "2026"}, r.Values)
	}
	_, err = table.Put(ctx, []schema.Record{record(7, "b", "2026")})
	require.ErrorContains(t, err, "several rows have the id 7")
	_, err = table.Delete(ctx, schema.Key{Number: 7})
	require.ErrorAs(t, err, &refused)
	found, err := table.Delete(ctx, schema.Key{Number: 500})
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, "600", selected(t, db, "SELECT COUNT(*) FROM t"))

	writing, err := db.SQL().Begin()
	require.NoError(t, err)
	_, err = writing.Exec("UPDATE t SET v = 'w' WHERE id = 7 AND y = 2026")
	require.NoError(t, err)
	settled, err := table.LookupSettled(ctx, ByKey, []schema.Key{{Number: 7}})
	require.NoError(t, errors.Join(err, writing.Commit()))
	require.Equal(t, Settled{Records: records[6:7], Unsure: []schema.Key{{Number: 7}}}, settled)
	settled, err = table.LookupSettled(ctx, ByKey, []schema.Key{{Number: 7}})
	require.NoError(t, err)
	require.Equal(t, Settled{Records: []schema.Record{{Key: schema.Key{Number: 7}, Row: 7, Values: []string{"v1", "2025"}}}}, settled)

	table = mended(t, db, "CREATE TABLE t (id INT, y INT DEFAULT 2026, v TEXT, PRIMARY KEY (y, id))"+byYear)
	require.NoError(t, table.Upsert(ctx, []schema.Record{record(1, "a")}))
	require.Equal(t, map[uint64]string{1: "a"}, valuesOf(t, table))
}

func TestSystemVersioning(t *testing.T) {
	ctx, db := t.Context(), open(t, sqltest.MariaDB(t).DSN)
	const period = ", s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)"
	for _, ending := range []string{
		") WITH SYSTEM VERSIONING", period + ") WITH SYSTEM VERSIONING",
		strings.ReplaceAll(period, "TIMESTAMP(6)", "BIGINT UNSIGNED") + ") WITH SYSTEM VERSIONING",
		period + ") WITH SYSTEM VERSIONING PARTITION BY SYSTEM_TIME (PARTITION past HISTORY, PARTITION now CURRENT)",
	} {
		for _, table := range []func() *Table{
			func() *Table {
				return remade(t, db, "v: {type: text}", "CREATE TABLE t (id INT PRIMARY KEY, v TEXT"+ending)
			},
			func() *Table { return mended(t, db, "CREATE TABLE t (id INT, v TEXT"+ending) },
		} {
			table := table()
			require.NoError(t, table.Upsert(ctx, []schema.Record{record(1, "a"), record(2, "a"), record(3, "a")}))
			for _, key := range []uint64{2, 3} {
				_, err := table.Delete(ctx, schema.Key{Number: key})
				require.NoError(t, err)
			}
			counts, err := table.Put(ctx, []schema.Record{record(1, "b"), record(2, "c")})
			require.NoError(t, err)
			require.Equal(t, Counts{Added: 1, Updated: 1}, counts)
			require.Equal(t, map[uint64]string{1: "b", 2: "c"}, valuesOf(t, table), ending)
		}
	}
}

func TestBrokenViewOnServer(t *testing.T) { testBrokenView(t, open(t, sqltest.Start(t).DSN)) }

func TestBrokenViewOnSQLite(t *testing.T) {
	testBrokenView(t, open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db")))
}

func testBrokenView(t *testing.T, db *DB) {
	ctx := t.Context()
	breaks := [][]string{{"DROP TABLE base"}, {"DROP TABLE base", "CREATE TABLE base (id INT)"}}
	if db.mysql != nil {
		breaks = append(breaks, []string{"CREATE OR REPLACE DEFINER = gone VIEW t AS SELECT id, v FROM base"})
	}
	for _, statements := range breaks {
		table := remade(t, db, "v: {type: text}", "DROP TABLE IF EXISTS base", "CREATE TABLE base (id INT, v TEXT)", "CREATE VIEW t AS SELECT id, v FROM base")
		execute(t, db, statements...)
		_, opening := db.Table(ctx, table.coll)
		_, describing := db.Describe(ctx, "t", 1)
		_, reading := table.Lookup(ctx, ByKey, []schema.Key{{Number: 1}})
		for _, err := range []error{opening, describing, reading} {
			require.ErrorContains(t, err, "the view `t` is broken", statements)
			require.NotContains(t, err.Error(), "no table")
		}
		execute(t, db, "DROP VIEW t")
		_, err := table.Lookup(ctx, ByKey, []schema.Key{{Number: 1}})
		require.ErrorContains(t, err, "no table `t`")
	}
}
