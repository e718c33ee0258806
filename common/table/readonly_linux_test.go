package table

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"bole/common/schema"
)

func TestAReadOnlyFileIsRead(t *testing.T) {
	// Other users cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "bole-read-only")
	require.NoError(t, err)
	paths := []string{anothersFile(t, dir, "delete"), anothersFile(t, dir, "wal")}
	for _, path := range append(paths, dir) {
		require.NoError(t, os.Chmod(path, 0o555))
	}
	t.Cleanup(func() {
		require.NoError(t, os.Chmod(dir, 0o700))
		require.NoError(t, os.RemoveAll(dir))
	})
	if os.Geteuid() == 0 {
		// Root may write anything, so this thread opens files as nobody.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		require.NoError(t, unix.Setfsuid(65534))
		defer func() { require.NoError(t, unix.Setfsuid(0)) }()
	}
	for _, path := range paths {
		table, err := open(t, "sqlite:"+path).Table(t.Context(), collectionOf(t, "v: {type: text}"))
		require.NoError(t, err, path)
		require.Equal(t, map[uint64]string{1: "a"}, valuesOf(t, table))
		err = table.Upsert(t.Context(), []schema.Record{record(2, "b")})
		require.True(t, Denied(err), err)
	}
}
