package logs_test

import (
	"compress/gzip"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/logsearch"
	"bole/index/logs"
)

func files(t testing.TB, pattern ...string) []string {
	found, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	return found
}

func verify(t *testing.T, l *logs.Logs) (remade, damaged int) {
	require.NoError(t, l.Verify(t.Context(), "", func(v logs.Verdict) {
		if v.Remade != nil {
			remade++
		}
		if v.Damage != nil {
			damaged++
		}
	}))
	return remade, damaged
}

// run does a node's upkeep until the test ends.
func run(t *testing.T, l *logs.Logs) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { l.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
}

func TestMergesBesideSearchesChangeNoAnswerAndNoID(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	l, entries := open(t, folder, ""), makeEntries(rand.New(rand.NewPCG(3, 4)), 1200, 3)
	for some := range slices.Chunk(entries, 20) {
		push(t, l, some)
	}
	r := request("")
	r.Ascending, r.Limit = true, 500
	before, err := l.Search(t.Context(), r)
	require.NoError(t, err)
	run(t, open(t, folder, ""))
	run(t, open(t, folder, ""))
	for merged := false; !merged; {
		merged = len(files(t, folder, "app/*/*.zst")) <= 6
		require.Equal(t, joined(entries), exported(t, l, r.Selection))
		require.Len(t, entries, total(t, l, ""))
		// The first day ends near the 400th entry.
		found, err := l.Context(t.Context(), "app", before.Hits[400].ID, 90)
		require.NoError(t, err)
		require.Equal(t, textsOf(entries[310:491]), texts(slices.Concat(found.Before, []logsearch.Entry{found.Entry}, found.After)))
	}
	streams, err := l.Streams(t.Context(), true)
	require.NoError(t, err)
	require.Equal(t, []logsearch.Stream{{Name: "app", Entries: 1200, Bytes: int64(len(joined(entries))), StoredBytes: streams[0].StoredBytes, FirstDay: "2026-03-01", LastDay: "2026-03-03"}}, streams)
}

func TestADayThatIsDroppedGoesAllAtOnce(t *testing.T) {
	t.Parallel()
	l, entries := open(t, t.TempDir(), ""), makeEntries(rand.New(rand.NewPCG(5, 6)), 600, 4)
	whole := map[string]int{}
	for some := range slices.Chunk(entries, 10) {
		push(t, l, some)
	}
	for _, e := range entries {
		whole[e.day()]++
	}
	var dropping sync.WaitGroup
	defer dropping.Wait()
	dropping.Go(func() {
		days, err := l.Drop(t.Context(), "app", "2026-03-04")
		assert.NoError(t, err)
		assert.Len(t, days, 3)
	})
	for left := 4; left > 1; {
		result, err := l.Search(t.Context(), request("-absent"))
		require.NoError(t, err)
		for _, day := range result.Days {
			require.Equal(t, whole[day.Day], day.Count)
		}
		left = len(result.Days)
	}
}

func TestKeepDays(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir(), "")
	for _, age := range []int{0, 2, 5} {
		push(t, l, []written{{text: time.Now().AddDate(0, 0, -age).Format(time.RFC3339) + " INFO 登录"}})
	}
	run(t, l)
	require.Equal(t, 3, total(t, l, "登录"))
	l.Configure(parse(t, "logs: {app: {keep_days: 3}}").Logs)
	require.Eventually(t, func() bool { return total(t, l, "登录") == 2 }, time.Minute, 10*time.Millisecond)
}

func TestADayFailsAlone(t *testing.T) {
	t.Parallel()
	folder, entries := t.TempDir(), makeEntries(rand.New(rand.NewPCG(7, 8)), 900, 3)
	push(t, open(t, folder, ""), entries)
	want := total(t, open(t, folder, ""), "登录")
	zero := func(pattern string) {
		path := files(t, folder, pattern)[0]
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, make([]byte, info.Size()), 0o600))
	}
	zero("app/2026-03-01/*.idx")
	_, nodes := startNodes(t, folder, folder)
	require.Equal(t, want, total(t, nodes[0], "登录"))

	zero("app/2026-03-02/*.zst")
	r := request("登录")
	_, err := nodes[0].Search(t.Context(), r)
	refused(t, err, "missing_days")
	_, err = nodes[1].Export(t.Context(), r.Selection, io.Discard)
	refused(t, err, "missing_days")
	r.Partial = true
	result, err := nodes[1].Search(t.Context(), r)
	require.NoError(t, err)
	require.Len(t, result.Days, 2)
	require.Len(t, result.Missing, 1)
	require.Equal(t, "2026-03-02", result.Missing[0].Day)
	r.Partial, r.From, r.To = false, "2026-03-03", "2026-03-04"
	_, err = nodes[1].Search(t.Context(), r)
	require.NoError(t, err)

	remade, damaged := verify(t, nodes[0])
	require.Equal(t, [2]int{1, 1}, [2]int{remade, damaged})
	remade, damaged = verify(t, nodes[0])
	require.Equal(t, [2]int{0, 1}, [2]int{remade, damaged})
}

