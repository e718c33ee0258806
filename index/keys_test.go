package index_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/table"
	"bole/common/testkit/sqltest"
)

// keyCase is the columns of a key, and three values in ascending order, in SQL and as they are shown.
type keyCase struct {
	columns     []string
	sql, shown  [3]string
	onlyMariaDB bool
}

const (
	firstUUID, secondUUID, thirdUUID = "00000000-0000-1000-8000-000000000020", "6ccd780c-baba-1026-9564-5b8c656024db", "f47ac10b-58cc-4372-a567-0e02b2c30000"
)

func uuidCase(declared, format string) keyCase {
	c := keyCase{columns: []string{declared}, onlyMariaDB: declared == "UUID"}
	for i, id := range []string{firstUUID, secondUUID, thirdUUID} {
		c.shown[i] = `"` + id + `"`
		if strings.HasPrefix(format, "X") {
			id = strings.ReplaceAll(id, "-", "")
		}
		c.sql[i] = fmt.Sprintf(format, id)
	}
	return c
}

func (c keyCase) follow(t *testing.T, start func(collections string, statements ...string) *fixture, settings ...string) {
	names, declared := []string{"a", "b", "c"}[:len(c.columns)], ""
	for i, name := range names {
		declared += name + " " + c.columns[i] + " NOT NULL, "
	}
	key, shown := strings.Join(names, ", "), "id"
	if len(names) == 1 {
		shown = "a"
	}
	record := func(i int, value string) string { return fmt.Sprintf(`{%q:%s,"v":%q}`, shown, c.shown[i], value) }
	is := func(i int) string { return fmt.Sprintf(" WHERE (%s) = (%s)", key, c.sql[i]) }
	f := start("  t: {key: ["+key+"], fields: {v: {type: enum}}}", "DROP TABLE IF EXISTS t", "CREATE TABLE t ("+declared+"v TEXT, PRIMARY KEY ("+key+"))", "INSERT INTO t VALUES ("+c.sql[1]+", 'x')")
	f.lists("t", record(1, "x"))
	f.exec(append(settings, "INSERT INTO t VALUES ("+c.sql[2]+", 'x'), ("+c.sql[0]+", 'x')", "UPDATE t SET v = 'y'"+is(1))...)
	f.lists("t", record(0, "x"), record(1, "y"), record(2, "x"))
	f.Restart(0)
	f.exec(append(settings, "DELETE FROM t"+is(0), "DELETE FROM t"+is(2))...)
	f.lists("t", record(1, "y"))
	first, _, _ := strings.Cut(c.sql[0], ", ")
	f.exec(append(settings, "UPDATE t SET a = "+first)...)
	if len(names) == 1 {
		f.lists("t", record(0, "y"))
	} else {
		f.lists("t", strings.Replace(record(1, "y"), strings.Split(c.shown[1], ",")[0], strings.Split(c.shown[0], ",")[0], 1))
	}
}

