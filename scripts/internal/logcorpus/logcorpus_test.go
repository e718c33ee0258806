package logcorpus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func written(t *testing.T, o Options) map[string]string {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, Write(t.Context(), folder, o))
	require.ErrorIs(t, Write(t.Context(), folder, o), os.ErrExist)
	names, err := os.ReadDir(folder)
	require.NoError(t, err)
	files := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(folder, name.Name()))
		require.NoError(t, err)
		files[name.Name()] = string(text)
	}
	return files
}

func TestLogsHaveTheirSizeAndProportions(t *testing.T) {
	files := written(t, Options{Bytes: 3e6, Days: 1, Until: time.Date(2026, 5, 2, 0, 0, 0, 0, Zone()), Seed: 1, Streams: Streams()})
	require.Len(t, files, 3)
	app, events := files["app-2026-05-01.log"], files["events-2026-05-01.log"]
	all := app + files["access-2026-05-01.log"] + events
	require.InEpsilon(t, 3e6, len(all), 0.05)

	entries := float64(strings.Count(app, "2026-05-01 "))
	require.InDelta(t, 0.2, float64(strings.Count(app, "登录"))/entries, 0.02)
	require.InDelta(t, 0.005, float64(strings.Count(app, "NullPointerException\n\tat "))/entries, 0.003)
	require.Contains(t, app, "连接超时")
	for line := range strings.Lines(events) {
		require.True(t, json.Valid([]byte(line)), line)
	}

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(all))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	require.InDelta(t, 0.17, float64(packed.Len())/float64(len(all)), 0.03)
}

func TestTheSeedAndTheEndDecideTheLogs(t *testing.T) {
	o := Options{Bytes: 1e5, Days: 2, Until: time.Date(2026, 5, 1, 12, 0, 0, 0, Zone()), Seed: 1, Streams: Streams()}
	all := written(t, o)
	require.Contains(t, all["app-2026-04-30.log"], "2026-04-30 23:")
	require.Contains(t, all["app-2026-05-01.log"], "2026-05-01 11:")
	require.NotContains(t, all["app-2026-05-01.log"], "2026-05-01 13:")

	o.Streams = []string{"app"}
	app := map[string]string{"app-2026-04-30.log": all["app-2026-04-30.log"], "app-2026-05-01.log": all["app-2026-05-01.log"]}
	require.Equal(t, app, written(t, o))
	o.Seed++
	require.NotEqual(t, app, written(t, o))

	o.Streams = []string{"audit"}
	require.ErrorContains(t, Write(t.Context(), t.TempDir(), o), `"audit" is none of`)
	o.Days = 0
	require.ErrorContains(t, Write(t.Context(), t.TempDir(), o), "at least one day")
}
