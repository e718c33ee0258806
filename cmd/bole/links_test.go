//go:build unix

package main_test

import (
	"debug/buildinfo"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestOnlyDoc2dbLinksTheReadersOfDocuments(t *testing.T) {
	proctest.Slow(t)
	programs, err := proctest.Build()
	require.NoError(t, err)
	node, err := buildinfo.ReadFile(programs.Bole)
	require.NoError(t, err)
	importer, err := buildinfo.ReadFile(programs.Doc2DB)
	require.NoError(t, err)
	for _, module := range []string{"go-pdfium", "wazero", "goldmark", "goquery"} {
		require.Contains(t, importer.String(), module)
		require.NotContains(t, node.String(), module)
	}
}
