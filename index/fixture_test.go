package index_test

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/status"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/index/indextest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("logtostderr", "true")
	os.Exit(m.Run())
}

const (
	shards = 3
	// A new table has the uids from 1 to firstRows.
	firstRows = 300
	// canaries names a row on each shard that no log has told of.
	canaries = "(900000, 'canary'), (900001, 'canary'), (900002, 'canary')"
)

// fixture is a user table, another program's connections to it, and the nodes that follow it.
type fixture struct {
	*indextest.Cluster
	t *testing.T
	// server is nil on SQLite. name is the database's, or the file's path.
	server    *sqltest.Server
	name, dsn string
	client    *sql.DB
}

// onServer makes a database for one test. It starts no node.
func onServer(t *testing.T, server *sqltest.Server) *fixture {
	f := &fixture{t: t, server: server, name: fmt.Sprint("db", time.Now().UnixNano())}
	server.Exec(t, "CREATE DATABASE "+f.name)
	f.dsn = fmt.Sprintf("root@tcp(%s)/%s", server.Address, f.name)
	f.client = sqltest.Connect(t, f.dsn+"?multiStatements=true")
	// So no session's settings reach the next statement.
	f.client.SetMaxIdleConns(0)
	f.create("first")
	return f
}

func (f *fixture) create(tag string) {
	require.NoError(f.t, indextest.Database(f.t, f.dsn, nil).Close())
	f.exec(insert("user", 1, firstRows, tag))
}

func insert(into string, first, last int, tag string) string {
	var rows []string
	for uid := first; uid <= last; uid++ {
		rows = append(rows, fmt.Sprintf("(%d, '%s|t%d', '北京')", uid, tag, uid%7))
	}
	return "INSERT INTO " + into + " (uid, keywords, city) VALUES " + strings.Join(rows, ", ")
}

func (f *fixture) start() *fixture {
	db, err := table.Open(f.dsn, false)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, db.Close()) })
	f.Cluster = indextest.Start(f.t, db, nil, shards)
	return f
}

func (f *fixture) stop() {
	for i := range shards {
		f.Stop(i)
	}
}

func (f *fixture) restart() {
	for i := range shards {
		f.Restart(i)
	}
}

// compareOften restarts the nodes with routine comparisons.
func (f *fixture) compareOften() {
	for i := range shards {
		f.Options[i].CompareInterval = 100 * time.Millisecond
	}
	f.restart()
}

// exec runs the statements on one connection.
func (f *fixture) exec(statements ...string) {
	f.t.Helper()
	_, err := f.client.Exec(strings.Join(statements, "; "))
	require.NoError(f.t, err)
}

// session returns a way to run statements on a connection that stays open.
func (f *fixture) session() func(statements ...string) {
	conn, err := f.client.Conn(f.t.Context())
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	return func(statements ...string) {
		f.t.Helper()
		_, err := conn.ExecContext(f.t.Context(), strings.Join(statements, "; "))
		require.NoError(f.t, err)
	}
}

// byLogAlone makes equal fail once any shard has compared itself with the table.
func (f *fixture) byLogAlone() *fixture {
	add := "INSERT INTO user (uid, keywords) VALUES " + canaries
	if f.server != nil {
		f.exec("SET sql_log_bin = 0", add)
	} else {
		f.exec("BEGIN", add, "DELETE FROM bole_user_changes WHERE changed_key >= 900000",
			"UPDATE sqlite_sequence SET seq = seq - 3 WHERE name = 'bole_user_changes'", "COMMIT")
	}
	return f
}

func (f *fixture) eventually(check func() error) {
	f.t.Helper()
	for deadline := time.Now().Add(indextest.Patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		require.True(f.t, time.Now().Before(deadline), "%v\n%+v", err, f.shards())
	}
}

func (f *fixture) shards() []status.Shard { return f.Nodes[0].Status(f.t.Context()).Shards }