func TestNodesWithDifferentStoresGiveNoShortAnswer(t *testing.T) {
	t.Parallel()
	other, entries := t.TempDir(), makeEntries(rand.New(rand.NewPCG(9, 10)), 100, 4)
	_, nodes := startNodes(t, t.TempDir(), other)
	push(t, nodes[0], entries)
	require.Len(t, entries, total(t, nodes[0], ""))
	_, err := nodes[1].Search(t.Context(), request(""))
	refused(t, err, "different_log_stores")
	_, err = nodes[1].Streams(t.Context(), false)
	refused(t, err, "different_log_stores")
	_, err = nodes[1].Push(t.Context(), &logsearch.Push{Stream: "app", Body: []byte("x\n")})
	refused(t, err, "different_log_stores")
	push(t, open(t, other, ""), entries[:1])
	_, err = nodes[0].Search(t.Context(), request(""))
	refused(t, err, "different_log_stores")
}

func download(t *testing.T, starter, reader *logs.Logs) string {
	started, err := starter.StartDownload(t.Context(), logsearch.Selection{Stream: "app"})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		d, err := reader.Download(t.Context(), "app", started.ID)
		return err == nil && d.State != logsearch.Running
	}, time.Minute, 200*time.Millisecond)
	file, _, err := reader.DownloadFile(t.Context(), "app", started.ID)
	require.NoError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	require.NoError(t, reader.DeleteDownload(t.Context(), "app", started.ID))
	_, err = starter.Download(t.Context(), "app", started.ID)
	refused(t, err, "unknown_download")
	return string(text)
}

func TestADownloadIsServedByAnyNodeAndLeavesNothing(t *testing.T) {
	t.Parallel()
	folder, entries := t.TempDir(), makeEntries(rand.New(rand.NewPCG(11, 12)), 3000, 3)
	first, second := open(t, folder, ""), open(t, folder, "")
	push(t, first, entries)
	require.Equal(t, joined(entries), download(t, first, second))

	ended, err := first.StartDownload(t.Context(), logsearch.Selection{Stream: "app"})
	require.NoError(t, err)
	require.NoError(t, second.DeleteDownload(t.Context(), "app", ended.ID))
	expired := filepath.Join(folder, "app/.downloads/5f000000-a.gz")
	require.NoError(t, os.MkdirAll(filepath.Dir(expired), 0o700))
	require.NoError(t, os.WriteFile(expired, nil, 0o600))
	run(t, second)
	require.Eventually(t, func() bool { return files(t, folder, "app/.downloads/*.[gj]*") == nil }, time.Minute, 10*time.Millisecond)
	_, err = second.Download(t.Context(), "app", ended.ID)
	refused(t, err, "unknown_download")
}

func TestALongEntryIsCutAroundItsMatch(t *testing.T) {
	t.Parallel()
	l, long := open(t, t.TempDir(), ""), "2026-03-01 09:30:00 ERROR "+strings.Repeat("很长 ", 20000)+"Ｎeedle"+strings.Repeat(" 很长", 20000)
	push(t, l, []written{{text: long}})
	r := request("needle")
	r.Highlight = true
	result, err := l.Search(t.Context(), r)
	require.NoError(t, err)
	hit := result.Hits[0]
	require.True(t, hit.Truncated)
	require.LessOrEqual(t, len(hit.Text), 16<<10)
	require.Equal(t, logsearch.Piece{Text: "Ｎeedle", Match: true}, hit.Highlights["text"][0][1])
	require.JSONEq(t, `"ERROR"`, string(hit.Fields["level"]))
	whole, err := l.Context(t.Context(), "app", hit.ID, 0)
	require.NoError(t, err)
	require.Equal(t, long, whole.Entry.Text)
}

func TestAMistakeIsRefusedByItsCode(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir(), "")
	push(t, l, makeEntries(rand.New(rand.NewPCG(13, 14)), 50, 1))
	for selection, code := range map[logsearch.Selection]string{
		{Stream: "../app"}: "bad_parameter",
		{Stream: "web"}:    "unknown_stream",
		{Stream: "web", From: "2026-03-01", To: "2026-03-02"}: "unknown_stream",
		{Stream: "app", From: "1/2/2026"}:                     "bad_parameter",
		{Stream: "app", From: "2026-03-01", To: "2026-03-01"}: "bad_parameter",
		{Stream: "app", Regex: "("}:                           "bad_parameter",
		{Stream: "app", Regex: "a{1000}b{1000}c{1000}"}:       "bad_parameter",
		{Stream: "app", Filter: "level ="}:                    "bad_filter",
		{Stream: "app", Q: strings.Repeat("a ", 1000)}:        "bad_query",
	} {
		_, err := l.Search(t.Context(), &logsearch.Request{Selection: selection})
		refused(t, err, code)
	}
	first, err := l.Search(t.Context(), request(""))
	require.NoError(t, err)
	r := request("登录")
	r.Cursor = first.NextCursor
	_, err = l.Search(t.Context(), r)
	refused(t, err, "bad_cursor")
	_, err = l.Context(t.Context(), "app", first.Hits[0].ID+"1", 1)
	refused(t, err, "unknown_entry")
}

