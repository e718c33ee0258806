package doc2db

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/sqltest"
)

type result struct {
	code           int
	stdout, stderr string
}

func run(ctx context.Context, stdin io.Reader, args ...string) result {
	var stdout, stderr strings.Builder
	code := Run(ctx, args, stdin, &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func importText(t *testing.T, dsn, text string) result {
	return run(t.Context(), strings.NewReader(text), "-dsn", dsn, "-")
}

// stored lists the table as "id:uid,values".
func stored(t *testing.T, dsn string) (rows []string) {
	t.Helper()
	db, err := table.Open(dsn, false)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	users, err := db.Table(t.Context(), schema.Users())
	require.NoError(t, err)
	_, err = users.Scan(t.Context(), table.Slice{Of: 1}, func(r schema.Record) error {
		rows = append(rows, fmt.Sprintf("%d:%d,%s", r.Row, r.Key.Number, strings.Join(r.Values, ",")))
		return nil
	})
	require.NoError(t, err)
	return rows
}

func manyRows(count int) string {
	var text strings.Builder
	for key := range count {
		fmt.Fprintf(&text, "%d,Go,男,本科,北京\n", key)
	}
	return text.String()
}

func testImportingAgain(t *testing.T, dsn string) {
	const text = "0,Go,M,,北京市\n4294967295,🚀,女,博士,乌鲁木齐\n"
	got := importText(t, dsn, text)
	require.Equal(t, result{exitOK, got.stdout, ""}, got)
	require.Contains(t, got.stdout, "2 added, 0 updated, 0 unchanged, 0 rejected")
	require.Contains(t, importText(t, dsn, text).stdout, "0 added, 0 updated, 2 unchanged")

	got = importText(t, dsn, "uid,学历\n0,硕士\n9.00123E+17,硕士\n5,大专\n5,本科\n")
	require.Equal(t, exitFailed, got.code)
	require.Contains(t, got.stderr, `standard input:3: rejected: uid "9.00123E+17"`)
	require.Contains(t, got.stdout, "1 added, 2 updated, 0 unchanged, 1 rejected")
	require.Equal(t, []string{"1:0,Go,男,硕士,北京", "2:4294967295,🚀,女,博士,乌鲁木齐", "3:5,,,本科,"}, stored(t, dsn))
}

func TestSQLite(t *testing.T) {
	testImportingAgain(t, "sqlite:"+filepath.Join(t.TempDir(), "bole.db"))
}

func TestMariaDB(t *testing.T) {
	server := sqltest.MariaDB(t)
	server.Exec(t, "SET GLOBAL sql_mode = ''")
	testImportingAgain(t, server.DSN)

	for _, engine := range []string{"InnoDB", "MyISAM"} {
		server.Exec(t, "DROP TABLE user")
		server.Exec(t, `CREATE TABLE user (id INT AUTO_INCREMENT PRIMARY KEY, uid INT UNIQUE CHECK (uid <> 40), keywords VARCHAR(9),
			degree CHAR(2), gender CHAR(1) CHARSET gbk, city CHAR(2)) CHARSET=utf8 ENGINE=`+engine)
		got := importText(t, server.DSN, manyRows(100)+"2147483648,,,,\n101,🚀,,,\n102,,,,哈尔滨\n103,,€,,\n104,,,,\n")
		require.Equal(t, exitFailed, got.code)
		for _, line := range []int{41, 101, 102, 103, 104} {
			require.Contains(t, got.stderr, fmt.Sprintf("standard input:%d: rejected", line))
		}
		require.Contains(t, got.stdout, "Imported 100 of 105 rows")
		require.Len(t, stored(t, server.DSN), 100)
	}

	got := importText(t, strings.Replace(server.DSN, "root", "root:secret", 1), "")
	require.Equal(t, exitFailed, got.code)
	require.Regexp(t, `^doc2db: .*Access denied.*\n$`, got.stderr)
	require.NotContains(t, got.stderr, "secret")
}

func TestFilesAndUsage(t *testing.T) {
	t.Setenv("BOLE_DSN", "")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a.csv", []byte("1,Go,,,\n"), 0o600))
	require.NoError(t, os.WriteFile("b.csv", []byte("2,Go,,,\n3,\xb1\xb1\xbe\xa9,,,\n"), 0o600))
	for args, want := range map[string]result{
		"":                          {code: exitUsage, stderr: "Usage"},
		"-h":                        {code: exitOK, stderr: "-vmodule"},
		"-encoding x a.csv":         {code: exitUsage, stderr: "-encoding"},
		"-collection x a.csv":       {code: exitUsage, stderr: "unknown collection"},
		"-dsn x a.csv":              {code: exitUsage, stderr: "sqlite:PATH"},
		"a.csv -encoding=gb18030":   {code: exitUsage, stderr: "flags go before"},
		"a.csv missing.csv":         {code: exitFailed, stderr: "missing.csv: no such file"},
		"-config missing.yml a.csv": {code: exitFailed, stderr: "-config"},
	} {
		got := run(t.Context(), nil, strings.Fields(args)...)
		require.Equal(t, want.code, got.code, args)
		require.Contains(t, got.stderr, want.stderr)
	}
	require.NoDirExists(t, "bole-data")

	got := run(t.Context(), nil, "a.csv", "b.csv")
	require.Equal(t, exitFailed, got.code)
	require.Contains(t, got.stderr, "b.csv:2: the text is not UTF-8")
	require.Equal(t, exitOK, run(t.Context(), nil, "-encoding", "gb18030", "a.csv", "b.csv").code)
	require.Equal(t, []string{"1:1,Go,,,", "2:2,Go,,,", "3:3,北京,,,"}, stored(t, "sqlite:bole-data/bole.db"))
}

func TestAnInterruptedImportIsMendedByRunningAgain(t *testing.T) {
	// Once the reader has taken this much, the first batch is written: only two can be queued behind it.
	const rows = 4 * batchRows
	dsn, text := "sqlite:"+filepath.Join(t.TempDir(), "bole.db"), manyRows(rows)
	ctx, cancel := context.WithCancel(t.Context())
	stdin, feed := io.Pipe()
	defer func() { require.NoError(t, feed.Close()) }()
	go func() {
		_, _ = io.WriteString(feed, text)
		cancel()
	}()
	got := run(ctx, stdin, "-dsn", dsn, "-")
	require.Equal(t, exitFailed, got.code)
	require.Contains(t, got.stderr, "interrupted")
	require.NotEmpty(t, stored(t, dsn))

	require.Equal(t, exitOK, importText(t, dsn, text).code)
	require.Len(t, stored(t, dsn), rows)
}
