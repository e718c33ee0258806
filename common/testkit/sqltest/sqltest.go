// Package sqltest starts real database servers for tests.
package sqltest

import (
	"database/sql"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// startTimeout only ends a hung test; a server is usually up in a second.
const startTimeout = 2 * time.Minute

// Server is a throwaway server on loopback, with a row binlog and an empty database.
type Server struct {
	// DSN names the database, for a user with every right.
	DSN string
	// DB is a pool on DSN, with the server's own settings.
	DB *sql.DB
	// Address and Socket are where the server listens.
	Address, Socket string
	// MySQL says that it is not MariaDB.
	MySQL bool

	// mysqlFolder has MySQL's programs, and dir the server's files.
	mysqlFolder, dir string
	process          *os.Process
	exited           chan struct{}
}

// Start starts MariaDB, or MySQL if $BOLE_TEST_MYSQL names a folder that has MySQL's mysqld and mysqldump.
func Start(t testing.TB) *Server {
	t.Helper()
	return start(t, os.Getenv("BOLE_TEST_MYSQL"))
}

// MariaDB starts a server that lives until the test ends. Where MariaDB is not
// installed it skips the test, or fails it if $CI is set.
func MariaDB(t testing.TB) *Server {
	t.Helper()
	return start(t, "")
}

func start(t testing.TB, mysqlFolder string) *Server {
	t.Helper()
	proctest.Slow(t)
	// t.TempDir can be longer than the 107 bytes that a socket's path may have.
	dir, err := os.MkdirTemp("", "bole-sql")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	ports, err := proctest.Reserve(1)
	require.NoError(t, err)
	t.Cleanup(ports.Release)
	s := &Server{Address: ports.Addresses[0], Socket: filepath.Join(dir, "socket"), MySQL: mysqlFolder != "", mysqlFolder: mysqlFolder, dir: dir}
	t.Cleanup(s.Kill)
	s.Recreate(t)
	s.DSN = "root@tcp(" + s.Address + ")/bole"
	s.DB = Connect(t, s.DSN)
	return s
}

func (s *Server) options(more ...string) []string {
	// Servers that share a tmpdir delete each other's temporary tables as they start.
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir}
	if !s.MySQL {
		options = append(options, "--innodb-log-file-size=16M")
	}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	return append(options, more...)
}

// Recreate replaces the server with a new one at the same address.
func (s *Server) Recreate(t testing.TB) {
	t.Helper()
	s.Kill()
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "data")))
	options := s.options("--auth-root-authentication-method=normal", "--skip-test-db")
	if s.MySQL {
		options = s.options("--initialize-insecure")
	}
	output, err := exec.Command(s.program(t, "mariadb-install-db", "mysqld"), options...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	s.Restart(t)
	_, err = Connect(t, "root@unix("+s.Socket+")/").Exec("CREATE DATABASE bole")
	require.NoError(t, err)
}

// Restart shuts the server down if it runs, and starts it on the same data. The
// options override the usual ones until the next Restart.
func (s *Server) Restart(t testing.TB, options ...string) {
	t.Helper()
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGTERM)
		<-s.exited
	}
	host, port, _ := net.SplitHostPort(s.Address)
	log := filepath.Join(s.dir, "error.log")
	usual := s.options("--socket="+s.Socket, "--log-error="+log, "--bind-address="+host, "--port="+port, "--server-id=1", "--binlog-format=ROW", "--loose-mysqlx=OFF")
	if !slices.Contains(options, "--skip-log-bin") {
		usual = append(usual, "--log-bin=binlog")
	}
	command, exited := exec.Command(s.program(t, "mariadbd", "mysqld"), append(usual, options...)...), make(chan struct{})
	require.NoError(t, command.Start())
	s.process, s.exited = command.Process, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()

	// The socket is surely this server's, while another could have taken the port.
	admin, deadline := Connect(t, "root@unix("+s.Socket+")/"), time.After(startTimeout)
	for admin.Ping() != nil {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log)
		t.Fatalf("the database server did not start:\n%s", output)
	}
}

// Kill ends the server at once, if it runs.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
	}
}

// Freeze stops the server, whose connections stay open, until thaw is called.
func (s *Server) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	require.NoError(t, s.process.Signal(syscall.SIGSTOP))
	return func() { require.NoError(t, s.process.Signal(syscall.SIGCONT)) }
}

// Exec runs one statement, and fails the test if the server refuses it.
func (s *Server) Exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	_, err := s.DB.Exec(statement, args...)
	require.NoError(t, err, statement)
}

// Dump returns the statements with which the server's own tool restores a database.
func (s *Server) Dump(t testing.TB, database string) string {
	t.Helper()
	command, complaints := exec.Command(s.program(t, "mariadb-dump", "mysqldump"), "--no-defaults", "--user=root", "--socket="+s.Socket, database), new(strings.Builder)
	command.Stderr = complaints
	if s.MySQL {
		command.Args = append(command.Args, "--set-gtid-purged=OFF")
	}
	dump, err := command.Output()
	require.NoError(t, err, complaints)
	return string(dump)
}

func (s *Server) program(t testing.TB, ofMariaDB, ofMySQL string) string {
	t.Helper()
	if s.MySQL {
		return filepath.Join(s.mysqlFolder, ofMySQL)
	}
	for _, candidate := range []string{ofMariaDB, "/usr/sbin/" + ofMariaDB} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	proctest.Missing(t, "%s is missing: install MariaDB (on Debian, apt-get install mariadb-server)", ofMariaDB)
	return ""
}

// Connect returns a pool that lives until the test ends.
func Connect(t testing.TB, dsn string) *sql.DB {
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
