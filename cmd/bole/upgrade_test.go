//go:build unix

package main_test

import (
	"archive/zip"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// format1.zip is a data folder that commit 0105611 wrote, with its config and its own export of
// each collection. It must never be changed.
func TestADataFolderOfFormat1OpensWhole(t *testing.T) {
	c := proctest.New(t, 3)
	released, err := zip.OpenReader("testdata/format1.zip")
	require.NoError(t, err)
	defer released.Close()
	require.NoError(t, os.CopyFS(c.DataDir, released))

	require.NoError(t, c.StartAll(proctest.Context(t), "-config", filepath.Join(c.DataDir, "bole.yaml")))
	for _, collection := range []string{"users", "jobs"} {
		exported, err := fs.ReadFile(released, collection+".jsonl")
		require.NoError(t, err)
		require.Equal(t, string(exported), string(get(t, c, 0, "/v1/collections/"+collection+"/export?format=jsonl").Body))
	}
	require.Contains(t, string(get(t, c, 1, "/v1/collections/jobs/search?q="+url.QueryEscape("交易")).Body), `"total":2,`)
	for _, node := range c.Nodes {
		require.Contains(t, node.Logs(), "its format is 1")
	}
}
