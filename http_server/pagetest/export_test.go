package pagetest

import (
	"encoding/csv"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// downloads returns the folder that the browser saves files in from now on.
func (p *tab) downloads() string {
	p.t.Helper()
	folder := p.t.TempDir()
	call(p, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	return folder
}

// saved waits for a CSV or gzip file in a folder, and returns its bytes.
func (p *tab) saved(folder string) string {
	p.t.Helper()
	var text []byte
	require.Eventually(p.t, func() bool {
		files, _ := filepath.Glob(filepath.Join(folder, "*"))
		files = where(files, func(name string) bool { return strings.HasSuffix(name, ".csv") || strings.HasSuffix(name, ".gz") })
		if len(files) > 0 {
			text, _ = os.ReadFile(files[0])
		}
		return len(text) > 0
	}, patience, 20*time.Millisecond)
	return string(text)
}

// export clicks the export button, and returns the file that the browser saves.
func (p *tab) export() string {
	p.t.Helper()
	folder := p.downloads()
	p.click("#export")
	return p.saved(folder)
}

func (p *tab) exportRows() [][]string {
	p.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(p.export())).ReadAll()
	require.NoError(p.t, err)
	return rows
}

func (s site) exportDuringSearch(t *testing.T) {
	release := make(chan struct{})
	letGo := sync.OnceFunc(func() { close(release) })
	defer letGo()
	p := s.openThrough(t, func(q string) {
		if q == "pyhton" {
			<-release
		}
	})
	folder := p.downloads()
	p.write("pyhton")
	p.do(chromedp.Click(chromedp.CSS("#export")))
	p.shows("#exporting h2", "Exporting…")
	p.total(len(s.people))
	letGo()
	require.Equal(t, 1+len(having(s.people, "Python")), strings.Count(p.saved(folder), "\n"))
	p.shows("#exporting h2")
}

func (s site) failedExports(t *testing.T) {
	var exports atomic.Int32
	breakOff, hungUp := make(chan struct{}), make(chan struct{})
	p := s.openBehind(t, "lang=zh-CN", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/export") {
			node.ServeHTTP(w, r)
			return
		}
		begin := func() {
			_, _ = w.Write([]byte(strings.Repeat("1,Java,,,\n", 30000)))
			_ = http.NewResponseController(w).Flush()
		}
		switch exports.Add(1) {
		case 1:
			http.Error(w, `{"error": {"code": "overloaded", "message": "too many streams"}}`, http.StatusTooManyRequests)
		case 2:
			begin()
			select {
			case <-breakOff:
			case <-r.Context().Done():
			}
			panic(http.ErrAbortHandler)
		case 3:
			begin()
			<-r.Context().Done()
			close(hungUp)
		default:
			node.ServeHTTP(w, r)
		}
	})
	folder := p.downloads()
	p.click("#export")
	p.shows("#exporting .error > :is(h2, p)", "导出失败，没有保存文件", "搜索服务正忙。请过几秒再试。")
	p.lists(s.people[:20])

	p.click("#exporting button")
	p.says("#exporting .progress", "0.3 MB")
	close(breakOff)
	p.shows("#exporting .error h2", "导出失败，没有保存文件")

	p.click("#exporting button")
	p.says("#exporting .progress", "0.3 MB")
	p.click("#exporting button")
	select {
	case <-hungUp:
	case <-time.After(patience):
		t.Fatal("the canceled export went on")
	}
	p.shows("#exporting h2")

	// A file from an earlier try would have taken the name.
	p.click("#export")
	require.Equal(t, 1+len(s.people), strings.Count(p.saved(folder), "\n"))
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.Equal(t, "users.csv", files[0].Name())
}
