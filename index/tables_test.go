package index_test

import (
	"database/sql"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/query"
	"bole/common/search"
	"bole/common/status"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/index"
	"bole/index/indextest"
)

// following runs the statements, and starts nodes on the collections.
func following(t *testing.T, dsn string, client *sql.DB, collections string, statements ...string) *fixture {
	f := &fixture{t: t, dsn: dsn, client: client}
	f.exec(statements...)
	settings, err := config.Parse([]byte("collections:\n" + collections))
	require.NoError(t, err)
	db, err := table.Open(dsn, false)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	f.Cluster = indextest.Start(t, db, settings, shards)
	return f
}

// shows waits until a collection has just those records, given as JSON by key.
func (f *fixture) shows(collection string, want map[uint64]string) {
	f.t.Helper()
	f.eventually(func() error {
		page, err := f.Backend(0, collection).Search(f.t.Context(), &search.Request{Query: query.Query{Match: query.And()}, Limit: 1000})
		if err != nil {
			return err
		}
		got := map[uint64]string{}
		for _, hit := range page.Hits {
			got[hit.Key.Number] = string(hit.Record.JSON)
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("%s has %v, not %v", collection, got, want)
		}
		return nil
	})
}

// lists waits until a collection has just those records, in the order of their keys.
func (f *fixture) lists(collection string, want ...string) {
	f.t.Helper()
	f.eventually(func() error {
		var got []string
		for pages, more := f.Backend(0, collection).Scan(&search.ScanRequest{Query: query.Query{Match: query.And()}}), true; more; {
			page, err := pages.Next(f.t.Context())
			if err != nil {
				return err
			}
			for _, hit := range page.Hits {
				got = append(got, string(hit.Record.JSON))
			}
			more = page.More
		}
		for i := range max(len(got), len(want)) {
			if i >= min(len(got), len(want)) || got[i] != want[i] {
				return fmt.Errorf("%s has %d records of %d, and from there %v, not %v", collection, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
			}
		}
		return nil
	})
}

func TestFollowAnyTableOnServer(t *testing.T) {
	server := sqltest.Start(t)
	server.Exec(t, "SET GLOBAL time_zone = '-07:00'")
	client := sqltest.Connect(t, server.DSN+"?multiStatements=true")
	t.Run("column types", func(t *testing.T) {
		const values = `12345678901234567890.10, 1234567, b'101', 2026, 18446744073709551615, 'b', 'y,x', '2026-03-01', '2026-03-01 09:30:00.5',
			'2026-03-01 09:30:00', '0000-00-00', '["Go", 7]', 1772328600, '面议', NULL`
		add := func(key uint64) string {
			return fmt.Sprintf("SET sql_mode = ''; INSERT INTO kinds VALUES (%d, %s)", key, values)
		}
		shown := func(keys ...uint64) map[uint64]string {
			records := map[uint64]string{}
			for _, key := range keys {
				records[key] = fmt.Sprintf(`{"id":%d,"de":12345678901234567890.1,"fl":1234567,"bi":5,"ye":2026,"un":18446744073709551615,"en":"b","se":["x","y"],`+
					`"da":"2026-03-01T00:00:00+08:00","dt":"2026-03-01T09:30:00.5+08:00","ts":"2026-03-02T00:30:00+08:00","ze":null,"js":["Go","7"],`+
					`"ux":"2026-03-01T09:30:00+08:00","ba":null,"nu":null}`, key)
			}
			return records
		}
		f := following(t, server.DSN+"?parseTime=true&time_zone=%27%2B03%3A00%27", client, `
  kinds: {fields: {de: {type: number}, fl: {type: number}, bi: {type: number}, ye: {type: number}, un: {type: number}, en: {type: enum},
    se: {type: tags}, da: {type: time}, dt: {type: time}, ts: {type: time}, ze: {type: time}, js: {type: tags}, ux: {type: time},
    ba: {type: number}, nu: {type: number}}}`,
			`CREATE TABLE kinds (id BIGINT UNSIGNED PRIMARY KEY, de DECIMAL(30,2), fl FLOAT, bi BIT(9), ye YEAR, un BIGINT UNSIGNED, en ENUM('a','b'),
			se SET('x','y'), da DATE, dt DATETIME(1), ts TIMESTAMP NULL, ze DATETIME, js JSON, ux INT, ba TEXT, nu INT) CHARSET=utf8mb4`, add(1<<63))
		f.follows("binlog")
		f.shows("kinds", shown(1<<63))
		// Only a comparison could find the first of these.
		f.exec("SET sql_log_bin = 0", add(5), "SET sql_log_bin = 1", add(1<<64-1))
		f.shows("kinds", shown(1<<63, 1<<64-1))
		f.exec("UPDATE kinds SET id = id + 1 WHERE id = 9223372036854775808", "DELETE FROM kinds WHERE id = 18446744073709551615")
		f.shows("kinds", shown(1<<63+1))
	})
	shapes := map[string]string{"parted": ", y INT DEFAULT 1, PRIMARY KEY (id, y)) PARTITION BY HASH (y) PARTITIONS 2"}
	if !server.MySQL {
		shapes["implicit"] = ", y INT, PRIMARY KEY (id)) WITH SYSTEM VERSIONING"
		shapes["explicit"] = ", y INT, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e), PRIMARY KEY (id)) WITH SYSTEM VERSIONING"
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			f := following(t, server.DSN, client, "  "+name+": {fields: {v: {type: enum}}}",
				"CREATE TABLE "+name+" (v TEXT, id INT"+shape, "INSERT INTO "+name+" (id, v) VALUES (1, 'a'), (2, 'a'), (3, 'a')")
			f.follows("binlog")
			f.exec("UPDATE "+name+" SET v = 'b', y = 2 WHERE id = 1", "DELETE FROM "+name+" WHERE id = 2", "UPDATE "+name+" SET id = 4 WHERE id = 3")
			f.shows(name, map[uint64]string{1: `{"id":1,"v":"b"}`, 4: `{"id":4,"v":"a"}`})
			if name == "parted" {
				f.exec("INSERT INTO parted VALUES ('a', 1, 3), ('z', 4, 2)")
				f.shows(name, map[uint64]string{1: `{"id":1,"v":"a"}`, 4: `{"id":4,"v":"a"}`})
				f.exec("DELETE FROM parted WHERE v = 'a'")
				f.shows(name, map[uint64]string{1: `{"id":1,"v":"b"}`, 4: `{"id":4,"v":"z"}`})
			}
		})
	}
	testSharedTableAndView(t, server.DSN, client, "binlog")
}

