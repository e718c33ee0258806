package httpserver_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/logsearch"
	httpserver "bole/http_server"
	"bole/index/indextest"
	"bole/index/logs"
)

const (
	appPath  = "/v1/logs/app"
	started  = "2026-03-01 09:00:00 INFO 启动完成"
	timedOut = "2026-03-01 09:30:00 ERROR 连接超时\n\tat Pool.get(Pool.java:7)"
	rejected = `{"time":"2026-03-02T10:00:00Z","level":"ERROR","msg":"<b>验签失败</b>"}`
	appLines = started + "\n" + timedOut + "\n" + rejected + "\n"
)

func openLogs(t *testing.T) (_ *logs.Logs, folder string) {
	folder = t.TempDir()
	store, err := logs.Open(logs.Options{Address: folder, Settings: logsearch.Settings{Zone: time.UTC}})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return store, folder
}

// logDoor serves a store of logs, which is a new one unless the options have one.
func logDoor(t *testing.T, o httpserver.Options) door {
	if o.Logs == nil {
		o.Logs, _ = openLogs(t)
	}
	return startSite(t, indextest.SQLite(t, nil), nil, 1).door(o)
}

func (d door) push(path, lines string, headers ...string) (added logsearch.Added) {
	response, body := d.ask("", http.MethodPost, path, lines, headers...)
	require.Equal(d.t, http.StatusOK, response.StatusCode, body)
	require.NoError(d.t, json.Unmarshal([]byte(body), &added))
	return added
}

func (d door) get(path string) string {
	response, body := d.ask("", http.MethodGet, path, "")
	require.Equal(d.t, http.StatusOK, response.StatusCode, "%s: %s", path, body)
	return body
}

func (d door) searchLogs(pairs ...string) (page logsearch.Result) {
	require.NoError(d.t, json.Unmarshal([]byte(d.get(appPath+"/search"+encode(pairs...))), &page))
	return page
}

// fails checks the status and the code of an error, and that its message holds cause.
func (d door) fails(status int, code, cause, method, path, body string, headers ...string) head {
	response, text := d.ask("", method, path, body, headers...)
	var failure struct {
		Error struct{ Code, Message string }
	}
	require.Equal(d.t, status, response.StatusCode, "%.100s: %.300s", path, text)
	require.NoError(d.t, json.Unmarshal([]byte(text), &failure))
	require.Equal(d.t, code, failure.Error.Code, path)
	require.Contains(d.t, failure.Error.Message, cause)
	require.Empty(d.t, response.Header.Get("Content-Disposition"))
	return response
}

