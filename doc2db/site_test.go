package doc2db

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// website serves its pages by path. One that is a number is a status, one that begins with > a redirect, and with >> a permanent one.
type website struct {
	*httptest.Server
	mutex sync.Mutex
	pages map[string]string
	// asked has each request's path, with a ? before it if it was conditional.
	asked []string
}

func startSite(t *testing.T, pages map[string]string) *website {
	site := &website{pages: pages}
	site.Server = httptest.NewServer(site)
	t.Cleanup(site.Close)
	return site
}

func (s *website) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.asked = append(s.asked, strings.Repeat("?", len(r.Header.Values("If-None-Match")))+r.URL.Path)
	page, exists := s.pages[r.URL.Path]
	if status, err := strconv.Atoi(page); err == nil {
		w.WriteHeader(status)
	} else if to, moved := strings.CutPrefix(page, ">>"); moved {
		http.Redirect(w, r, to, http.StatusMovedPermanently)
	} else if to, moved := strings.CutPrefix(page, ">"); moved {
		http.Redirect(w, r, to, http.StatusFound)
	} else if !exists {
		http.NotFound(w, r)
	} else {
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(page))))
		if strings.Contains(page, "<") && !strings.HasPrefix(page, "PK") {
			w.Header().Set("Content-Type", "text/html")
		}
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(page))
	}
}

func (s *website) set(path, page string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pages[path] = page
}

func (s *website) requests() (asked []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	asked, s.asked = s.asked, nil
	return asked
}

func links(addresses ...string) string {
	return `<nav><a href="` + strings.Join(addresses, `">link</a><a href="`) + `">link</a></nav>`
}

func (s shelf) crawl(code int, summary string, args ...string) result {
	s.Helper()
	return s.run(code, summary, append([]string{"-delay", "0"}, args...)...)
}

func TestSite(t *testing.T) {
	word, err := os.ReadFile("internal/extract/testdata/writer.docx")
	require.NoError(t, err)
	other := startSite(t, nil)
	site := startSite(t, map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /private",
		"/":           ">/home",
		"/home":       links("a", "./a#top", "/b", "private/x", "away", other.URL, "logo.png", "broken") + "首页",
		"/a":          links("deep", "/home") + "<script>code</script>甲",
		"/b":          `<meta charset="gbk">` + links("cv.docx", "shy") + "\xd2\xd2",
		"/away":       ">" + other.URL,
		"/logo.png":   "picture",
		"/deep":       "<p>深",
		"/cv.docx":    string(word),
		"/shy":        `<meta name="robots" content="noindex, nofollow">` + links("never") + "text",
	})
	s := newShelf(t)
	got := s.crawl(exitOK, "5 added", site.URL)
	require.Equal(t, strings.Fields("/robots.txt / /home /a /b /away /logo.png /broken /deep /cv.docx /shy"), site.requests())
	for _, line := range []string{"/private/x: ignored: robots.txt", "/away: ignored: it redirects to another host", "/broken: ignored: the server answers 404"} {
		require.Contains(t, got.stderr, line)
	}
	texts := s.texts()
	require.Contains(t, texts["cv.docx"], "注册会计师")
	require.Equal(t, map[string]string{"home": "首页", "a": "甲", "b": "乙", "deep": "深", "cv.docx": texts["cv.docx"]}, texts)

	site.set("/deep", "<p>更深")
	site.set("/cv.docx", "410")
	site.set("/b", "503")
	got = s.crawl(exitFailed, "0 added, 1 updated, 2 unchanged, 0 removed, 1 skipped", "-prune", site.URL)
	require.Contains(t, got.stderr, "nothing is pruned")
	require.Equal(t, strings.Fields("/robots.txt / ?/home ?/a ?/b ?/b ?/b /away /logo.png /broken ?/deep ?/cv.docx /shy"), site.requests())

	site.set("/b", "404")
	require.Contains(t, s.crawl(exitOK, "2 unchanged, 1 removed", "-prune", "-depth", "1", site.URL).stderr, "-depth raises it")
	require.Contains(t, s.crawl(exitOK, "1 unchanged, 0 removed", "-prune", "-pages", "2", site.URL).stderr, "-pages raises it")
	s.crawl(exitOK, "3 unchanged, 1 removed", "-prune", site.URL)
	require.Equal(t, map[string]string{"home": "首页", "a": "甲", "deep": "更深"}, s.texts())
	require.Empty(t, other.requests())
}

func TestSiteThatCannotBeCrawled(t *testing.T) {
	other := startSite(t, nil)
	for cause, pages := range map[string]map[string]string{
		"404":                {},
		"robots.txt forbids": {"/robots.txt": "User-agent: bole\nDisallow: /"},
		"must be read first": {"/robots.txt": "500"},
		"another host":       {"/": ">" + other.URL},
		"leads to no page":   {"/": ">/a", "/a": ">/"},
	} {
		require.Contains(t, newShelf(t).crawl(exitFailed, "0 of 0", "-prune", startSite(t, pages).URL).stderr, cause)
	}
	require.Empty(t, other.requests())
}

func TestASmallSiteThatShowsANotice(t *testing.T) {
	for _, home := range []string{"<p>首页", links("/a"), links("/a") + "首页", links("/a", "/b") + "首页"} {
		for _, notice := range []string{"<p>维护中", links("/status") + "维护中"} {
			site, s := startSite(t, map[string]string{"/": home, "/a": "<p>甲", "/b": "<p>乙", "/status": "<p>状态"}), newShelf(t)
			s.crawl(exitOK, "added", site.URL)
			site.set("/", notice)
			code := exitOK
			if strings.Contains(home, "/a") {
				code = exitFailed
			}
			s.crawl(code, " 0 removed", "-prune", site.URL)
			s.crawl(code, " 0 removed", "-prune", site.URL)
		}
	}
}

func TestPartsSplitASite(t *testing.T) {
	pages := map[string]string{"/big": "<p>" + strings.Repeat("a", 2<<20)}
	for i := range 10 {
		pages[fmt.Sprint("/", i)] = links(fmt.Sprint(i+1), fmt.Sprint(i, ".txt"), "big") + "page"
		pages[fmt.Sprint("/", i, ".txt")] = "file"
	}
	site, s, said := startSite(t, pages), newShelf(t), ""
	for _, part := range []string{"1/2", "2/2"} {
		got := run(t.Context(), nil, "-dsn", s.dsn, "-collection", "documents", "-delay", "0", "-max_mb", "1", "-prune", "-part", part, site.URL+"/0")
		require.Contains(t, got.stdout, "0 updated, 0 unchanged, 0 removed")
		said += got.stderr
	}
	require.Equal(t, 1, strings.Count(said, "/big: skipped: it is larger than the limit of 1 MB"))
	require.Len(t, s.texts(), 20)
}
