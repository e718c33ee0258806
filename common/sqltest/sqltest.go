// Package sqltest starts real database servers for tests.
package sqltest

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// startTimeout only ends a hung test; a server is usually up in a second.
const startTimeout = 2 * time.Minute

// Server is a throwaway server on loopback, with a row binlog and an empty database.
type Server struct {
	// DSN names the database, for a user with every right.
	DSN string
	// DB is a pool on DSN, with the server's own settings.
	DB *sql.DB
}

// MariaDB starts a server that lives until the test ends. Where MariaDB is not
// installed it skips the test, or fails it if $CI is set.
func MariaDB(t testing.TB) *Server {
	t.Helper()
	install, daemon := program(t, "mariadb-install-db"), program(t, "mariadbd")
	// t.TempDir can be longer than the 107 bytes that a socket's path may have.
	dir, err := os.MkdirTemp("", "bole-sql")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })

	// Servers that share a tmpdir delete each other's temporary tables as they start.
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--innodb-log-file-size=16M"}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	output, err := exec.Command(install, append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...).CombinedOutput()
	require.NoError(t, err, "%s", output)

	port, socket, log := freePort(t), filepath.Join(dir, "socket"), filepath.Join(dir, "error.log")
	process := exec.Command(daemon, append(options, "--socket="+socket, "--log-error="+log, "--bind-address=127.0.0.1",
		fmt.Sprint("--port=", port), "--server-id=1", "--log-bin=binlog", "--binlog-format=ROW")...)
	require.NoError(t, process.Start())
	exited := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = process.Process.Kill()
		<-exited
	})

	// The socket is surely this server's, while another could have taken the port.
	admin, deadline := connect(t, "root@unix("+socket+")/"), time.After(startTimeout)
	for admin.Ping() != nil {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ = os.ReadFile(log)
		t.Fatalf("MariaDB did not start:\n%s", output)
	}
	_, err = admin.Exec("CREATE DATABASE bole")
	require.NoError(t, err)
	dsn := fmt.Sprintf("root@tcp(127.0.0.1:%d)/bole", port)
	return &Server{DSN: dsn, DB: connect(t, dsn)}
}

// Exec runs one statement, and fails the test if the server refuses it.
func (s *Server) Exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	_, err := s.DB.Exec(statement, args...)
	require.NoError(t, err, statement)
}

func program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	stop("%s is missing: install MariaDB (on Debian, apt-get install mariadb-server)", name)
	return ""
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func connect(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