func entryTexts(entries []logsearch.Entry) (texts []string) {
	for _, entry := range entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

// awaitDownload polls with get until a download is done.
func awaitDownload(t *testing.T, get func() string) (download logsearch.Download) {
	for deadline := time.Now().Add(indextest.Patience); download.State != logsearch.Done; time.Sleep(5 * time.Millisecond) {
		require.NoError(t, json.Unmarshal([]byte(get()), &download))
		require.Empty(t, download.Error)
		require.True(t, time.Now().Before(deadline), "the download does not end")
	}
	return download
}

// callLogRoutes has each route of the logs answer with success.
func callLogRoutes(t *testing.T, call func(example) (head, string)) {
	succeed := func(method, path, body string) (head, string) {
		response, text := call(example{method: method, path: path, body: body})
		require.Less(t, response.StatusCode, http.StatusMultipleChoices, "%s: %s", path, text)
		return response, text
	}
	get := func(path string) string {
		_, text := succeed(http.MethodGet, path, "")
		return text
	}
	get("/v1/logs")
	succeed(http.MethodPost, appPath+"/entries", appLines+"2026-03-01 11:00:00 "+strings.Repeat("long ", 5000))
	succeed(http.MethodPost, appPath+"/search", `{"q": "error", "count": false}`)
	var page logsearch.Result
	require.NoError(t, json.Unmarshal([]byte(get(appPath+"/search?q=2026&limit=2&facets=level,none&highlight=true")), &page))
	for _, path := range []string{"/v1/logs", "/v1/logs?sizes=false", appPath + "/search?q=nothing&facets=level", appPath + "/entries/" + page.Hits[0].ID, appPath + "/entries/" + page.Hits[1].ID + "?context=0"} {
		get(path)
	}
	response, _ := succeed(http.MethodPost, appPath+"/downloads", "")
	download := response.Header.Get("Location")
	awaitDownload(t, func() string { return get(download) })
	for _, path := range []string{appPath + "/export", download + "/file"} {
		get(path)
		succeed(http.MethodPost, path, "")
	}
	succeed(http.MethodDelete, download, "")
}

func TestSearchingLogs(t *testing.T) {
	d := logDoor(t, httpserver.Options{})
	require.JSONEq(t, `{"streams": []}`, d.get("/v1/logs"))
	require.Equal(t, logsearch.Added{Entries: 3}, d.push(appPath+"/entries", appLines))
	require.JSONEq(t, `{"streams": [{"name": "app", "first_day": "2026-03-01", "last_day": "2026-03-02"}]}`, d.get("/v1/logs?sizes=false"))
	require.Contains(t, d.get("/v1/logs"), fmt.Sprintf(`"entries":3,"bytes":%d,`, len(appLines)))

	for parameters, want := range map[[2]string][]string{
		{"q", "error"}: {rejected, timedOut}, {"sort", "time:asc"}: {started, timedOut, rejected}, {"regex", `java:\d`}: {timedOut},
		{"filter", "level = 'ERROR'"}: {rejected}, {"from", "2026-03-02"}: {rejected}, {"to", "2026-03-01 09:30"}: {started},
	} {
		require.Equal(t, want, entryTexts(d.searchLogs(parameters[:]...).Hits), parameters)
	}
	page := d.searchLogs("limit", "2", "facets", "source,source")
	require.Equal(t, 3, *page.Total)
	require.ElementsMatch(t, []logsearch.Day{{Day: "2026-03-01", Count: 2}, {Day: "2026-03-02", Count: 1}}, page.Days)
	require.Equal(t, map[string][]logsearch.Count{"source": {{Value: "127.0.0.1", Count: 3}}}, page.Facets)
	require.Equal(t, []string{started}, entryTexts(d.searchLogs("cursor", page.NextCursor).Hits))

	_, body := d.ask("", http.MethodPost, appPath+"/search", `{"q": "启动", "count": false, "facets": ["level"], "highlight": true}`)
	require.Contains(t, body, `{"text":"启动","match":true}`)
	require.Contains(t, body, `"took_ms":`)
	require.NotRegexp(t, `"(total|days|facets)"`, body)

	for parameters, want := range map[string][]string{"": {started}, "?context=0": nil} {
		var around logsearch.Context
		require.NoError(t, json.Unmarshal([]byte(d.get(appPath+"/entries/"+page.Hits[1].ID+parameters)), &around))
		require.Equal(t, timedOut, around.Entry.Text)
		require.Equal(t, want, entryTexts(around.Before))
	}
}

func TestBadRequestsForLogs(t *testing.T) {
	limits := httpserver.DefaultLimits()
	limits.BufferMB = 1
	d := logDoor(t, httpserver.Options{Limits: limits})
	d.push(appPath+"/entries", gzipped(t, strings.Repeat(started+strings.Repeat(" x", 1000)+"\n", 1000)))
	d.fails(http.StatusRequestEntityTooLarge, "too_large", "-buffer_mb", http.MethodGet, appPath+"/search?limit=1000", "")
	var many []string
	for i := range 33 {
		many = append(many, fmt.Sprint("f", i))
	}
	for path, cause := range map[string]string{
		"?sizes=some": "true or false", "/app/search?offset=1": "unknown parameter", "/app/search?limit=1001": "0 to 1000", "/app/search?sort=level": "time:desc or time:asc",
		"/app/search?count=some": "true or false", "/app/search?q=%FF": "UTF-8", "/app/search?facets=" + strings.Join(many, ","): "the limit is 32", "/app/search?from=soon": "from",
		"/app/entries/1?context=201": "0 to 200", "/app/export?allow_partial=true": "unknown parameter", "/app/downloads/1?q=x": "takes none", "/app/downloads/1/file?q=x": "takes none",
	} {
		d.fails(http.StatusBadRequest, "bad_parameter", cause, http.MethodGet, "/v1/logs"+path, "")
	}
	d.fails(http.StatusBadRequest, "bad_cursor", "cursor", http.MethodGet, appPath+"/search?cursor=x", "")
	for _, route := range []string{"/search", "/export", "/downloads"} {
		d.fails(http.StatusBadRequest, "bad_filter", "", http.MethodPost, appPath+route+"?filter=(", "")
		d.fails(http.StatusNotFound, "unknown_stream", "other", http.MethodPost, "/v1/logs/other"+route, "")
	}
	for _, name := range []string{"..", "..%2Fout", "app%2F2026-03-01", "a%00", strings.Repeat("a", 300)} {
		for _, route := range []string{"/entries", "/search", "/downloads"} {
			require.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, d.status("", http.MethodPost, "/v1/logs/"+name+route), name+route)
		}
		for _, path := range []string{"/entries/" + name, "/downloads/" + name, "/downloads/" + name + "/file"} {
			require.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, d.status("", http.MethodGet, appPath+path), path)
		}
	}
}

