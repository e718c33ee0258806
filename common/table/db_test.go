package table

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

func TestResolveDSN(t *testing.T) {
	t.Setenv("BOLE_DSN", "")
	require.Equal(t, "sqlite:d/bole.db", ResolveDSN("", "d"))
	t.Setenv("BOLE_DSN", "sqlite:env")
	require.Equal(t, "sqlite:env", ResolveDSN("", "d"))
	require.Equal(t, "sqlite:flag", ResolveDSN("sqlite:flag", "d"))
}

func TestAMissingFileIsNotCreated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bole.db")
	db, err := Open("sqlite:"+path, false)
	require.NoError(t, err)
	_, err = db.Table(t.Context(), schema.Users())
	require.ErrorIs(t, err, ErrNoTable)
	require.NoError(t, db.Close())
	require.NoFileExists(t, path)
}

func TestNoMessageShowsThePassword(t *testing.T) {
	for _, dsn := range []string{"u:secret", "u:secret/db", "mysql://u:secret@127.0.0.1:1/db", "u:secret@tcp(127.0.0.1:1)/", "u:a/secret%zz"} {
		_, err := Open(dsn, false)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "secret")
	}

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, silent.Close()) }()
	db := open(t, "u:secret@tcp("+silent.Addr().String()+")/db?timeout=50ms")
	require.EqualError(t, db.Ping(t.Context()), "database u@tcp("+silent.Addr().String()+")/db: no answer within 50ms")
}
