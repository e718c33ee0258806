package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

// valuesOf returns the first value of each record, by key.
func valuesOf(t *testing.T, table *Table) map[uint64]string {
	t.Helper()
	records, _ := scanAll(t, table)
	values := map[uint64]string{}
	for _, r := range records {
		values[r.Key.Number] = r.Values[0]
	}
	return values
}

// selected returns the one value that a query gives.
func selected(t *testing.T, db *DB, query string) (value string) {
	t.Helper()
	require.NoError(t, db.SQL().QueryRow(query).Scan(&value), query)
	return value
}

func execute(t *testing.T, db *DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.SQL().Exec(statement)
		require.NoError(t, err, statement)
	}
}

func TestSessionsOnServer(t *testing.T) {
	server := sqltest.Start(t)
	if server.MySQL {
		// With GTIDs, no statement may write to MyISAM as well as InnoDB.
		server.Restart(t, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
	}
	admin := open(t, server.DSN)
	execute(t, admin, "CREATE USER app", "GRANT ALL ON bole.* TO app", "ALTER DATABASE bole CHARSET utf8mb4")
	hostile := []string{
		"autocommit=0", "completion_type=2", "sql_select_limit=1", "sql_safe_updates=1", "max_join_size=1", "sql_auto_is_null=1", "foreign_key_checks=0",
		"unique_checks=0", "character_set_results=gbk", "character_set_connection=latin1", "group_concat_max_len=4", "max_sort_length=64",
	}
	if server.MySQL {
		hostile = append(hostile, "transaction_isolation='READ-UNCOMMITTED'", "max_execution_time=200", "sql_mode='ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'")
	} else {
		hostile = append(hostile, "tx_isolation='READ-UNCOMMITTED'", "max_statement_time=0.2", "check_constraint_checks=0", "system_versioning_asof='2020-01-01'",
			"sql_mode='ORACLE,EMPTY_STRING_IS_NULL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'")
	}
	dsn := "app@tcp(" + server.Address + ")/bole"
	t.Run("in the DSN", func(t *testing.T) {
		testSession(t, admin, open(t, server.DSN+"?columnsWithAlias=true&tinyInt1IsBool=true&sql_log_bin=0&"+strings.Join(hostile, "&")))
	})
	t.Run("in init_connect", func(t *testing.T) {
		server.Exec(t, "SET GLOBAL init_connect = ?", "SET "+strings.Join(hostile, ", ")+", autocommit=1; START TRANSACTION")
		defer server.Exec(t, "SET GLOBAL init_connect = DEFAULT")
		testSession(t, admin, open(t, dsn))
	})
	t.Run("a write beside another under snapshot isolation", func(t *testing.T) {
		if !server.MySQL {
			// Older releases of MariaDB lack it.
			_, _ = server.DB.Exec("SET GLOBAL innodb_snapshot_isolation = ON")
		}
		db := open(t, dsn)
		execute(t, db, "DROP TABLE child")
		table := remade(t, db, "v: {type: text}", "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)", "INSERT INTO t VALUES (1, '')")
		var writers errgroup.Group
		for writer := range 8 {
			writers.Go(func() (err error) {
				for n := 0; n < 10 && err == nil; n++ {
					_, err = table.Put(t.Context(), []schema.Record{record(1, fmt.Sprint(writer, n))})
				}
				return err
			})
		}
		require.NoError(t, writers.Wait())

		// The triggers fail every other write with that error, and count in a table that no rollback reaches.
		execute(t, admin, "CREATE TABLE tries (n INT) ENGINE=MyISAM", "INSERT INTO tries VALUES (0)")
		for _, event := range []string{"UPDATE", "DELETE"} {
			execute(t, admin, "CREATE TRIGGER on_"+event+" BEFORE "+event+` ON t FOR EACH ROW BEGIN UPDATE tries SET n = n + 1;
				IF (SELECT n % 2 FROM tries) THEN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1020; END IF; END`)
		}
		require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(1, "again")}))
		_, err := table.Delete(t.Context(), schema.Key{Number: 1})
		require.NoError(t, err)
		require.Equal(t, "4", selected(t, db, "SELECT n FROM tries"))
	})
	t.Run("in the globals", func(t *testing.T) {
		execute(t, admin, "SET GLOBAL "+strings.Join(hostile, ", GLOBAL "))
		testSession(t, admin, open(t, dsn))
	})
}