func TestPushingLogs(t *testing.T) {
	d := logDoor(t, httpserver.Options{})
	const path, lines = appPath + "/entries", "a=1&b=%zz\xff\r\n"
	for _, contentType := range []string{"", "application/json", "application/x-www-form-urlencoded"} {
		require.Equal(t, logsearch.Added{Entries: 1, Untimed: 1}, d.push(path, lines, "Content-Type", contentType))
	}
	require.Equal(t, strings.Repeat(lines, 3), d.get(appPath+"/export"))

	for _, want := range []int{3, 0} {
		require.Equal(t, want, d.push(path+"?source=web1:app.log", gzipped(t, appLines), "Content-Encoding", "gzip", "Idempotency-Key", "7").Entries)
	}
	require.Equal(t, 3, *d.searchLogs("filter", "source = 'web1:app.log'").Total)

	tooMuch := strings.Repeat("x", 32<<20+1)
	d.fails(http.StatusRequestEntityTooLarge, "too_large", "limit", http.MethodPost, path, tooMuch, "Expect", "100-continue")
	d.fails(http.StatusRequestEntityTooLarge, "too_large", "unpacks", http.MethodPost, path, gzipped(t, tooMuch))
	d.fails(http.StatusBadRequest, "bad_body", "unpacked", http.MethodPost, path, gzipped(t, appLines)[:40])
	d.fails(http.StatusUnsupportedMediaType, "bad_encoding", "snappy", http.MethodPost, path, appLines, "Content-Encoding", "snappy")
	for _, parameters := range []string{"?source=a%0Ab", "?source=" + strings.Repeat("a", 1025), "?host=a"} {
		d.fails(http.StatusBadRequest, "bad_parameter", "source", http.MethodPost, path+parameters, appLines)
	}
	d.fails(http.StatusForbidden, "forbidden", "another site", http.MethodPost, path, appLines, "Content-Type", "text/plain", "Sec-Fetch-Site", "cross-site")
	require.Equal(t, 6, *d.searchLogs().Total)
}

