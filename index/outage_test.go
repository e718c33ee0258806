package index_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/status"
)

func (f *fixture) purgeLog() {
	f.exec("FLUSH BINARY LOGS")
	// MariaDB keeps a file until its commits are safe in InnoDB.
	f.eventually(func() error {
		f.exec("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		rows, err := f.client.Query("SHOW BINARY LOGS")
		require.NoError(f.t, err)
		defer rows.Close()
		logs := 0
		for rows.Next() {
			logs++
		}
		if logs > 1 {
			return fmt.Errorf("the old log is still there")
		}
		return rows.Err()
	})
}

// resetLog deletes the binlog under running nodes. Recent MariaDBs refuse while a
// replica reads, so there it drops the nodes' connections and resets before they are back.
func (f *fixture) resetLog() {
	reset := "RESET MASTER"
	if f.server.MySQL {
		reset = "RESET BINARY LOGS AND GTIDS"
	}
	f.eventually(func() error {
		if _, err := f.client.Exec(reset); err == nil {
			return nil
		}
		var readers string
		const find = "SELECT COALESCE(GROUP_CONCAT(id), '') FROM information_schema.processlist WHERE command = 'Binlog Dump'"
		require.NoError(f.t, f.client.QueryRow(find).Scan(&readers))
		for id := range strings.SplitSeq(readers, ",") {
			// The connection may have ended by itself.
			_, _ = f.client.Exec("KILL " + id)
		}
		_, err := f.client.Exec(reset)
		return err
	})
}

func TestFollowOutages(t *testing.T) {
	run(t, map[string]func(*fixture){
		"the nodes were down while the log rotated": func(f *fixture) {
			f.start().byLogAlone().exec("FLUSH BINARY LOGS", "DELETE FROM user WHERE uid < 9")
			f.equal()
			f.stop()
			f.exec("DELETE FROM user WHERE uid < 19", "FLUSH BINARY LOGS", insert("user", 1001, 1009, "new"))
			f.restart()
			f.serves(f.stored())
		},
		"the log was purged": func(f *fixture) {
			f.start().stop()
			f.exec("DELETE FROM user WHERE uid < 19", insert("user", 1001, 1009, "new"))
			f.purgeLog()
			f.restart()
			f.serves(f.stored())
		},
		"the log was reset under the nodes": func(f *fixture) {
			f.start().exec("DELETE FROM user WHERE uid < 9")
			f.resetLog()
			f.exec("DELETE FROM user WHERE uid < 19")
			f.equal()
			f.changeEveryWay()
		},
		"a restart": func(f *fixture) {
			before := f.start().byLogAlone().stored()
			f.server.Kill()
			killed := time.Now()
			f.await(status.Behind, "database")
			f.restart()
			known := time.Since(killed)
			for _, s := range f.await(status.Behind, "database") {
				require.GreaterOrEqual(f.t, s.LagMS, known.Milliseconds(), "the lag outlives a restart")
			}
			f.serves(before)
			f.server.Restart(f.t)
			f.exec("DELETE FROM user WHERE uid < 19")
			f.equal()
		},
		"frozen": func(f *fixture) {
			before := f.start().byLogAlone().stored()
			thaw, frozen := f.server.Freeze(f.t), time.Now()
			defer thaw()
			time.Sleep(time.Second)
			known := time.Since(frozen)
			seen := f.await(status.Behind, "database")
			f.serves(before)
			f.await(status.Behind, "reading its log")
			thaw()
			for _, s := range seen {
				require.GreaterOrEqual(f.t, s.LagMS, known.Milliseconds(), "the lag counts from the server's last word")
			}
			f.exec("DELETE FROM user WHERE uid < 19")
			f.equal()
		},
		"a new server with the same log names": func(f *fixture) {
			recreate := func(tag string) {
				f.server.Recreate(f.t)
				f.server.Exec(f.t, "CREATE DATABASE "+f.name)
				f.create(tag)
			}
			recreate("aaaa")
			f.start().stop()
			// The saved position is the end of a commit in the new log too.
			recreate("bbbb")
			f.exec("DELETE FROM user WHERE uid < 19")
			f.restart()
			f.serves(f.stored())
		},
		"no binlog": func(f *fixture) {
			f.server.Restart(f.t, "--skip-log-bin")
			f.start().compareOften()
			f.follows("comparison")
			f.await(status.Ready, "log_bin")
			f.changeEveryWay()
			holder := f.session()
			holder("LOCK TABLES user WRITE")
			f.await(status.Behind, "overdue")
			holder("UNLOCK TABLES")
			f.equal()
			f.server.Restart(f.t)
			f.follows("binlog")
			f.exec("DELETE FROM user WHERE uid < 19")
			f.equal()
		},
	})
}

// as makes the nodes connect as a new user with a password and SELECT, and returns the account.
func (f *fixture) as() string {
	account := fmt.Sprintf("'%s'@'%%'", f.name)
	f.exec("CREATE USER "+account+" IDENTIFIED BY 'p@ss:w/d'", "GRANT SELECT ON "+f.name+".* TO "+account)
	f.dsn = strings.Replace(f.dsn, "root", f.name+":p@ss:w/d", 1)
	return account
}

func TestFollowConnections(t *testing.T) {
	follows := func(f *fixture) {
		f.start().follows("binlog")
		f.byLogAlone().exec("DELETE FROM user WHERE uid < 19")
		f.equal()
	}
	run(t, map[string]func(*fixture){
		"the least rights": func(f *fixture) {
			f.exec("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + f.as())
			follows(f)
		},
		"rights that come later": func(f *fixture) {
			account := f.as()
			f.start().compareOften()
			f.follows("comparison")
			f.exec("DELETE FROM user WHERE uid < 9")
			f.equal()
			_, grant, _ := strings.Cut(f.await(status.Ready, account)[0].Detail, "run ")
			f.exec(grant)
			f.follows("binlog")
			f.exec("DELETE FROM user WHERE uid < 19")
			f.equal()
		},
		"half of the rights": func(f *fixture) {
			f.exec("GRANT REPLICATION CLIENT ON *.* TO " + f.as())
			f.start().await(status.Ready, "GRANT REPLICATION SLAVE")
			f.equal()
		},
		"a server whose queries give no rows by default": func(f *fixture) {
			f.exec("SET GLOBAL sql_select_limit = 0")
			f.start().follows("binlog")
			f.exec("SET GLOBAL sql_select_limit = DEFAULT")
		},
		"a socket": func(f *fixture) {
			f.dsn = fmt.Sprintf("root@unix(%s)/%s", f.server.Socket, f.name)
			follows(f)
		},
		// MySQL has a certificate from the start, and MariaDB before 11.4 has none.
		"TLS if there is any": func(f *fixture) {
			f.dsn += "?tls=preferred"
			follows(f)
		},
	})
}
