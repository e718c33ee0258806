package opensearchtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAbsentServerSaysWhatToInstall(t *testing.T) {
	_, err := Start(t.Context(), Options{Installation: t.TempDir()})
	require.ErrorIs(t, err, ErrNotInstalled)
	require.ErrorContains(t, err, "make opensearch")
}

func TestMirrorIsPublicAndLeavesAPrivateInstallationAlone(t *testing.T) {
	source := installation(t.TempDir())
	java := filepath.Join(source.jvm(), "bin", "java")
	require.NoError(t, os.MkdirAll(filepath.Dir(java), 0o700))
	require.NoError(t, os.WriteFile(java, []byte("program"), 0o700))
	folder, err := newScratchFolder()
	require.NoError(t, err)

	mirror, err := source.mirror(folder.path, false)
	require.NoError(t, err)
	copied := filepath.Join(mirror.jvm(), "bin", "java")
	for path, want := range map[string]fs.FileMode{java: 0o700, filepath.Dir(java): 0o700, copied: 0o755, filepath.Dir(copied): 0o755, folder.path: 0o755} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, want, info.Mode().Perm(), path)
	}

	folder.remove()
	require.NoDirExists(t, folder.path)
	require.FileExists(t, java)
}