func TestAReadKeySavesLogsByAForm(t *testing.T) {
	d := logDoor(t, httpserver.Options{Keys: nodeKeys(t, readKey, writeKey)})
	d.ask(writeKey, http.MethodPost, appPath+"/entries", appLines)
	form, want := "access_token="+url.QueryEscape(readKey), timedOut+"\n"+rejected+"\n"
	response, body := d.ask("", http.MethodPost, appPath+"/export?q=error", form)
	require.Equal(t, want, body)
	require.Equal(t, "text/plain; charset=utf-8", response.Header.Get("Content-Type"))
	require.Equal(t, "nosniff", response.Header.Get("X-Content-Type-Options"))
	require.Equal(t, "attachment; filename=app.log", response.Header.Get("Content-Disposition"))

	response, _ = d.ask(readKey, http.MethodPost, appPath+"/downloads", `{"q": "error"}`)
	require.Equal(t, http.StatusAccepted, response.StatusCode)
	path := response.Header.Get("Location")
	download := awaitDownload(t, func() string {
		_, state := d.ask(readKey, http.MethodGet, path, "")
		return state
	})
	d.fails(http.StatusUnauthorized, "unauthorized", "", http.MethodPost, path+"/file", "access_token=wrong")
	response, body = d.ask("", http.MethodPost, path+"/file", form)
	require.Equal(t, "attachment; filename=app.log.gz", response.Header.Get("Content-Disposition"))
	require.Equal(t, fmt.Sprint(download.FileBytes), response.Header.Get("Content-Length"))
	file, err := gzip.NewReader(strings.NewReader(body))
	require.NoError(t, err)
	text, err := io.ReadAll(file)
	require.NoError(t, err)
	require.Equal(t, want, string(text))
	require.Equal(t, http.StatusOK, d.status(readKey, http.MethodDelete, path))
	require.Equal(t, http.StatusNotFound, d.status(readKey, http.MethodGet, path+"/file"))
}

func TestADamagedDayGivesNoShortAnswer(t *testing.T) {
	store, folder := openLogs(t)
	d := logDoor(t, httpserver.Options{Logs: store})
	const repeats = 100_000
	lines := strings.Repeat(started+"\n", repeats) + timedOut + "\n"
	d.push(appPath+"/entries", lines+rejected+"\n")
	parts, err := filepath.Glob(filepath.Join(folder, "app", "2026-03-02", "*.zst"))
	require.NoError(t, err)
	require.Len(t, parts, 1)
	text, err := os.ReadFile(parts[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(parts[0], make([]byte, len(text)), 0o600))

	d.fails(http.StatusServiceUnavailable, "missing_days", "allow_partial", http.MethodGet, appPath+"/search?q=error", "")
	page := d.searchLogs("q", "error", "allow_partial", "true")
	require.Equal(t, []string{timedOut}, entryTexts(page.Hits))
	require.Equal(t, "2026-03-02", page.Missing[0].Day)

	d.fails(http.StatusServiceUnavailable, "missing_days", "2026-03-02", http.MethodGet, appPath+"/export?q=error", "")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.url+appPath+"/export", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	whole := d.get(appPath + "/export?to=2026-03-02")
	require.Len(t, whole, len(lines))
	require.Equal(t, repeats, strings.Count(whole, started+"\n"))
}

// stuckLogs is a store whose searches last until their deadline, and that has no room for a download.
type stuckLogs struct{ logsearch.Service }

func (stuckLogs) Search(ctx context.Context, _ *logsearch.Request) (*logsearch.Result, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (stuckLogs) StartDownload(context.Context, logsearch.Selection) (*logsearch.Download, error) {
	return nil, logsearch.Refuse(logsearch.Busy, "too_many_downloads", "too many downloads")
}

func TestLogsThatAreSlowOrBusy(t *testing.T) {
	limits := httpserver.DefaultLimits()
	limits.SearchTimeout = 200 * time.Millisecond
	d := logDoor(t, httpserver.Options{Logs: stuckLogs{}, Limits: limits})
	d.fails(http.StatusGatewayTimeout, "timed_out", "narrow from and to", http.MethodGet, appPath+"/search", "")
	response := d.fails(http.StatusTooManyRequests, "too_many_downloads", "downloads", http.MethodPost, appPath+"/downloads", "")
	require.Equal(t, "1", response.Header.Get("Retry-After"))
	require.Contains(t, d.get("/metrics"), `bole_refusals_total{lane="logs",reason="full"} 1`)
}
