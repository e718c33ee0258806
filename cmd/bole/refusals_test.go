//go:build unix

package main_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
	"bole/common/testkit/sqltest"
)

const password = "s3cret-pw"

// refusal requires a process to fail with one line that holds no password, and returns the line.
func refusal(t *testing.T, p *proctest.Process) string {
	t.Helper()
	require.Error(t, p.Wait(proctest.Context(t)))
	line := strings.TrimSuffix(p.Logs(), "\n")
	require.Positive(t, p.ExitCode(), line)
	require.NotContains(t, line, "\n")
	require.NotContains(t, line+p.Stdout(), password)
	return line
}

func serveRefusal(t *testing.T, c *proctest.Cluster, flags ...string) string {
	t.Helper()
	p, err := c.Serve(0, flags...)
	require.NoError(t, err)
	return refusal(t, p)
}

func occupy(t *testing.T, address string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
}

func sparePorts(t *testing.T, count int) []string {
	t.Helper()
	ports, err := proctest.Reserve(count)
	require.NoError(t, err)
	t.Cleanup(ports.Release)
	return ports.Addresses
}

func TestServeRefusesInOneLine(t *testing.T) {
	c := imported(t, 1, "")

	for name, address := range map[string]string{"HTTP": c.HTTP[0], "peer": c.Peers[0]} {
		t.Run("taken "+name+" port", func(t *testing.T) {
			occupy(t, address)
			line := serveRefusal(t, c)
			require.Contains(t, line, address)
			require.Contains(t, line, "in use")
		})
	}
	for _, flag := range []string{"-http", "-peers"} {
		t.Run(flag+" beyond loopback", func(t *testing.T) {
			everywhere := strings.Replace(sparePorts(t, 1)[0], "127.0.0.1", "0.0.0.0", 1)
			require.Contains(t, serveRefusal(t, c, flag, everywhere), "loopback")
		})
	}
	t.Run("unreachable database", func(t *testing.T) {
		closed := sparePorts(t, 1)[0]
		require.Contains(t, serveRefusal(t, c, "-dsn", "bole:"+password+"@tcp("+closed+")/bole"), closed)
	})
	t.Run("malformed DSN", func(t *testing.T) {
		line := serveRefusal(t, c, "-dsn", "bole:"+password+"@tcp("+sparePorts(t, 1)[0])
		require.Contains(t, strings.ToLower(line), "dsn")
	})
	t.Run("no SQLite file", func(t *testing.T) {
		require.Contains(t, serveRefusal(t, c, "-data_dir", t.TempDir()), "doc2db")
	})
	t.Run("locked data folder", func(t *testing.T) {
		start(t, c, 0)
		spare := sparePorts(t, 2)
		require.Contains(t, serveRefusal(t, c, "-peers", spare[0], "-http", spare[1]), c.DataDir)
		// The refused node must have left the folder's owner unharmed.
		expectWhole(t, c)
	})
}

func TestServeRefusesMariaDBInOneLine(t *testing.T) {
	server := sqltest.MariaDB(t)
	server.Exec(t, "CREATE USER reader@localhost IDENTIFIED BY '"+password+"'")
	server.Exec(t, "GRANT SELECT ON bole.* TO reader@localhost")
	_, location, _ := strings.Cut(server.DSN, "@")
	c := proctest.New(t, 1)

	t.Run("no table", func(t *testing.T) {
		line := serveRefusal(t, c, "-dsn", "reader:"+password+"@"+location)
		require.Contains(t, line, "table")
		require.Contains(t, line, "doc2db")
	})
	t.Run("wrong password", func(t *testing.T) {
		require.Contains(t, serveRefusal(t, c, "-dsn", "reader:not-"+password+"@"+location), "denied")
	})
}

func TestVersion(t *testing.T) {
	proctest.Slow(t)
	programs, err := proctest.Build()
	require.NoError(t, err)
	p, err := proctest.Start(programs.Bole, "version")
	require.NoError(t, err)
	require.NoError(t, p.Wait(proctest.Context(t)))
	require.Regexp(t, `(?s)^bole \S+.*format \d+`, p.Stdout())
}
