package sqltest

import (
	"database/sql"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestStandaloneLeavesNothingBehind(t *testing.T) {
	proctest.Slow(t)
	dsn, stop, err := Standalone()
	if errors.Is(err, ErrNotInstalled) {
		proctest.Missing(t, "%v", err)
	}
	require.NoError(t, err)
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	defer db.Close()
	var format, folder string
	err = db.QueryRow("SELECT @@binlog_format, @@datadir").Scan(&format, &folder)
	stop()
	require.NoError(t, err)
	require.Equal(t, "ROW", format)
	require.Error(t, db.Ping())
	_, err = os.Stat(folder)
	require.ErrorIs(t, err, os.ErrNotExist)
}
