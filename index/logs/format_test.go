package logs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/logsearch"
	"bole/index/logs"
)

// testdata/format1 is the store that a release made of testdata/app.log. It must never be made again.
func TestAStoreOfFormat1Opens(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/format1")))
	original, err := os.ReadFile("testdata/app.log")
	require.NoError(t, err)
	l := open(t, folder, "")
	remade, damaged := verify(t, l)
	require.Zero(t, remade+damaged)
	require.Equal(t, string(original), exported(t, l, logsearch.Selection{Stream: "app"}))
	// The index has the keys that a search of today asks for.
	for q, want := range map[string]int{"连接超时": 1, "登": 3, "198.18.7.3": 1, "*PointerException": 1, "4f3a9c01d2e87b65": 2, "uid=1001": 2, "ap2026*": 1, "cafe": 1, "java.io.IOException": 1} {
		require.Equal(t, want, total(t, l, q), q)
	}

	adder, err := l.NewAdder("app")
	require.NoError(t, err)
	adder.Report = func(_ string, counts logs.Counts, err error) {
		require.NoError(t, err)
		require.Zero(t, counts.Entries, "the ledger knows the file")
	}
	require.NoError(t, adder.AddFiles(t.Context(), []string{"testdata/app.log"}))
	require.Equal(t, string(original), exported(t, l, logsearch.Selection{Stream: "app"}))

	label, err := os.ReadFile(filepath.Join(folder, "store.json"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "store.json"), []byte(strings.Replace(string(label), `"format":1`, `"format":999`, 1)), 0o600))
	_, err = open(t, folder, "").Search(t.Context(), request(""))
	require.ErrorContains(t, err, "upgrade Bole")
}

// Whatever an index holds, the answer is that of the text, or names the day as missing.
func FuzzIndex(f *testing.F) {
	name, err := filepath.Rel("testdata/format1", files(f, "testdata/format1/app/2026-03-01/*.idx")[0])
	require.NoError(f, err)
	sound, err := os.ReadFile(filepath.Join("testdata/format1", name))
	require.NoError(f, err)
	f.Add(sound)
	for at := 0; at < len(sound); at += 13 {
		flipped := []byte(string(sound))
		flipped[at] ^= 1 << (at % 8)
		f.Add(flipped)
	}
	f.Add(sound[:len(sound)/2])
	f.Fuzz(func(t *testing.T, index []byte) {
		folder := t.TempDir()
		require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/format1")))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), index, 0o600))
		require.Equal(t, 3, total(t, open(t, folder, ""), "登录 OR *PointerException -absent uid*"))
	})
}