// testSession uses db as Bole does, and other as an application would.
func testSession(t *testing.T, other, db *DB) {
	ctx, versioning := t.Context(), ""
	if strings.Contains(selected(t, other, "SELECT VERSION()"), "MariaDB") {
		versioning = " WITH SYSTEM VERSIONING"
	}
	execute(t, other, "DROP TABLE IF EXISTS child, t", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v CHAR(20) NOT NULL CHECK (v <> 'bad'), n TINYINT(1) DEFAULT 2)"+versioning,
		"CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id))")
	table, err := db.Table(ctx, collectionOf(t, "v: {type: text}, n: {type: number}"))
	require.NoError(t, err)
	const odd = `北京🚀\'"`
	_, err = table.Put(ctx, []schema.Record{record(0, odd, "2"), record(1, "", "2"), record(2, "b", "2"), record(3, "c", "2")})
	require.NoError(t, err)
	require.Equal(t, odd, selected(t, other, "SELECT v FROM t WHERE id = 0"))
	_, err = table.Put(ctx, []schema.Record{record(4, "bad", "")})
	require.ErrorContains(t, err, "refuses the row")

	execute(t, other, "INSERT INTO child VALUES (3)")
	_, err = table.Delete(ctx, schema.Key{Number: 3})
	require.ErrorContains(t, err, "refuses to delete")
	found, err := table.Delete(ctx, schema.Key{Number: 2})
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, "3", selected(t, other, "SELECT COUNT(*) FROM t"))

	settled, err := table.LookupSettled(ctx, ByKey, []schema.Key{{Number: 0}, {Number: 3}})
	require.NoError(t, err)
	require.Equal(t, []schema.Record{record(0, odd, "2"), {Key: schema.Key{Number: 3}, Row: 3, Values: []string{"c", "2"}}}, settled.Records)
	require.Equal(t, "c", selected(t, other, "SELECT v FROM t WHERE id = 3 FOR UPDATE NOWAIT"))
	execute(t, other, "UPDATE t SET v = 'committed' WHERE id = 3")
	uncommitted, err := other.SQL().Begin()
	require.NoError(t, err)
	defer func() { require.NoError(t, uncommitted.Rollback()) }()
	_, err = uncommitted.Exec("UPDATE t SET v = 'rolled back'")
	require.NoError(t, err)
	require.Equal(t, map[uint64]string{0: odd, 1: "", 3: "committed"}, valuesOf(t, table))

	require.Equal(t, "0", selected(t, db, "SELECT SLEEP(0.3)"))
	require.Equal(t, "5000 1 1", selected(t, db, "SELECT CONCAT_WS(' ', LENGTH(GROUP_CONCAT(REPEAT('a', 5000))), @@sql_log_bin + 0, @@unique_checks + 0)"))
}

func TestCharsetOfTheDSN(t *testing.T) {
	for query, latin1 := range map[string]bool{
		"": false, "?charset=utf8": false, "?charset=utf8mb4,latin1": false, "?collation=utf8mb4_bin": false, "?charset=LATIN1": true, "?collation=latin1_swedish_ci": true,
	} {
		require.Equal(t, latin1, open(t, "u:a?charset=gbk@unix(/no?charset=gbk)/db"+query).latin1, query)
	}
	for _, query := range []string{"charset=gbk", "collation=gbk_chinese_ci"} {
		_, err := Open("u:secret@unix(/no)/db?"+query, false)
		require.ErrorContains(t, err, `the character set "gbk"`)
	}
}

func TestLongListsOfAViewOnServer(t *testing.T) {
	server := sqltest.Start(t)
	server.Exec(t, "CREATE TABLE tag (id INT, name VARCHAR(200), KEY (id))")
	server.Exec(t, "INSERT INTO tag VALUES (2, 'b')"+strings.Repeat(", (1, REPEAT('a', 199))", 100))
	server.Exec(t, "CREATE VIEW t AS SELECT id, GROUP_CONCAT(name ORDER BY name SEPARATOR '|') AS v FROM tag GROUP BY id")
	table, err := open(t, server.DSN).Table(t.Context(), collectionOf(t, "v: {type: tags}"))
	require.NoError(t, err)
	require.Len(t, valuesOf(t, table)[1], 100*200-1)
}
