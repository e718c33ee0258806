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

// Each zip file is a data folder that a release wrote, with its config and its own export of each
// collection: format1.zip by commit 0105611, and format2.zip by 143af80. They must never be changed.
func TestADataFolderOfFormat1OpensWhole(t *testing.T) {
	for _, node := range openReleased(t, "testdata/format1.zip").Nodes {
		require.Contains(t, node.Logs(), "its format is 1")
	}
}

func TestADataFolderOfFormat2OpensWhole(t *testing.T) {
	openReleased(t, "testdata/format2.zip")
}

func openReleased(t *testing.T, file string) *proctest.Cluster {
	c := proctest.New(t, 3)
	released, err := zip.OpenReader(file)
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
	return c
}
