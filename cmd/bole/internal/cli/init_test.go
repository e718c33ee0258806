package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInitWritesOnceAndShowsNoPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("my jobs.csv", []byte("title,pay\nGo,20\n"), 0o600))
	run := func(want int, args ...string) (string, string) {
		var stdout, stderr strings.Builder
		require.Equal(t, want, Run(t.Context(), "", append([]string{"init"}, args...), &stdout, &stderr), stderr.String())
		return stdout.String(), stderr.String()
	}
	printed, _ := run(0, "my jobs.csv", "-config", "-")
	require.NoFileExists(t, "bole.yaml")

	report, _ := run(0, "-dsn", "u:s3cr3t@tcp(db)/hr", "my jobs.csv")
	require.Contains(t, report, "doc2db -config bole.yaml -collection my_jobs 'my jobs.csv'\n  bole up -config bole.yaml\n")
	require.NotContains(t, report, "s3cr3t")

	_, refusal := run(1, "-collection", "other", "my jobs.csv")
	require.Contains(t, refusal, "bole.yaml exists")
	written, err := os.ReadFile("bole.yaml")
	require.NoError(t, err)
	require.Equal(t, printed, string(written))

	run(2)
	run(2, "-table", "job", "my jobs.csv")
}
