package index_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
)

// onSQLite makes a file that has no triggers yet. It starts no node.
func onSQLite(t *testing.T) *fixture {
	f := &fixture{t: t, name: filepath.Join(t.TempDir(), "bole.db")}
	client, err := sql.Open("sqlite3", f.name+"?_busy_timeout=30000&_txlock=immediate")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	client.SetMaxIdleConns(0)
	f.dsn, f.client = "sqlite:"+f.name, client
	f.create("first")
	return f
}

func (f *fixture) awaitCount(want int, query string) {
	f.t.Helper()
	f.eventually(func() error {
		var got int
		if err := f.client.QueryRow(query).Scan(&got); err != nil || got == want {
			return err
		}
		return fmt.Errorf("%s gives %d, not %d", query, got, want)
	})
}

func (f *fixture) removeFile() {
	for _, ending := range []string{"", "-wal", "-shm"} {
		require.NoError(f.t, os.RemoveAll(f.name+ending))
	}
}

func TestFollowSQLite(t *testing.T) {
	t.Parallel()
	const changes, followers = "SELECT count(*) FROM bole_user_changes", "SELECT count(*) FROM bole_user_followers WHERE name <> ''"
	for name, test := range map[string]func(*fixture){
		"another program's writes": func(f *fixture) {
			f.start().follows("change_table")
			f.byLogAlone().changeEveryWay()
			f.exec("UPDATE OR REPLACE user SET id = 10 WHERE uid = 11", "UPDATE OR REPLACE user SET uid = 13 WHERE uid = 14")
			f.exec("BEGIN IMMEDIATE", "DELETE FROM user", "ROLLBACK", "DELETE FROM user WHERE uid = 17")
			f.equal()
		},
		"a statement that fails and keeps its first rows": func(f *fixture) {
			_, err := f.start().client.Exec("INSERT OR FAIL INTO user (uid, keywords) VALUES (1001, 'kept'), (1, 'refused')")
			require.ErrorContains(f.t, err, "UNIQUE")
			require.Contains(f.t, f.stored(), uint64(1001))
			f.equal()
		},
		"a table swapped by rename": func(f *fixture) {
			f.start().exec("BEGIN IMMEDIATE", "CREATE TABLE next (extra, id INTEGER PRIMARY KEY, uid INTEGER UNIQUE, keywords, gender DEFAULT '', degree DEFAULT '', city DEFAULT '')",
				insert("next", 1, 200, "next"), "ALTER TABLE user RENAME TO old", "ALTER TABLE next RENAME TO user", "COMMIT")
			f.equal()
			f.changeEveryWay()
		},
		"rows that OR REPLACE deletes for any unique index": func(f *fixture) {
			f.exec("ALTER TABLE user ADD mail TEXT", "ALTER TABLE user ADD a INT", "ALTER TABLE user ADD b TEXT", "ALTER TABLE user ADD phone TEXT",
				"UPDATE user SET mail = 'm' || uid, a = 1, b = 'b' || uid, phone = 'p' || uid",
				"CREATE UNIQUE INDEX pair ON user (a, b COLLATE NOCASE)",
				"CREATE UNIQUE INDEX \"by (mail)\" ON user (lower(trim(\"mail\", ' ,)')) DESC /* ) */, a) -- (\n",
				"CREATE UNIQUE INDEX listed ON user (phone) WHERE (a > 0) AND phone <> ''")
			f.start().follows("change_table")
			f.byLogAlone().exec("REPLACE INTO user (uid, keywords, a, b) VALUES (1001, 'x', 1, 'B1')", "REPLACE INTO user (uid, keywords, a, mail) VALUES (1002, 'x', 1, 'M2,')",
				"REPLACE INTO user (uid, keywords, a, phone) VALUES (1003, 'x', 2, 'p3')", "UPDATE OR REPLACE user SET phone = 'p4' WHERE uid = 5")
			require.Len(f.t, f.stored(), firstRows-1)
			f.equal()
			f.exec("DELETE FROM user WHERE keywords = 'canary'", "DROP INDEX pair", "DROP INDEX listed", `DROP INDEX "by (mail)"`)
			f.awaitCount(0, "SELECT count(*) FROM sqlite_master WHERE name GLOB 'bole_*_unique'")
			f.exec("ALTER TABLE user DROP mail")
			f.equal()
		},
		"a cascade": func(f *fixture) {
			f.exec("CREATE TABLE firm (id INTEGER PRIMARY KEY)", "INSERT INTO firm VALUES (1)",
				"ALTER TABLE user ADD firm INT REFERENCES firm ON DELETE CASCADE", "UPDATE user SET firm = 1 WHERE uid <= 9")
			f.start().byLogAlone().exec("PRAGMA foreign_keys = ON", "DELETE FROM firm")
			require.Len(f.t, f.stored(), firstRows-9)
			f.equal()
		},
		"the log is bounded while no node runs": func(f *fixture) {
			f.start().stop()
			f.exec("DELETE FROM user WHERE uid <= 9", "UPDATE sqlite_sequence SET seq = 2000999 WHERE name = 'bole_user_changes'", "DELETE FROM user WHERE uid = 10")
			f.awaitCount(1, changes)
			f.restart()
			f.equal()
		},
		"a rollback journal stays": func(f *fixture) {
			f.exec("PRAGMA journal_mode = DELETE")
			f.start().follows("change_table")
			f.byLogAlone().changeEveryWay()
			f.awaitCount(1, "SELECT journal_mode = 'delete' FROM pragma_journal_mode")
		},
		"trimming": func(f *fixture) {
			f.start().byLogAlone().awaitCount(shards, followers)
			f.Stop(2)
			f.exec("DELETE FROM user WHERE uid <= 9")
			f.awaitCount(2, followers+" AND seq = 9")
			f.awaitCount(9, changes)
			f.Restart(2)
			f.equal()
			f.awaitCount(0, changes)
		},
		"a follower that was trimmed past": func(f *fixture) {
			f.start().awaitCount(shards, followers)
			f.Stop(2)
			f.exec("UPDATE bole_user_followers SET seen = seen - 7200 WHERE name LIKE '2/3 on 2 %'", "DELETE FROM user WHERE uid <= 9")
			f.awaitCount(0, changes)
			f.Restart(2)
			f.serves(f.stored())
		},
		"the file is deleted and made anew": func(f *fixture) {
			before := f.start().stored()
			f.removeFile()
			f.await(status.Behind, "does not exist")
			f.serves(before)
			f.create("second")
			f.equal()
			f.changeEveryWay()
		},
	} {
		t.Run(name, func(t *testing.T) { test(onSQLite(t)) })
	}
}
