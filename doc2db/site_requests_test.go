package doc2db

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/doc2db/internal/documents"
)

// serveTargets serves the HTML that answer gives for a path with its query. "" is a 404, unless answer has replied itself.
func serveTargets(t *testing.T, answer func(w http.ResponseWriter, r *http.Request) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("ETag", `"1"`)
		page := answer(w, r)
		switch {
		case w.Header().Get("Location") != "":
			w.WriteHeader(http.StatusMovedPermanently)
		case page == "":
			w.WriteHeader(http.StatusNotFound)
		case r.Header.Get("If-None-Match") != "":
			w.WriteHeader(http.StatusNotModified)
		default:
			_, _ = io.WriteString(w, page)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDirectivesForThisCrawler(t *testing.T) {
	var header atomic.Value
	header.Store("googlebot: noindex, nofollow")
	site := serveTargets(t, func(w http.ResponseWriter, r *http.Request) string {
		if r.URL.Path == "/a" {
			w.Header().Set("X-Robots-Tag", header.Load().(string))
		}
		return map[string]string{
			"/":  `<meta name="robots" content="index, max-image-preview:none">` + links("a") + "首页",
			"/a": links("b", "c") + "甲", "/b": "<p>乙", "/c": `<meta name="Bole" content="noindex">丙`,
		}[r.URL.Path]
	})
	s := newShelf(t)
	s.crawl(exitOK, "3 added", site)
	header.Store("bole: noindex")
	require.Contains(t, s.crawl(exitOK, "2 unchanged, 1 removed", "-prune", site).stderr, "/a: removed")
}

func TestRobotsFile(t *testing.T) {
	const rules = "User-agent: *\nDisallow: /\nAllow: /$\n"
	other := startSite(t, map[string]string{"/rules": rules})
	for file, summary := range map[string]string{
		rules: "1 added", ">" + other.URL + "/rules": "1 added", "#" + strings.Repeat("x", 500<<10) + "\n" + rules: "1 added",
		"401": "2 added", "404": "2 added", "<html>a catch-all page": "2 added",
	} {
		newShelf(t).crawl(exitOK, summary, startSite(t, map[string]string{"/robots.txt": file, "/": links("own") + "首页", "/own": "<p>内部"}).URL)
	}
}

func TestAddressesAreAskedForAsWritten(t *testing.T) {
	site := serveTargets(t, func(w http.ResponseWriter, r *http.Request) string {
		if r.RequestURI == "/moved?a=1&b=2" {
			w.Header().Set("Location", "/moved?b=2&a=1")
		}
		if r.RequestURI == "/cookie" && len(r.Cookies()) == 0 {
			w.Header().Set("Set-Cookie", "seen=1")
			w.Header().Set("Location", "/cookie")
		}
		if r.RequestURI == "/loop" {
			w.Header().Set("Location", "/loop")
		}
		return map[string]string{
			"/home?z&a":       links("strict?b=2&a=1", "strict?a=1&b=2", "moved?a=1&b=2", "cookie", "loop", "100%") + "首页",
			"/strict?b=2&a=1": "<p>甲", "/moved?b=2&a=1": "<p>乙", "/cookie": "<p>丙", "/100%25": "<p>丁",
		}[r.RequestURI]
	})
	s := newShelf(t)
	got := s.crawl(exitOK, "5 added", site+"/home?z&a")
	require.Equal(t, site+"/loop: ignored: it redirects to itself\n", got.stderr)
	s.crawl(exitOK, "5 unchanged, 0 removed", "-prune", site+"/home?z&a")
	require.Equal(t, map[string]string{"home?a&z": "首页", "strict?a=1&b=2": "甲", "moved?a=1&b=2": "乙", "cookie": "丙", "100%": "丁"}, s.texts())
}

func TestQueriesOfAGBKPage(t *testing.T) {
	site := serveTargets(t, func(_ http.ResponseWriter, r *http.Request) string {
		return map[string]string{
			"/":              `<meta charset="gbk">` + links("city?q=\xb1\xb1") + "home",
			"/city?q=%B1%B1": "<p>北京", "/city?q=%E5%8C%97": "<p>乱码",
		}[r.RequestURI]
	})
	fresh := newShelf(t)
	fresh.crawl(exitOK, "2 added", site)
	require.Equal(t, "北京", fresh.texts()["city?q=%B1%B1"])

	// The first format's ledger has the link in UTF-8, and stamps without a version.
	s, inUTF8 := newShelf(t), site+"/city?q=%E5%8C%97"
	s.crawl(exitOK, "2 added", "-depth", "0", site, inUTF8)
	s.exec(fmt.Sprintf("UPDATE bole_documents_ledger SET origin = '%s/', stamp = replace(stamp, '&v=2', ''), links = iif(links = '', '', '%s')", site, inUTF8))
	s.crawl(exitOK, "0 added, 1 updated, 1 unchanged", site)
	s.crawl(exitOK, "0 added, 0 updated, 2 unchanged, 0 removed", "-force_prune", site)
	require.Equal(t, fresh.texts(), s.texts())
	var key uint64
	require.NoError(t, s.open().SQL().QueryRowContext(t.Context(), "SELECT id FROM bole_documents WHERE text = '北京'").Scan(&key))
	require.Equal(t, documents.Key(inUTF8), key)
}

func TestTheLimitHoldsForACompressedPage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, strings.Repeat("a", 2<<20))
		_ = packed.Close()
	}))
	defer server.Close()
	require.Contains(t, newShelf(t).crawl(exitFailed, "1 skipped", "-max_mb", "1", server.URL).stderr, "limit of 1 MB")
}
