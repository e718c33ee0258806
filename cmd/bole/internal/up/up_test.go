package up

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNodesTakeTheNextPorts(t *testing.T) {
	addresses, err := httpAddresses("[::1]:65533", 3)
	require.NoError(t, err)
	require.Equal(t, []string{"[::1]:65533", "[::1]:65534", "[::1]:65535"}, addresses)

	for _, first := range []string{"", "4678", "localhost:http", "localhost:0", "localhost:65534"} {
		_, err := httpAddresses(first, 3)
		require.ErrorContains(t, err, "-http", first)
	}
}

func TestMissingProgramIsNamed(t *testing.T) {
	program := filepath.Join(t.TempDir(), "absent")
	node := newNode(1, "", &console{w: io.Discard})
	node.run(t.Context(), Options{Program: program})
	require.ErrorContains(t, node.startFailure(), program)
}

func TestOutputHoldsBackAllButLogLines(t *testing.T) {
	var shown strings.Builder
	out := &output{log: &console{w: &shown}, index: 2}
	for _, piece := range []string{"I0102 15:04:05.0 1 a.go:1] loa", "ding\nno ", "table"} {
		_, err := io.WriteString(out, piece)
		require.NoError(t, err)
	}
	out.endLine()
	require.Equal(t, "node 2: I0102 15:04:05.0 1 a.go:1] loading\n", shown.String())
	require.Equal(t, "no table", out.bufferedText())

	shown.Reset()
	out.release()
	require.Equal(t, "node 2: no table\n", shown.String())
}
