package pagetest

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

const (
	markupLine = `2026-03-02 09:00:00 WARN <img src=x onerror="faults.push(1)"> <b>验签</b>失败`
	traceHead  = "2026-03-04 10:00:00 ERROR 获取连接超时"
	traceLines = "\n\tat a.One(One.java:1)\n\tat a.Two(Two.java:2)\n\tat a.Needle(Pool.java:3)\n\tat a.Four(Four.java:4)\n\tat a.Five(Five.java:5)"
)

func loginLine(i int) string {
	return fmt.Sprintf("2026-03-01 08:%02d:00 INFO 登录成功 uid=%d", i, i)
}

func longLine() string {
	return "2026-03-04 11:00:00 DEBUG payload " + strings.Repeat("filler ", 3000) + "end"
}

// appLog has 63 entries: 60 on March 1, one on March 2 and two on March 4.
func appLog() string {
	var lines []string
	for i := range 60 {
		lines = append(lines, loginLine(i))
	}
	return strings.Join(append(lines, markupLine, traceHead+traceLines, longLine()), "\n") + "\n"
}

func (s site) pushLogs(t *testing.T, stream, lines string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.cluster.URL(0, "/v1/logs/"+stream+"/entries"), strings.NewReader(lines))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func (s site) openLogs(t *testing.T, query string) *tab {
	return open(s.browser, t, s.cluster.URL(0, "/logs?lang=en&"+query))
}

// follow clicks a link to another page, and waits for that page's first answer.
func (p *tab) follow(selector, path string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
	p.arrives(path)
}

func (p *tab) arrives(path string) {
	p.t.Helper()
	// An evaluation fails while pages change.
	require.Eventually(p.t, func() bool {
		at, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.readyState === 'complete' ? location.pathname : ''"))
		return err == nil && at == path
	}, patience, 20*time.Millisecond)
	p.settle()
}

// submit replaces the text of one of the form's boxes, and searches.
func (p *tab) submit(id, text string) {
	p.t.Helper()
	eval[bool](p, fmt.Sprintf("(box => (box.focus(), box.value = %q, true))(document.getElementById(%q))", text, id))
	p.press(kb.Enter)
}

// saveDownload waits for the file to be ready, and returns the text that the browser saves.
func (p *tab) saveDownload() string {
	p.t.Helper()
	folder := p.downloads()
	p.shows(".ready h2", "The file is ready")
	p.click(".ready .primary")
	file, err := gzip.NewReader(strings.NewReader(p.saved(folder)))
	require.NoError(p.t, err)
	text, err := io.ReadAll(file)
	require.NoError(p.t, err)
	return string(text)
}

func TestLogsPage(t *testing.T) {
	s := site{browser: startBrowser(t), people: makePeople(), cluster: proctest.New(t, 1)}
	require.NoError(t, s.cluster.Import(proctest.Context(t), peopleFile(t, s.people)))
	require.NoError(t, s.cluster.StartAll(proctest.Context(t)))
	t.Run("first logs and links", s.firstLogs)
	t.Run("days, range and history", s.logDays)
	t.Run("text and context", s.logText)
	t.Run("download", s.logDownload)
	t.Run("slow replies and a slow download", s.slowLogs)
	t.Run("keys", s.logKeys)
	t.Run("no collection and a damaged day", s.onlyDamagedLogs)
}

func (s site) firstLogs(t *testing.T) {
	p := s.open(t, "")
	p.shows("#other-page")
	p = s.openLogs(t, "")
	p.says(".no-logs", "bole logs add -stream app")
	s.pushLogs(t, "app", appLog())
	s.pushLogs(t, "web", `{"time":"2026-03-01T08:00:00Z","status":502}`+"\n"+`{"time":"2026-03-01T08:00:01Z","status":200}`+"\n")
	p.click(".no-logs button")
	p.total(63)
	p.follow("#other-page", "/")
	p.total(len(s.people))
	p.follow("#other-page", "/logs")
	expect(p, "?stream=app&lang=en", "location.search")

	eval[bool](p, "stream.value = 'web', stream.dispatchEvent(new Event('change'))")
	p.total(2)
	p.submit("filter", "status >= 500")
	p.total(1)
	p.submit("regex", "(")
	p.says(".error .detail", "regex")
	p.shows(".entry")
	p.click("#language")
	p.shows(".error h2", "无法执行这次搜索")
	s.openLogs(t, "stream=gone").says(".error", "There is no such stream")
}

func (s site) logDays(t *testing.T) {
	p := s.openLogs(t, "")
	expect(p, []string{"2026-03-01: 60 entries", "2026-03-02: 1 entry", "2026-03-03: 0 entries", "2026-03-04: 2 entries"},
		"[...document.querySelectorAll('.bars button')].map(bar => bar.ariaLabel)")
	p.click("#more")
	expect(p, 63, "hits.children.length")
	p.shows("#more")
	p.shows(".entry:last-child pre", loginLine(0))

	p.submit("from", "2026-03-01 08:58:00")
	p.total(5)
	p.click(`.bars [value="2026-03-01"]`)
	p.shows(".entry pre", loginLine(59), loginLine(58))
	p.click(`.bars [value="2026-03-02"]`)
	p.shows(".entry pre", markupLine)
	p.back()
	p.total(2)
	eval[bool](p, "sort.value = 'time:asc', sort.dispatchEvent(new Event('change'))")
	p.reload()
	p.shows(".entry pre", loginLine(58), loginLine(59))
	p.click("#all-days")
	p.total(5)
	p.write("nowhere" + kb.Enter)
	p.shows(".nothing h2", "Nothing matches")
	p.back()
	p.total(5)
	expect(p, "", "q.value")
}

