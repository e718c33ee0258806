package table

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

// collectionOf is the table t with those fields, in a zone that has summer time.
func collectionOf(t *testing.T, fields string) *schema.Collection {
	t.Helper()
	settings, err := config.Parse([]byte("time_zone: America/New_York\ncollections: {t: {fields: {" + fields + "}}}"))
	require.NoError(t, err)
	return settings.Collections[0]
}

// remade replaces the table t by running the statements, or by Create if there are none.
func remade(t *testing.T, db *DB, fields string, statements ...string) *Table {
	t.Helper()
	for _, statement := range append([]string{"DROP TABLE IF EXISTS t"}, statements...) {
		_, err := db.SQL().Exec(statement)
		require.NoError(t, err, statement)
	}
	coll := collectionOf(t, fields)
	require.NoError(t, db.Create(t.Context(), coll))
	table, err := db.Table(t.Context(), coll)
	require.NoError(t, err)
	return table
}

// columnCase is a column, or the one that Create makes, with values that it holds and, by cause, those it refuses.
type columnCase struct {
	declared, field string
	holds           []string
	refuses         map[string]string
}

func (c columnCase) run(t *testing.T, db *DB) {
	t.Run(c.field+" in "+c.declared, func(t *testing.T) {
		var statements []string
		if c.declared != "" {
			statements = []string{"CREATE TABLE t (id BIGINT PRIMARY KEY, v " + c.declared + ")"}
		}
		table := remade(t, db, "v: {type: "+c.field+"}", statements...)
		parsed := func(key, text string) schema.Record {
			r, err := table.coll.NewRecord(key, []string{text})
			require.NoError(t, err)
			r.Row = int64(r.Key.Number)
			return r
		}
		if !strings.Contains(c.declared, "NOT NULL") {
			c.holds = append(c.holds, "")
		}
		// The second round updates every row to its neighbour's value.
		for round := range 2 {
			var want []schema.Record
			for i := range c.holds {
				want = append(want, parsed(fmt.Sprint(i), c.holds[(i+round)%len(c.holds)]))
			}
			require.NoError(t, table.Upsert(t.Context(), want))
			for text, cause := range c.refuses {
				require.ErrorContains(t, Refused(table.Upsert(t.Context(), []schema.Record{parsed("99", text)})), cause, text)
			}
			got, _ := scanAll(t, table)
			require.Equal(t, want, got)
		}
	})
}

type causes = map[string]string

// These share a clock time in New York.
const summerTime, winterTime = "2025-11-02T01:30:00-04:00", "2025-11-02T01:30:00-05:00"

