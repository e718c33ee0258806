package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"bole/common/schema"
	"bole/common/testkit/sqltest"
)

func open(t *testing.T, dsn string) *DB {
	t.Helper()
	db, err := Open(dsn, true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// shaped replaces the user table by running the statements, or by Create if there are none.
func shaped(t *testing.T, db *DB, statements ...string) *Table {
	t.Helper()
	for _, statement := range append([]string{"DROP TABLE IF EXISTS user"}, statements...) {
		_, err := db.SQL().Exec(statement)
		require.NoError(t, err)
	}
	require.NoError(t, db.Create(t.Context(), schema.Users()))
	table, err := db.Table(t.Context(), schema.Users())
	require.NoError(t, err)
	return table
}

func record(key uint64, values ...string) schema.Record {
	return schema.Record{Key: schema.Key{Number: key}, Values: values}
}

// scanAll joins three slices, in the order of the keys.
func scanAll(t *testing.T, table *Table) (records []schema.Record, skipped []Skipped) {
	t.Helper()
	for shard := range 3 {
		some, err := table.Scan(t.Context(), Slice{shard, 3}, func(r schema.Record) error {
			require.Equal(t, shard, table.coll.ShardOf(r.Key, 3))
			records = append(records, r)
			return nil
		})
		require.NoError(t, err)
		skipped = append(skipped, some.Skipped...)
	}
	slices.SortFunc(records, func(a, b schema.Record) int { return cmp.Compare(a.Key.Number, b.Key.Number) })
	return records, skipped
}

func TestSQLite(t *testing.T) {
	db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "新 folder", "a?b#c%20.db"))
	testAnyDatabase(t, db)
	require.FileExists(t, strings.TrimPrefix(db.String(), "sqlite:"))

	t.Run("loose types", func(t *testing.T) {
		table := shaped(t, db, "CREATE TABLE user (id INT PRIMARY KEY, uid INT UNIQUE, keywords, degree, gender, city STRING)",
			"INSERT INTO user (id, uid, keywords) VALUES (1, 'x', ''), (2, 1.5, ''), (3, x'37', ''), (NULL, 7, x'61ff')")
		records, skipped := scanAll(t, table)
		require.Equal(t, []schema.Record{record(7, "a\ufffd", "", "", "")}, records)
		require.Len(t, skipped, 3)
		require.ErrorContains(t, table.Check(record(1, "", "", "", "007")), "stored as a number")
	})
}

func TestMariaDB(t *testing.T) {
	server := sqltest.MariaDB(t)
	server.Exec(t, "SET GLOBAL sql_mode = ''")
	db := open(t, server.DSN+"?charset=latin1")
	testAnyDatabase(t, db)

	t.Run("old table", func(t *testing.T) {
		table := shaped(t, db, `CREATE TABLE user (id INT AUTO_INCREMENT PRIMARY KEY, uid INT UNIQUE, keywords TINYTEXT,
			degree VARCHAR(4) CHARSET gbk, gender ENUM('M', 'F'), city CHAR(2)) ENGINE=MyISAM CHARSET=utf8`)
		want := []schema.Record{{Key: schema.Key{Number: 1}, Row: 1, Values: []string{"Go", "女", "本科", "北京"}}, {Key: schema.Key{Number: 2}, Row: 2, Values: make([]string, 4)}}
		require.NoError(t, table.Upsert(t.Context(), want))
		for cause, bad := range map[string]schema.Record{
			"0 to 2147483647":     record(1<<31, "", "", "", ""),
			`has no "🚀"`:          record(1, "a🚀", "", "", ""),
			"it has 258 bytes":    record(1, strings.Repeat("京", 86), "", "", ""),
			"the column's values": record(1, "", "1", "", ""),
			`gbk has no "한"`:      record(1, "", "", "한", ""),
			"it has 4 characters": record(3, "", "", "", "乌鲁木齐"),
		} {
			require.ErrorContains(t, table.Check(bad), cause)
			require.ErrorContains(t, Refused(table.Upsert(t.Context(), []schema.Record{bad})), cause)
		}
		// Only the server knows that its gbk lacks the euro sign.
		for _, key := range []uint64{1, 3} {
			require.Error(t, Refused(table.Upsert(t.Context(), []schema.Record{record(key, "", "", "€", "")})))
		}
		records, _ := scanAll(t, table)
		require.Equal(t, want, records)
	})
}