func TestJSONLines(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir(), "")
	push(t, l, []written{
		{text: `2026-03-01 09:00:00 INFO C:\temp\new status 500`},
		{text: `{"date":1772357400.1,"msg":"failed\njava.lang.Error\n\tat x","url":"/a?x=1\u0026uid=1001","status":500,"dir":"D:\\notes\/b"}`},
		{text: `{"log.level":"warn","log":"\u001b[31mALERT\u001b[0m 连接\u8d85时","status":200,"bytes":500,"took":5e-05,"id":"1e5"}`},
	})
	for q, want := range map[string]int{
		"java.lang.error": 1, "njava": 0, `failed\njava`: 1, `"failed java"`: 0, "uid=1001": 1, "alert": 1, "连接超时": 1, "temp": 1, `c:\temp`: 1,
		"notes": 1, `D:\notes/b`: 1, `D:\\notes\/b`: 1, `"status":500`: 1, `"status":2*`: 1, `-"status":500`: 2, `"status" 500`: 3,
	} {
		require.Equal(t, want, total(t, l, q), q)
	}
	for filter, want := range map[string]int{`"log.level" = 'WARN'`: 1, "took < 0.01": 1, "id > 5": 0} {
		require.Equal(t, want, strings.Count(exported(t, l, logsearch.Selection{Stream: "app", Filter: filter}), "\n"), filter)
	}
	_, err := l.Push(t.Context(), &logsearch.Push{Stream: "app", Body: []byte(`[{"log":"a"},{"log":"b"}]`)})
	refused(t, err, "bad_body")
}

func TestADamagedDayOfAnotherZoneIsMissed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	l := open(t, folder, "")
	push(t, l, []written{{text: "2026-03-01T20:00:00Z needle"}})
	l.Configure(parse(t, "time_zone: UTC").Logs)
	push(t, l, []written{{text: "2026-03-01T22:00:00Z needle"}})
	r := request("needle")
	r.From, r.To = "2026-03-01", "2026-03-02"
	require.Equal(t, 2, strings.Count(exported(t, l, r.Selection), "needle"))
	require.NoError(t, os.Truncate(files(t, folder, "app/2026-03-02/*.zst")[0], 10))
	_, err := l.Search(t.Context(), r)
	refused(t, err, "missing_days")
}

func TestADamagedPartKeepsNoOtherFromMerging(t *testing.T) {
	t.Parallel()
	folder, entries := t.TempDir(), makeEntries(rand.New(rand.NewPCG(17, 18)), 12, 1)
	l := open(t, folder, "")
	for one := range slices.Chunk(entries, 1) {
		push(t, l, one)
	}
	require.NoError(t, os.WriteFile(files(t, folder, "app/*/*.zst")[0], make([]byte, 4096), 0o600))
	run(t, l)
	require.Eventually(t, func() bool { return len(files(t, folder, "app/*/*.zst")) == 2 }, time.Minute, 10*time.Millisecond)
}

func TestLostEntriesAreAddedAgain(t *testing.T) {
	t.Parallel()
	folder, path, entries := t.TempDir(), filepath.Join(t.TempDir(), "app.log"), makeEntries(rand.New(rand.NewPCG(19, 20)), 900, 4)
	l := open(t, folder, "")
	add := func(count int, again bool) (failure error) {
		require.NoError(t, os.WriteFile(path, []byte(joined(entries[:count])), 0o600))
		adder, err := l.NewAdder("app")
		require.NoError(t, err)
		adder.Again, adder.Report = again, func(_ string, _ logs.Counts, err error) { failure = err }
		require.NoError(t, adder.AddFiles(t.Context(), []string{path}))
		require.NoError(t, adder.Tidy(t.Context(), true))
		return failure
	}
	require.NoError(t, add(500, false))
	require.NoError(t, add(800, false))
	for _, day := range []string{"2026-03-01", "2026-03-03"} {
		require.NoError(t, os.RemoveAll(filepath.Join(folder, "app", day)))
	}
	for range 2 {
		require.NoError(t, add(900, true))
		require.Equal(t, joined(entries), exported(t, l, logsearch.Selection{Stream: "app"}))
	}

	require.NoError(t, os.Truncate(files(t, folder, "app/.ledger/*/*")[0], 0))
	require.ErrorContains(t, add(900, false), "is damaged")
	_, damaged := verify(t, l)
	require.Equal(t, 1, damaged)
}
