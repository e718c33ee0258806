package doc2db

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/table"
	"bole/common/testkit/sqltest"
)

// reimports runs imports in a folder of its own.
type reimports struct {
	*testing.T
	dsn string
}

// save writes a file with a row for each key.
func (r reimports) save(name, keys string) {
	require.NoError(r, os.WriteFile(name, []byte(strings.ReplaceAll(keys+" ", " ", ",Go,,,\n")), 0o600))
}

func (r reimports) expect(args string, code int, said, keys string) {
	r.Helper()
	got := run(r.Context(), strings.NewReader("9,Go,,,\n"), append([]string{"-dsn", r.dsn}, strings.Fields(args)...)...)
	require.Contains(r, got.stderr+got.stdout, said)
	require.Equal(r, code, got.code, got)
	var have []string
	for _, row := range stored(r.T, r.dsn) {
		have = append(have, row[strings.Index(row, ":")+1:strings.Index(row, ",")])
	}
	require.ElementsMatch(r, strings.Fields(keys), have)
}

func (r reimports) exec(statement string) {
	db, err := table.Open(r.dsn, false)
	require.NoError(r, err)
	_, err = db.SQL().ExecContext(r.Context(), statement)
	require.NoError(r, err)
	require.NoError(r, db.Close())
}

func testPruningRows(t *testing.T, dsn string) {
	t.Chdir(t.TempDir())
	r := reimports{t, dsn}
	r.save("a", "1 2 3 4 5 6")
	r.save("b", "6 7")
	r.expect("-prune a b", exitOK, "nothing to prune", "1 2 3 4 5 6 7")
	r.exec("INSERT INTO user (uid) VALUES (8)")

	r.save("a", "1 2 3 4")
	r.expect("a", exitOK, "1 row is no longer in it, and still stored (key 5)", "1 2 3 4 5 6 7 8")
	r.save("a", "1 2 3 x")
	r.expect("-force_prune a", exitFailed, "nothing is pruned", "1 2 3 4 5 6 7 8")
	r.save("a", "1 2 3 \xff")
	r.expect("-force_prune a", exitFailed, "Stopped", "1 2 3 4 5 6 7 8")
	r.save("a", "1 2 3 4")
	require.NoError(t, os.Symlink("a", "link"))
	r.expect("-prune link", exitOK, "1 removed", "1 2 3 4 6 7 8")

	// A row that moves to a later file stays, and one that has left both goes.
	r.save("a", "1 2 3")
	r.save("b", "4 7")
	r.expect("-prune a b", exitOK, "1 removed", "1 2 3 4 7 8")

	require.NoError(t, os.Rename("a", "c"))
	r.expect("c", exitOK, "3 unchanged", "1 2 3 4 7 8")
	r.save("c", "1 11 12 13 14")
	for range 2 {
		r.expect("-prune c", exitFailed, "2 of its 3 rows would be removed", "1 2 3 4 7 8 11 12 13 14")
	}
	r.expect("-force_prune c", exitOK, "2 removed", "1 4 7 8 11 12 13 14")

	require.NoError(t, os.Remove("c"))
	r.save("d", "1 11 12 13")
	r.expect("-prune -source c d", exitOK, "1 removed", "1 4 7 8 11 12 13")
	r.expect("-prune -", exitUsage, "-source", "1 4 7 8 11 12 13")

	// The claims of a run that stopped are remembered.
	r.save("b", "4 7 20 \xff")
	r.expect("b", exitFailed, "Stopped", "1 4 7 8 11 12 13 20")
	r.save("b", "4 7")
	r.expect("-prune b", exitOK, "1 removed", "1 4 7 8 11 12 13")

	r.exec("DROP TABLE user")
	r.expect("-", exitOK, "1 added", "9")
	r.exec("INSERT INTO user (uid) VALUES (7)")
	r.save("b", "4")
	r.expect("-force_prune b", exitOK, "nothing to prune", "4 7 9")

	db, err := table.Open(dsn, false)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.Describe(t.Context(), "absent", 1)
	require.Regexp(t, "the tables and views are: user$", err.Error())
}

func TestPruningRowsInSQLite(t *testing.T) {
	testPruningRows(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
}

func TestPruningRowsInMariaDB(t *testing.T) {
	server := sqltest.MariaDB(t)
	testPruningRows(t, server.DSN)

	server.Exec(t, "CREATE USER clerk@'%', clerk@localhost")
	server.Exec(t, "GRANT SELECT, INSERT, UPDATE ON user TO clerk@'%', clerk@localhost")
	r := reimports{t, strings.Replace(server.DSN, "root", "clerk", 1)}
	r.save("b", "5")
	r.expect("-prune b", exitFailed, "-prune needs", "4 7 9")
	r.expect("b", exitOK, "the import goes on", "4 5 7 9")
}

func TestRowsWithOneKeyAreNamed(t *testing.T) {
	got := importText(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"), "1,Go,,,\n2,C,,,\n1,Rust,,,\n2,C,,,\n")
	require.Equal(t, exitOK, got.code)
	require.Equal(t, "standard input:3: note: key 1 is also that of standard input:1, whose values this row replaces\n", got.stderr)
	require.Contains(t, got.stdout, "1 row has the key of an earlier one")
}
