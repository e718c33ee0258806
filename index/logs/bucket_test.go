package logs_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/logsearch"
	"bole/common/testkit/proctest"
)

func TestABucket(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "logs"), 0o700))
	server := httputil.NewSingleHostReverseProxy(proctest.StartS3(t, folder))
	var requests atomic.Int64
	var down atomic.Bool
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		server.ServeHTTP(w, r)
	}))
	defer counter.Close()
	const address, days = "s3://logs/日志/", 4
	writer, reader := open(t, address, counter.URL), open(t, address, counter.URL)
	entries := makeEntries(rand.New(rand.NewPCG(15, 16)), 6000, days)
	push(t, writer, entries)
	require.Len(t, files(t, folder, "logs/日志/app/*/*"), 2*days)

	trace := func(e written) string { return e.text[len(e.time)+len(e.level)+3:][:12] }
	requests.Store(0)
	require.Equal(t, 1, total(t, reader, trace(entries[100])))
	cold := requests.Swap(0)
	require.Equal(t, 1, total(t, reader, trace(entries[5000])))
	t.Logf("%d requests cold, and %d warm", cold, requests.Load())
	// Each day takes a listing and a bucket of its index, and when cold the index's end. Some take a block.
	require.LessOrEqual(t, cold, int64(5*days+3))
	require.LessOrEqual(t, requests.Load(), int64(3*days+2))
	require.Equal(t, joined(entries), download(t, writer, reader))

	down.Store(true)
	again := &logsearch.Push{Stream: "app", Key: "batch 7", Body: []byte("2026-03-02 10:00:00 WARN 磁盘将满\n")}
	_, err := writer.Push(t.Context(), again)
	refused(t, err, "log_store_unavailable")
	require.Eventually(t, func() bool {
		before := requests.Load()
		_, err = reader.Search(t.Context(), request("登录"))
		return err == nil || requests.Load() == before
	}, time.Minute, time.Millisecond, "the breaker does not trip")
	refused(t, err, "log_store_unavailable")

	require.True(t, reader.Exists(t.Context()), "a node with no table would not start")

	down.Store(false)
	for range 2 {
		require.Eventually(t, func() bool { _, err := writer.Push(t.Context(), again); return err == nil }, time.Minute, 50*time.Millisecond)
	}
	require.Eventually(t, func() bool { _, err := reader.Search(t.Context(), request("")); return err == nil }, time.Minute, 50*time.Millisecond)
	require.Equal(t, 1, total(t, reader, "将满"))
	dropped, err := writer.Drop(t.Context(), "app", "2026-03-03")
	require.NoError(t, err)
	require.Len(t, dropped, 2)
	left := slices.DeleteFunc(entries, func(e written) bool { return e.day() < "2026-03-03" })
	require.Equal(t, joined(left), exported(t, reader, logsearch.Selection{Stream: "app"}))
}