// await waits until every shard has the state, and a detail that holds the text.
func (f *fixture) await(state status.State, detail string) (seen []status.Shard) {
	f.t.Helper()
	f.eventually(func() error {
		seen = f.shards()
		for _, s := range seen {
			if s.State != state || !strings.Contains(s.Detail, detail) {
				return fmt.Errorf("shard %d is not %s with %q", s.Shard, state, detail)
			}
		}
		return nil
	})
	return seen
}

// indexed has each record that a search for all finds, by uid.
func (f *fixture) indexed() (map[uint64]string, error) {
	found := map[uint64]string{}
	for pages := f.Backend(0, "users").Scan(&search.ScanRequest{Query: query.Query{Match: query.And()}}); ; {
		page, err := pages.Next(f.t.Context())
		if err != nil {
			return nil, err
		}
		for _, hit := range page.Hits {
			if found[hit.Key.Number] != "" {
				f.t.Fatalf("uid %d is found twice", hit.Key.Number)
			}
			found[hit.Key.Number] = fmt.Sprint(hit.Record.Row, string(hit.Record.JSON))
		}
		if !page.More {
			return found, nil
		}
	}
}

// stored is indexed by a plain SELECT, without the canaries.
func (f *fixture) stored() map[uint64]string {
	rows, err := f.client.Query("SELECT id, uid, keywords, gender, degree, COALESCE(city, '') FROM user WHERE keywords <> 'canary'")
	require.NoError(f.t, err)
	defer rows.Close()
	users, found := schema.Users(), map[uint64]string{}
	for rows.Next() {
		r := schema.Record{Values: make([]string, 4)}
		require.NoError(f.t, rows.Scan(&r.Row, &r.Key.Number, &r.Values[0], &r.Values[1], &r.Values[2], &r.Values[3]))
		found[r.Key.Number] = fmt.Sprint(r.Row, string(users.AppendJSON(nil, r, nil)))
	}
	require.NoError(f.t, rows.Err())
	return found
}

// equal waits until the index equals the table and says that it is ready.
func (f *fixture) equal() {
	f.t.Helper()
	stored := f.stored()
	f.eventually(func() error {
		f.await(status.Ready, "")
		indexed, err := f.indexed()
		if err != nil {
			return err
		}
		for uid, record := range stored {
			if indexed[uid] != record {
				return fmt.Errorf("uid %d is %q in the table and %q in the index", uid, record, indexed[uid])
			}
		}
		if len(indexed) != len(stored) {
			return fmt.Errorf("the table has %d rows and the index %d", len(stored), len(indexed))
		}
		return nil
	})
}

// serves requires that searches find just those records.
func (f *fixture) serves(records map[uint64]string) {
	f.t.Helper()
	indexed, err := f.indexed()
	require.NoError(f.t, err)
	require.Equal(f.t, records, indexed)
}

func (f *fixture) follows(way string) {
	f.t.Helper()
	f.eventually(func() error {
		for _, s := range f.shards() {
			if s.Following != way {
				return fmt.Errorf("shard %d does not follow by %s", s.Shard, way)
			}
		}
		return nil
	})
}

// changeEveryWay inserts, updates, deletes and moves rows, and waits for each.
func (f *fixture) changeEveryWay(settings ...string) {
	f.t.Helper()
	for _, statement := range []string{
		insert("user", 1001, 1010, "new"),
		"UPDATE user SET city = '上海' WHERE uid % 10 = 3",
		"UPDATE user SET uid = uid + 2000 WHERE uid BETWEEN 20 AND 30",
		"UPDATE user SET uid = uid + 4000000001 WHERE uid BETWEEN 40 AND 50",
		"UPDATE user SET keywords = 'high', id = id + 5000 WHERE uid > 4000000045",
		"DELETE FROM user WHERE uid % 4 = 0 AND keywords <> 'canary'",
		"REPLACE INTO user (id, uid, keywords) VALUES (1, 3, 'replaced'), (5, 7001, 'replaced')",
	} {
		f.exec(append(settings, statement)...)
		f.equal()
	}
}