func TestColumnTypesOnServer(t *testing.T) {
	t.Setenv("TZ", "America/New_York")
	server := sqltest.Start(t)
	server.Exec(t, "ALTER DATABASE bole CHARSET utf8mb4")
	server.Exec(t, "SET GLOBAL time_zone = '+05:30'")
	db := open(t, server.DSN+"?parseTime=true&loc=Asia%2FTokyo")
	for _, c := range []columnCase{
		{"", "number", []string{"-0.5", "12345678901234567890.123456789012345678901"}, causes{"1e-31": "after the point", "1e35": "before the point"}},
		{"", "time", []string{"2026-03-01 09:30:00.123456", "1000-01-01", summerTime}, causes{winterTime: "clocks go back"}},
		{"DECIMAL(4,2) UNSIGNED ZEROFILL", "number", []string{"0", "99.99", "0.5"}, causes{"1.005": "after the point", "100": "before the point", "-1": "negative"}},
		{"FLOAT", "number", []string{"35.1", "1234567", "-0.00001"}, causes{"16777217": "rounded"}},
		{"FLOAT(7,2)", "number", []string{"12345.67"}, causes{"0.001": "after the point"}},
		{"DOUBLE", "number", []string{"0.30000000000000004", "1e300"}, causes{"9007199254740993": "rounded"}},
		{"BIGINT UNSIGNED", "number", []string{"18446744073709551615", "0"}, causes{"-1": "from 0 to", "1.5": "whole"}},
		{"BIGINT", "number", []string{"-9223372036854775808", "9223372036854775807"}, causes{"9223372036854775808": "whole"}},
		{"TINYINT NOT NULL", "number", []string{"-128", "127"}, causes{"-129": "from -128 to 127", "": "needs a value"}},
		{"BIT(64)", "number", []string{"18446744073709551615", "49", "0"}, nil},
		{"BIT(1)", "enum", []string{"1", "0"}, causes{"2": "from 0 to 1"}},
		{"YEAR", "number", []string{"1901", "2155"}, causes{"26": "from 1901"}},
		{"YEAR", "time", []string{"2026-01-01"}, causes{"2026-01-02": "start of a year"}},
		{"DATE", "time", []string{"2026-03-01"}, causes{"2026-03-01 09:00": "time of day"}},
		{"DATETIME", "time", []string{"2026-03-01 09:30:01"}, causes{"2026-03-01 09:30:01.5": "after the point"}},
		{"TIMESTAMP(3) NULL", "time", []string{summerTime, winterTime, "2026-03-01 09:30:01.125"}, causes{"1969-01-01": "range", "2200-01-01": "range"}},
		{"INT", "time", []string{"2026-03-01 09:30:01", "1960-01-01"}, causes{"2040-01-01": "Unix seconds", "2026-03-01 09:30:01.5": "Unix seconds"}},
		{"VARCHAR(40)", "time", []string{summerTime, winterTime}, nil},
		{"ENUM('2', '1', 'it''s')", "enum", []string{"1", "2", "it's"}, causes{"3": "column's values"}},
		{"SET('Go', 'C', '算法')", "tags", []string{"Go|算法", "C"}, causes{"Go|Rust": `"Rust" is not one`}},
		{"JSON", "tags", []string{`Go|"算法"|<1>`, "7"}, nil},
		{"JSON NOT NULL", "tags", []string{"a", ""}, nil},
		{"TEXT", "tags", []string{"[1]", "[a]|b"}, nil},
	} {
		c.run(t, db)
	}
	testAnyTable(t, db)

	t.Run("keys past 2^63 over several pages", func(t *testing.T) {
		for _, keyType := range []string{"BIGINT UNSIGNED", "DECIMAL(20)"} {
			table := remade(t, db, "v: {type: text}", "CREATE TABLE t (id "+keyType+" PRIMARY KEY, v TEXT)")
			var want []schema.Record
			for key := uint64(math.MaxUint64 - 999); key != 0; key++ {
				want = append(want, schema.Record{Key: schema.Key{Number: key}, Row: int64(key), Values: []string{"a"}})
			}
			require.NoError(t, table.Upsert(t.Context(), want))
			got, _ := scanAll(t, table)
			require.Equal(t, want, got)
			got, err := table.Lookup(t.Context(), ByKey, []schema.Key{{Number: math.MaxUint64 - 1}})
			require.NoError(t, err)
			require.Equal(t, want[998:999], got)
		}
	})

	t.Run("a session zone that has an hour twice", func(t *testing.T) {
		table := remade(t, db, "v: {type: time}", "CREATE TABLE t (id INT PRIMARY KEY, v TIMESTAMP NULL)")
		want := []schema.Record{{Key: schema.Key{Number: 1}, Row: 1, Values: []string{"2025-11-02T05:30:00.000000Z"}}, {Key: schema.Key{Number: 2}, Row: 2, Values: []string{"2025-11-02T06:30:00.000000Z"}}}
		require.NoError(t, table.Upsert(t.Context(), want))
		table, err := open(t, server.DSN+"?time_zone=SYSTEM").Table(t.Context(), table.coll)
		require.NoError(t, err)
		require.ErrorIs(t, Refused(table.Upsert(t.Context(), []schema.Record{record(3, want[0].Values...), record(4, want[1].Values...)})), errTimestamp)
		got, _ := scanAll(t, table)
		require.Equal(t, want, got)
	})

	t.Run("a set in another order is unchanged", func(t *testing.T) {
		table := remade(t, db, "v: {type: tags}", "CREATE TABLE t (id INT PRIMARY KEY, v SET('a', 'b'))", "INSERT INTO t VALUES (1, 'a,b')")
		counts, err := table.Put(t.Context(), []schema.Record{record(1, "b|a")})
		require.NoError(t, err)
		require.Equal(t, Counts{Unchanged: 1}, counts)
	})
}

func TestColumnTypesOnSQLite(t *testing.T) {
	db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	for _, c := range []columnCase{
		{"", "number", []string{"35.5", "9007199254740993", "12345678901234567890.123456789", "1e300"}, nil},
		{"", "time", []string{"2026-03-01 09:30:00.123456", summerTime, winterTime}, nil},
		{"DECIMAL(10,2) NOT NULL", "number", []string{"-35.1", "9007199254740993"}, causes{"0.12345678901234567891": "rounded", "": "needs a value"}},
		{"REAL", "number", []string{"7", "0.1"}, causes{"9007199254740993": "rounded"}},
		{"BOOLEAN", "number", []string{"0", "2"}, nil},
		{"DATE", "time", []string{"2026-03-01"}, causes{"2026-03-01 09:00": "time of day"}},
		{"INTEGER", "time", []string{"2026-03-01 09:30:01"}, causes{"2026-03-01 09:30:01.5": "Unix seconds"}},
		{"JSON", "tags", []string{"Go|算法", "7"}, nil},
		{`TEXT CHECK (json_valid("v") OR v IS NULL)`, "tags", []string{"Go|算法"}, nil},
	} {
		c.run(t, db)
	}
	testAnyTable(t, db)
	require.ErrorContains(t, remade(t, db, "v: {type: text}").Check(record(1<<63, "a")), "0 to 9223372036854775807")
}