func testAnyDatabase(t *testing.T, db *DB) {
	ctx, users := t.Context(), schema.Users()
	_, err := db.Table(ctx, users)
	require.ErrorIs(t, err, ErrNoTable)

	t.Run("writes agree with a map", func(t *testing.T) {
		table, random, want := shaped(t, db), rand.New(rand.NewPCG(1, 2)), map[uint64]schema.Record{}
		for range 3 {
			var changes []Change
			var expected Counts
			for range 3 * pageRows {
				key := math.MaxUint32 - random.Uint64N(5*pageRows)*1000
				change := Change{Record: record(key, fmt.Sprint(`'?@a\🚀|`, random.IntN(2)), "女", "", "乌鲁木齐")}
				old, stored := want[key]
				now := record(key, slices.Clone(change.Values)...)
				now.Row = old.Row
				if stored && random.IntN(4) == 0 {
					change.Keep, change.Values[3] = []bool{false, false, false, true}, ""
				}
				switch {
				case !stored:
					now.Row = int64(len(want) + 1)
					expected.Added++
				case slices.Equal(old.Values, now.Values):
					expected.Unchanged++
				default:
					expected.Updated++
				}
				want[key], changes = now, append(changes, change)
			}
			counts, err := table.Apply(ctx, changes)
			require.NoError(t, err)
			require.Equal(t, expected, counts)
		}
		records, skipped := scanAll(t, table)
		require.Empty(t, skipped)
		require.Len(t, records, len(want))
		for _, got := range records {
			require.Equal(t, want[got.Key.Number], got)
		}
		stop := errors.New("stop")
		_, err := table.Scan(ctx, Slice{0, 1}, func(schema.Record) error { return stop })
		require.Equal(t, stop, err)
	})

	t.Run("concurrent writers of the same keys", func(t *testing.T) {
		table := shaped(t, db)
		var group errgroup.Group
		for _, value := range []string{"a", "b", "c"} {
			group.Go(func() (err error) {
				for key := uint64(0); key < 30 && err == nil; key++ {
					err = table.Upsert(ctx, []schema.Record{record(key, value, value, value, value)})
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		records, _ := scanAll(t, table)
		require.Len(t, records, 30)
		for _, got := range records {
			require.Len(t, slices.Compact(got.Values), 1)
		}
	})

	const columns = "keywords TEXT, degree TEXT, gender TEXT, city VARCHAR(9)"
	for _, keyType := range []string{"BIGINT", "VARCHAR(20)"} {
		t.Run("unusable keys in "+keyType, func(t *testing.T) {
			table := shaped(t, db, "CREATE TABLE user (id INTEGER PRIMARY KEY, UID "+keyType+" UNIQUE, "+columns+")",
				"INSERT INTO user (id, uid, gender) VALUES (-5, 0, 'M'), (1, NULL, ''), (2, -1, ''), (3, 4294967296, ''), (4, 4294967295, NULL)")
			require.NoError(t, table.Upsert(ctx, []schema.Record{record(math.MaxUint32, "Go", "", "", "")}))
			records, skipped := scanAll(t, table)
			require.Equal(t, []schema.Record{
				{Key: schema.Key{Number: 0}, Row: -5, Values: []string{"", "男", "", ""}}, {Key: schema.Key{Number: math.MaxUint32}, Row: 4, Values: []string{"Go", "", "", ""}},
			}, records)
			require.Len(t, skipped, 3)
			require.Equal(t, Skipped{1, "uid is NULL"}, skipped[0])
		})
	}

	t.Run("a refused batch writes nothing", func(t *testing.T) {
		table := shaped(t, db)
		_, err := db.SQL().Exec("CREATE UNIQUE INDEX one_each ON user (city)")
		require.NoError(t, err)
		require.NoError(t, table.Upsert(ctx, []schema.Record{record(1, "a", "", "", "北京")}))
		require.Error(t, Refused(table.Upsert(ctx, []schema.Record{record(1, "b", "", "", "北京"), record(2, "c", "", "", "北京")})))
		records, _ := scanAll(t, table)
		require.Equal(t, []schema.Record{{Key: schema.Key{Number: 1}, Row: 1, Values: []string{"a", "", "", "北京"}}}, records)
	})

	t.Run("unfit tables", func(t *testing.T) {
		table := shaped(t, db)
		run := func(statement string) {
			_, err := db.SQL().Exec(statement)
			require.NoError(t, err)
		}
		run("DROP TABLE user")
		_, err := table.Scan(ctx, Slice{0, 1}, nil)
		require.ErrorIs(t, err, ErrNoTable)
		require.NoError(t, Refused(err))

		run("CREATE TABLE user (id INTEGER PRIMARY KEY, uid INT, keywords TEXT, degree TEXT)")
		_, err = db.Table(ctx, users)
		require.ErrorContains(t, err, "missing: gender, city")

		run("DROP TABLE user")
		run("CREATE TABLE user (id INTEGER PRIMARY KEY, uid INT, " + columns + ", UNIQUE (uid, city))")
		_, err = db.Table(ctx, users)
		require.ErrorContains(t, err, "no unique index on uid")
		_, mend, _ := strings.Cut(err.Error(), "add one with: ")
		run(mend)
		_, err = db.Table(ctx, users)
		require.NoError(t, err)
	})

	t.Run("odd names and a key that is the primary key", func(t *testing.T) {
		coll := &schema.Collection{Table: "a.b`?@c", RowColumn: "id", MaxKey: math.MaxUint64, Key: schema.Field{Name: "id", Column: "id"},
			Fields: []schema.Field{{Name: "x", Type: schema.Enum, Column: "选 ?`"}}}
		require.NoError(t, db.Create(ctx, coll))
		table, err := db.Table(ctx, coll)
		require.NoError(t, err)
		for _, value := range []string{"a", "b"} {
			want := []schema.Record{record(0, value), {Key: schema.Key{Number: math.MaxInt64}, Row: math.MaxInt64, Values: []string{value}}}
			require.NoError(t, table.Upsert(ctx, want))
			records, _ := scanAll(t, table)
			require.Equal(t, want, records)
		}
	})
}
