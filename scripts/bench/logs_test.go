package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestLogsAreMeasuredOnRealNodes(t *testing.T) {
	programs, ctx := proctest.New(t, 1).Programs, proctest.Context(t)
	if err := findLogTools(); err != nil {
		proctest.Missing(t, "%v", err)
	}
	o := options{bin: filepath.Dir(programs.Bole), logMegabytes: 2, rounds: 1, seed: 1, keep: t.TempDir()}
	var report strings.Builder
	require.NoError(t, runLogs(ctx, o, &report))
	for _, c := range logClasses() {
		require.Contains(t, report.String(), c.name)
	}
	require.Regexp(t, `common Chinese word .* 1\d\d\d of 登录\n`, report.String())
	require.Regexp(t, `of 30 days +of 3 `, report.String())

	o.logMegabytes++
	require.ErrorIs(t, runLogs(ctx, o, &report), errOtherSource)
}

func TestLogFilesAreGroupedByName(t *testing.T) {
	folder := t.TempDir()
	_, err := listLogs(folder)
	require.ErrorContains(t, err, "no log files")

	for name, text := range map[string]string{"web.log": "ab\n", "web-1.log": "cd\n", "db.log": "efgh\n", ".hidden": "i\n", "empty.log": ""} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	files, err := listLogs(folder)
	require.NoError(t, err)
	require.Len(t, files.streams, 2)
	require.Equal(t, "web", files.searched)
	require.EqualValues(t, 11, files.bytes)

	classes, err := drawLogClasses(files.streams["web"], 2, 1)
	require.NoError(t, err)
	require.Equal(t, []string{"连接超时", "连接超时"}, classes[0].terms, "the classes of ids are left out")

	require.NoError(t, os.WriteFile(filepath.Join(folder, "web.log.1.gz"), []byte("j"), 0o600))
	_, err = listLogs(folder)
	require.ErrorContains(t, err, "is compressed")
}
