package index_test

import (
	"fmt"
	"net"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/status"
	"bole/common/testkit/sqltest"
)

// These logs do not name a changed row's key in the usual way.
func TestFollowAwkwardLogs(t *testing.T) {
	run(t, map[string]func(*fixture){
		"minimal images with another primary key": func(f *fixture) {
			f.exec("ALTER TABLE user ADD code VARCHAR(36) NOT NULL DEFAULT ''", "UPDATE user SET code = CONCAT('c', uid)", "ALTER TABLE user ADD UNIQUE (id)",
				"ALTER TABLE user DROP PRIMARY KEY, ADD PRIMARY KEY (code)")
			f.start().exec("SET sql_log_bin = 0", "INSERT INTO user (code, uid, keywords) SELECT uid, 900000 + uid, 'canary' FROM user WHERE uid <= 3")
			for _, statement := range []string{
				"UPDATE user SET city = '上海' WHERE uid < 9", "UPDATE user SET uid = uid + 1000 WHERE uid < 5", "INSERT INTO user (code, uid, keywords) VALUES ('a', 2000, 'new')",
				"UPDATE user SET code = CONCAT(code, 'x') WHERE uid BETWEEN 20 AND 2000", "DELETE FROM user WHERE uid BETWEEN 200 AND 2000",
			} {
				f.exec("SET binlog_row_image = MINIMAL", statement)
				f.equal()
			}
		},
		"compressed columns": func(f *fixture) {
			// MySQL has none, and skips what MariaDB reads in these comments.
			f.exec("ALTER TABLE user ADD a TEXT /*M! COMPRESSED */ FIRST, ADD b VARCHAR(255) /*M! COMPRESSED */ CHARSET latin1 FIRST, ADD c VARCHAR(20) /*M! COMPRESSED */ FIRST",
				"UPDATE user SET a = REPEAT('长', 500), b = REPEAT('x', 255), c = '短'")
			f.start().byLogAlone().changeEveryWay()
		},
		"a statement that reaches the table through a trigger": func(f *fixture) {
			f.exec("CREATE TABLE leaving (uid INT)", "CREATE TRIGGER leaves AFTER INSERT ON leaving FOR EACH ROW DELETE FROM user WHERE uid = NEW.uid")
			f.start().compareOften()
			f.shrinks("SET binlog_format = STATEMENT", "INSERT INTO leaving VALUES (7)")
		},
	})
}

func TestFollowPassesOverALargeCompressedTransaction(t *testing.T) {
	f := onServer(t, sqltest.Start(t))
	setting := "SET binlog_transaction_compression = ON"
	if !f.server.MySQL {
		setting = "SET GLOBAL log_bin_compress = ON"
	}
	f.exec("CREATE TABLE other (body MEDIUMTEXT)")
	f.start().byLogAlone().equal()
	const rowSize = 200_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f.exec(setting, "BEGIN", fmt.Sprintf("INSERT INTO other SELECT REPEAT('x', %d) FROM user", rowSize), "DELETE FROM user WHERE uid < 9", "COMMIT")
	f.equal()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(firstRows*rowSize), "all three nodes together allocate less than the transaction holds")
}

func TestFollowAReplicaThatLogsNothing(t *testing.T) {
	t.Parallel()
	source, server := sqltest.Start(t), sqltest.Start(t)
	server.Restart(t, "--server-id=2", "--log-slave-updates=OFF", "--relay-log=relay")
	f := onServer(t, server)
	f.exec("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + f.as())
	f.start().compareOften()
	f.follows("binlog")

	host, port, _ := net.SplitHostPort(source.Address)
	change := "CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = 'root'; START SLAVE"
	if server.MySQL {
		change = "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = 'root', GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"
	}
	f.exec("DROP DATABASE bole", fmt.Sprintf(change, host, port))
	f.follows("comparison")
	f.await(status.Ready, "_updates=ON")

	elsewhere := sqltest.Connect(t, source.DSN+"?multiStatements=true")
	_, err := elsewhere.Exec(fmt.Sprintf(`SET sql_log_bin = 0; CREATE DATABASE %[1]s; CREATE TABLE %[1]s.user (uid INT);
		SET sql_log_bin = 1; SET binlog_format = STATEMENT; DELETE FROM %[1]s.user WHERE uid <= 10`, f.name))
	require.NoError(t, err)
	f.eventually(func() error {
		if len(f.stored()) != firstRows-10 {
			return fmt.Errorf("the replica has not applied the delete")
		}
		return nil
	})
	f.equal()
}