func TestFollowKeysOfAnyTypeOnServer(t *testing.T) {
	server := sqltest.Start(t)
	client := sqltest.Connect(t, server.DSN+"?multiStatements=true")
	for _, c := range []keyCase{
		uuidCase("CHAR(36) CHARSET ascii", "'%s'"), uuidCase("BINARY(16)", "X'%s'"), uuidCase("UUID", "'%s'"),
		{columns: []string{"VARCHAR(9) CHARSET utf8mb4 COLLATE utf8mb4_bin"}, sql: [3]string{"''", "'A?'", "'a🚀'"}, shown: [3]string{`""`, `"A?"`, `"a🚀"`}},
		{columns: []string{"CHAR(9) CHARSET gbk"}, sql: [3]string{"'1'", "'上海'", "'北京'"}, shown: [3]string{`"1"`, `"上海"`, `"北京"`}},
		{columns: []string{"VARCHAR(9) CHARSET latin1"}, sql: [3]string{"'café'", "'x'", "'€'"}, shown: [3]string{`"café"`, `"x"`, `"€"`}},
		{columns: []string{"BINARY(3)"}, sql: [3]string{"X'000000'", "X'012000'", "X'ffff20'"}, shown: [3]string{`"000000"`, `"012000"`, `"ffff20"`}},
		{columns: []string{"VARCHAR(9)", "INT"}, sql: [3]string{"'hr', -10", "'it', -9", "'it', 10"}, shown: [3]string{`["hr",-10]`, `["it",-9]`, `["it",10]`}},
		{
			columns: []string{"BIGINT UNSIGNED", "DATETIME(3)", "ENUM('z', 'y')"},
			sql:     [3]string{"9, '2026-03-01', 'z'", "18446744073709551615, '2026-03-01', 'y'", "18446744073709551615, '2026-03-01 09:30:00.5', 'z'"},
			shown:   [3]string{`[9,"2026-03-01 00:00:00.000","z"]`, `[18446744073709551615,"2026-03-01 00:00:00.000","y"]`, `[18446744073709551615,"2026-03-01 09:30:00.500","z"]`},
		},
		{columns: []string{"DECIMAL(20, 0)", "DATE"}, sql: [3]string{"-1, '2026-03-01'", "9007199254740993, '2026-03-01'", "9007199254740994, '2026-03-01'"},
			shown: [3]string{`[-1,"2026-03-01"]`, `[9007199254740993,"2026-03-01"]`, `[9007199254740994,"2026-03-01"]`}},
	} {
		if c.onlyMariaDB && server.MySQL {
			continue
		}
		t.Run(strings.Join(c.columns, ", "), func(t *testing.T) {
			c.follow(t, func(collections string, statements ...string) *fixture {
				f := following(t, server.DSN, client, collections, statements...)
				f.follows("binlog")
				return f
			}, "SET binlog_row_image = MINIMAL")
		})
	}
	t.Run("another spelling, behind another primary key", func(t *testing.T) {
		f := following(t, server.DSN, client, "  spelled: {key: [org, code], fields: {v: {type: enum}}}",
			"CREATE TABLE org (id INT PRIMARY KEY)", "INSERT INTO org VALUES (1)",
			`CREATE TABLE spelled (n INT PRIMARY KEY, org INT, code VARCHAR(9), v TEXT, UNIQUE (code, org),
				FOREIGN KEY (org) REFERENCES org (id) ON UPDATE CASCADE) CHARSET utf8mb4 COLLATE utf8mb4_general_ci`, "INSERT INTO spelled VALUES (1, 1, 'abc', 'x')")
		for _, spelling := range []string{"ABC", "ábc", "abc ", "aBc"} {
			f.exec("SET binlog_row_image = MINIMAL", "UPDATE spelled SET code = '"+spelling+"'")
			f.lists("spelled", `{"id":[1,"`+spelling+`"],"v":"x"}`)
		}
		f.exec("UPDATE org SET id = 2")
		f.lists("spelled", `{"id":[2,"aBc"],"v":"x"}`)
		f.exec("SET binlog_row_image = MINIMAL", "DELETE FROM spelled")
		f.lists("spelled")
	})
}

func TestFollowKeysOfAnyTypeOnSQLite(t *testing.T) {
	for _, c := range []keyCase{
		uuidCase("TEXT", "'%s'"), uuidCase("BLOB", "X'%s'"), uuidCase("UUID", "'%s'"),
		{columns: []string{"TEXT", "INT"}, sql: [3]string{"'hr', -10", "'it', -9", "'it', 10"}, shown: [3]string{`["hr",-10]`, `["it",-9]`, `["it",10]`}},
	} {
		t.Run(strings.Join(c.columns, ", "), func(t *testing.T) {
			dsn := "sqlite:" + filepath.Join(t.TempDir(), "bole.db")
			db, err := table.Open(dsn, true)
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, db.Close()) })
			c.follow(t, func(collections string, statements ...string) *fixture {
				return following(t, dsn, db.SQL(), collections, statements...)
			})
		})
	}
}