func TestAnyTableOnSQLite(t *testing.T) {
	dsn := "sqlite:" + filepath.Join(t.TempDir(), "bole.db")
	db, err := table.Open(dsn, true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	testSharedTableAndView(t, dsn, db.SQL(), "change_table")
}

func testSharedTableAndView(t *testing.T, dsn string, client *sql.DB, log string) {
	f := following(t, dsn, client, `
  jobs: {table: job, fields: {title: {type: text}}}
  again: {table: job, key: ID, fields: {firm: {type: number}}}
  coded: {table: job, key: code, fields: {title: {type: enum}}}
  joined: {fields: {name: {type: enum}}}`,
		"CREATE TABLE job (id INTEGER PRIMARY KEY, code VARCHAR(20) UNIQUE, title TEXT, firm INT)", "CREATE TABLE firm (id INT, name TEXT)",
		"CREATE VIEW joined AS SELECT job.id, firm.name FROM job JOIN firm ON firm.id = job.firm",
		"INSERT INTO job VALUES (1, '11', 'a', 7)", "INSERT INTO firm VALUES (7, 'm')")
	f.exec("INSERT INTO job VALUES (2, '18446744073709551614', 'b', 8)", "UPDATE job SET code = '12', title = 'c' WHERE id = 1")
	f.shows("jobs", map[uint64]string{1: `{"id":1,"title":"c"}`, 2: `{"id":2,"title":"b"}`})
	f.shows("again", map[uint64]string{1: `{"ID":1,"firm":7}`, 2: `{"ID":2,"firm":8}`})
	f.lists("coded", `{"code":"12","title":"c"}`, `{"code":"18446744073709551614","title":"b"}`)
	for _, s := range f.await(status.Ready, "") {
		if s.Collection == "joined" {
			require.Equal(t, "comparison", s.Following)
			require.Contains(t, s.Detail, "because it is a view")
		} else {
			require.Equal(t, log, s.Following)
		}
	}

	f.compareOften()
	f.exec("INSERT INTO firm VALUES (7, 'z'), (7, 'k'), (8, 'n')")
	f.shows("joined", map[uint64]string{1: `{"id":1,"name":"k"}`, 2: `{"id":2,"name":"n"}`})
	skipped := func() (sum int) {
		for _, s := range f.shards() {
			sum += s.Skipped
		}
		return sum
	}
	require.Eventually(t, func() bool { return skipped() == 2 }, indextest.Patience, 20*time.Millisecond)
	verdict, err := index.Verify(t.Context(), f.Options[0].DB, f.Options[0].Config.Collections[3], f.Options[0].Network)
	require.NoError(t, err)
	require.Len(t, verdict.Skipped, 2)
	require.Empty(t, verdict.Mismatches)

	f.exec("DROP TABLE firm")
	require.Eventually(t, func() bool {
		return slices.ContainsFunc(f.shards(), func(s status.Shard) bool { return strings.Contains(s.Detail, "the view `joined` is broken") })
	}, indextest.Patience, 20*time.Millisecond)

	f.exec("DROP VIEW joined", "CREATE TABLE joined (id INTEGER PRIMARY KEY, name TEXT)", "INSERT INTO joined VALUES (3, 'p')")
	f.follows(log)
	f.shows("joined", map[uint64]string{3: `{"id":3,"name":"p"}`})
}
