package doc2db

import (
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

// BenchmarkImport imports the file $BOLE_BENCH_FILE, or else 100,000 like rows.
func BenchmarkImport(b *testing.B) {
	file := os.Getenv("BOLE_BENCH_FILE")
	if file == "" {
		file = filepath.Join(b.TempDir(), "rows.csv")
		require.NoError(b, os.WriteFile(file, []byte(manyRows(100000)), 0o600))
	}
	b.Run("SQLite", func(b *testing.B) { benchmarkImport(b, "sqlite:"+filepath.Join(b.TempDir(), "bole.db"), file) })
	b.Run("MariaDB", func(b *testing.B) { benchmarkImport(b, sqltest.MariaDB(b).DSN, file) })
}

func benchmarkImport(b *testing.B, dsn, file string) {
	db, err := table.Open(dsn, true)
	require.NoError(b, err)
	defer func() { require.NoError(b, db.Close()) }()
	// Each step starts from the table that the one before it left.
	for _, step := range [][2]string{{"new", "DROP TABLE IF EXISTS user"}, {"unchanged", "SELECT 1"}, {"changed", "UPDATE user SET city = '?'"}} {
		b.Run(step[0], func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				_, err := db.SQL().Exec(step[1])
				require.NoError(b, err)
				b.StartTimer()
				var stderr strings.Builder
				require.Equal(b, exitOK, Run(b.Context(), []string{"-dsn", dsn, file}, nil, io.Discard, &stderr), &stderr)
			}
		})
	}
	b.Run("scan a third", func(b *testing.B) {
		users, err := db.Table(b.Context(), schema.Users())
		require.NoError(b, err)
		for b.Loop() {
			_, err := users.Scan(b.Context(), table.Slice{Of: 3}, func(schema.Record) error { return nil })
			require.NoError(b, err)
		}
	})
}