func (s site) logText(t *testing.T) {
	p := s.openLogs(t, "q=验签")
	p.shows(".entry pre", markupLine)
	p.shows(".entry mark", "验签")
	p.click(".entry a")
	p.shows("#record .current pre", markupLine)
	p.shows("#record mark", "验签")
	p.shows("#record-body > pre:first-child", loginLine(40))
	p.click("#record-body > .button")
	p.shows("#record-body > pre:first-child", loginLine(0))
	p.shows("pre :is(img, b)")
	p.back()
	p.shows("#record")

	p.write("超时" + kb.Enter)
	p.shows(".entry pre", traceHead+"\nShow 5 lines")
	p.click(".fold")
	p.shows(".entry pre", traceHead+traceLines)
	p.write("needle" + kb.Enter)
	p.shows(".entry pre", traceHead+"\nShow 2 lines\n\tat a.Needle(Pool.java:3)\nShow 2 lines")
	p.shows(".entry mark", "Needle")

	p.write("payload" + kb.Enter)
	p.shows(".entry a", "Cut short: show all")
	p.click(".entry a")
	p.reload()
	p.shows("#record .current pre", longLine())
	p.press(kb.Escape)
	expect(p, false, "location.search.includes('entry')")

	p.do(chromedp.EmulateViewport(360, 700))
	expect(p, true, "document.documentElement.scrollWidth <= innerWidth")
}

func (s site) logDownload(t *testing.T) {
	p := s.openLogs(t, "day=2026-03-02")
	p.click("#download")
	p.says(".ready", "app.log.gz: 1 entry")
	p.reload()
	require.Equal(t, markupLine+"\n", p.saveDownload())
	file := eval[string](p, "document.querySelector('.ready a').href")
	p.click(".ready button")
	p.shows("#downloading h2")
	reply, err := proctest.Get(t.Context(), file)
	require.NoError(t, err)
	require.Equal(t, http.StatusNotFound, reply.Status)
}

func (s site) slowLogs(t *testing.T) {
	release := make(chan struct{})
	letGo := sync.OnceFunc(func() { close(release) })
	defer letGo()
	var held, answered, deleted atomic.Bool
	p := s.openBehind(t, "lang=en", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
		switch {
		case r.URL.Query().Get("q") == "uid":
			held.Store(true)
			<-release
			defer answered.Store(true)
		case r.Method == http.MethodDelete:
			deleted.Store(true)
		case strings.Contains(r.URL.Path, "/downloads/"):
			_, _ = io.WriteString(w, `{"state": "running", "days": 3, "days_done": 1, "entries": 60}`)
			return
		}
		node.ServeHTTP(w, r)
	})
	p.follow("#other-page", "/logs")
	p.write("uid" + kb.Enter)
	require.Eventually(t, held.Load, patience, 20*time.Millisecond)
	p.write("验签" + kb.Enter)
	p.total(1)
	letGo()
	require.Eventually(t, answered.Load, patience, 20*time.Millisecond)

	p.click("#download")
	p.says("#downloading", "1 of 3 days, 60 entries")
	p.click("#downloading button")
	p.shows("#downloading h2")
	require.True(t, deleted.Load())
	p.shows(".entry pre", markupLine)
}

func (s site) logKeys(t *testing.T) {
	s.cluster.Nodes[0].Kill()
	s.cluster.Env = []string{"BOLE_READ_KEY=" + readKey}
	defer func() { s.cluster.Env = nil }()
	require.NoError(t, s.cluster.StartAll(proctest.Context(t)))

	p := s.openLogs(t, "")
	p.shows(".locked h2", "This search needs a key")
	p.enter(readKey)
	p.total(63)
	p.click("#download")
	require.Equal(t, appLog(), p.saveDownload())

	p = s.open(t, "")
	p.enter(s.token(t))
	p.total(len(s.people))
	p.shows("#other-page")
	require.NotContains(t, eval[string](p, "performance.getEntries().map(e => e.name).join()"), "/v1/logs")
	p.click("#change-key")
	p.enter(readKey)
	p.shows("#other-page", "Logs")
}

func (s site) onlyDamagedLogs(t *testing.T) {
	s.cluster.Nodes[0].Kill()
	store := filepath.Join(s.cluster.DataDir, "logs")
	parts, err := filepath.Glob(filepath.Join(store, "app", "2026-03-02", "*.zst"))
	require.NoError(t, err)
	require.Len(t, parts, 1)
	text, err := os.ReadFile(parts[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(parts[0], make([]byte, len(text)), 0o600))
	s.cluster = proctest.New(t, 1)
	require.NoError(t, s.cluster.StartAll(proctest.Context(t), "-log_store", store))

	p := s.openLogs(t, "")
	eval[bool](p, "window.stale = true, location.href = '/?lang=en', true")
	require.Eventually(t, func() bool {
		led, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("!window.stale && location.pathname === '/logs'"))
		return err == nil && led
	}, patience, 20*time.Millisecond)
	p.arrives("/logs")
	p.write("2026" + kb.Enter)
	p.total(62)
	p.shows(".missing b", "2026-03-02")
	p.says("#summary", "(incomplete)")
	expect(p, "2026-03-02", "document.querySelector('.bars .unread').value")
	expect(p, "true", "download.ariaDisabled")
	p.shows("#other-page")
}