func testAnyTable(t *testing.T, db *DB) {
	ctx := t.Context()
	for _, count := range []int{varcharFields, 120} {
		t.Run(fmt.Sprint(count, " enums"), func(t *testing.T) {
			var fields string
			want := record(0)
			for i := range count {
				fields, want.Values = fields+fmt.Sprintf("f%d: {type: enum},", i), append(want.Values, strings.Repeat("🚀", schema.MaxEnumChars))
			}
			table := remade(t, db, fields)
			require.NoError(t, table.Upsert(ctx, []schema.Record{want}))
			got, _ := scanAll(t, table)
			require.Equal(t, []schema.Record{want}, got)
		})
	}

	t.Run("long texts come in small pages", func(t *testing.T) {
		table, text := remade(t, db, "v: {type: text}"), strings.Repeat("a", schema.MaxTextBytes)
		var records []schema.Record
		for key := range uint64(30) {
			records = append(records, record(key, text))
		}
		require.NoError(t, table.Upsert(ctx, records))
		var sizes []int
		require.NoError(t, table.pages(ctx, table.sliceCondition("", Slice{Of: 1}), func(rows []storedRow) error {
			sizes = append(sizes, len(rows))
			return nil
		}))
		require.Equal(t, []int{16, 7, 7, 0}, sizes)
	})

	t.Run("unreadable values and arrays in text", func(t *testing.T) {
		table := remade(t, db, "pay: {type: number}, at: {type: time}, tags: {type: tags}",
			"CREATE TABLE t (id INT PRIMARY KEY, pay TEXT, at BIGINT, tags TEXT)",
			`INSERT INTO t VALUES (1, '面议', 20260301, '["a", 1.5, null, true, {"b": 2}]'), (2, '1,200', 1772328600000, '[]'), (3, '', 0, NULL)`)
		var got [][]string
		flaws, err := table.Scan(ctx, Slice{Of: 1}, func(r schema.Record) error {
			got = append(got, r.Values)
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, [][]string{{"", "2026-03-01T05:00:00.000000Z", `a|1.5|true|{"b":2}`}, {"1200", "2026-03-01T01:30:00.000000Z", ""}, {"", "", ""}}, got)
		require.Equal(t, Unreadable{1, schema.Key{Number: 1}, `pay "面议" is not a number; write one in digits, with no unit, such as 35.5`}, flaws.Unreadable)

		require.NoError(t, table.Upsert(ctx, []schema.Record{record(1, "", "", "x|y"), record(2, "1200", "", "")}))
		d, err := db.Describe(ctx, "t", 2)
		require.NoError(t, err)
		require.Equal(t, [][]string{{"1", "", "", `["x","y"]`}, {"2", "1200", "", ""}}, d.Rows)
		var kinds []Kind
		for _, c := range d.Columns {
			kinds = append(kinds, c.Kind)
			require.Equal(t, []bool{c.Name == "id", c.Name == "id"}, []bool{c.Primary, c.Unique})
		}
		require.Equal(t, []Kind{KindInteger, KindText, KindInteger, KindJSON}, kinds)
		_, err = db.Describe(ctx, "absent", 1)
		require.ErrorIs(t, err, ErrNoTable)
		require.ErrorContains(t, err, "the tables and views are: t")
	})

	t.Run("a view with repeated keys", func(t *testing.T) {
		// Key 0 fills more than the first page, and the others have three rows each.
		rows := []string{"(NULL, 'none')"}
		for i := range 1800 {
			rows = append(rows, fmt.Sprintf("(%d, 'v%04d')", max(0, i-300)/3, 1800-i))
		}
		table := remade(t, db, "v: {type: text}", "CREATE TABLE base (id INT, v TEXT)", "INSERT INTO base VALUES "+strings.Join(rows, ","),
			"CREATE VIEW t AS SELECT id + 0 AS id, v FROM base")
		records, skipped := scanAll(t, table)
		require.Len(t, records, 500)
		require.Len(t, skipped, len(rows)-500)
		require.Contains(t, skipped, Skipped{7, "id 7 is also the key of another row of the view"})
		for _, r := range records {
			require.Equal(t, fmt.Sprintf("v%04d", 1498-3*r.Key.Number), r.Values[0])
		}
		found, err := table.Lookup(ctx, ByKey, []schema.Key{{Number: 7}})
		require.NoError(t, err)
		require.Equal(t, records[7:8], found)

		_, err = table.Put(ctx, found)
		require.ErrorIs(t, err, ErrView)
		require.ErrorIs(t, table.Upsert(ctx, found), ErrView)
		_, err = table.Delete(ctx, schema.Key{Number: 7})
		require.ErrorIs(t, err, ErrView)
		d, err := db.Describe(ctx, "t", 10)
		require.NoError(t, err)
		require.True(t, d.View)
		require.Equal(t, KindInteger, d.Columns[0].Kind)
		_, err = db.SQL().Exec("DROP VIEW t")
		require.NoError(t, err)
	})
}

func TestArraysAfterEmptyRowsAreKept(t *testing.T) {
	db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
	table := remade(t, db, "v: {type: tags}", "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)", "INSERT INTO t (v) VALUES "+strings.Repeat("(NULL), ", conventionSample)+`('["a"]')`)
	require.NoError(t, table.Upsert(t.Context(), []schema.Record{record(1, "b|c")}))
	require.Equal(t, `["b","c"]`, selected(t, db, "SELECT v FROM t WHERE id = 1"))
}
