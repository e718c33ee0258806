package doc2db

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/sqltest"
	"bole/doc2db/internal/documents"
)

func TestGuardOnHalf(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { newShelf(t).guardOnHalf() })
	t.Run("MariaDB", func(t *testing.T) { shelf{t, sqltest.MariaDB(t).DSN, t.TempDir()}.guardOnHalf() })
}

func (s shelf) guardOnHalf() {
	for _, name := range []string{"cv/a/1", "cv/a/2", "cv/a/3", "cv/b/4", "cv/b/5", "cv/6", "other/7", "other/8"} {
		s.put(name+".txt", "text")
	}
	cv, other := s.folder+"/cv", s.folder+"/other"
	s.run(exitOK, "8 added", cv, other)
	s.remove("cv/a")
	s.run(exitOK, "3 removed", "-prune", cv)

	// Neither another source nor new files make the loss look smaller, and the next source is still pruned.
	s.remove("cv/b")
	s.remove("other/8.txt")
	s.put("cv/9.txt", "text")
	got := s.run(exitFailed, "1 added, 0 updated, 2 unchanged, 1 removed", "-prune", cv, other)
	require.Regexp(s, "cv: nothing is pruned: 2 of its 3 documents .* -force_prune", got.stderr)
	s.remove("cv/6.txt")
	s.run(exitOK, "3 removed", "-force_prune", cv)
}

func TestADiskThatIsNotMounted(t *testing.T) {
	s := newShelf(t)
	for _, name := range []string{"cv/1", "cv/2", "cv/3", "cv/disk/4", "cv/plain/5"} {
		s.put(name+".txt", "text")
	}
	cv := s.folder + "/cv"
	s.run(exitOK, "5 added", cv)
	s.remove("cv/plain/5.txt")
	s.run(exitOK, "1 removed", "-prune", cv)

	// Mounting takes privileges, so this is the row that a mount point leaves.
	s.exec(fmt.Sprintf("INSERT INTO bole_documents_ledger (id, address, origin) VALUES (%d, '%s/disk/', 'mount')", documents.Key(cv+"/disk/"), cv))
	s.remove("cv/disk/4.txt")
	require.Contains(t, s.run(exitFailed, "0 removed", "-force_prune", cv).stderr, "disk/ is not mounted")
	s.remove("cv/disk")
	require.Contains(t, s.run(exitFailed, "0 removed", "-prune", cv).stderr, "disk/ is not mounted")
	s.run(exitOK, "1 removed", "-force_prune", cv)

	s.remove("cv")
	s.put("cv/empty/.keep", "")
	for _, flag := range []string{"-prune", "-force_prune"} {
		require.Contains(t, s.run(exitFailed, "0 removed", flag, cv).stderr, "it has no files")
	}
	require.Len(t, s.texts(), 3)
}

// cannedStore answers every request with the text that it is given.
func cannedStore(t *testing.T, answer *atomic.Value) string {
	t.Setenv("AWS_REGION", "north")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
		_, _ = io.WriteString(w, answer.Load().(string))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func listingWith(tag string) string {
	return "<ListBucketResult><Contents><Key>a.txt</Key><ETag>" + tag + "</ETag></Contents></ListBucketResult>"
}

func TestAnEndpointThatIsNoStore(t *testing.T) {
	var answer atomic.Value
	s, endpoint := newShelf(t), cannedStore(t, &answer)
	answer.Store(listingWith("1"))
	s.run(exitOK, "1 added", "-s3_endpoint", endpoint, "s3://people")
	answer.Store("<html><body>维护中</body></html>")
	require.Contains(t, s.run(exitFailed, "0 removed", "-force_prune", "-s3_endpoint", endpoint, "s3://people").stderr, "answers with a web page")
	answer.Store("<ListBucketResult/>")
	s.run(exitFailed, "0 removed", "-prune", "-s3_endpoint", endpoint, "s3://people")
	s.run(exitOK, "1 removed", "-force_prune", "-s3_endpoint", endpoint, "s3://people")
}

func TestTwoStoresWithOneBucketName(t *testing.T) {
	var answer atomic.Value
	s, first, second := newShelf(t), cannedStore(t, &answer), cannedStore(t, &answer)
	answer.Store(listingWith("1"))
	s.run(exitOK, "1 added", "-s3_endpoint", first, "s3://people")
	s.run(exitOK, "1 unchanged", "-s3_endpoint", second, "s3://people")
	answer.Store(listingWith("2"))
	require.Contains(t, s.run(exitFailed, "1 skipped", "-s3_endpoint", first, "s3://people").stderr, "another store")
	require.Equal(t, listingWith("1"), s.texts()["a.txt"])
	s.run(exitOK, "1 updated", "-reread", "-s3_endpoint", first, "s3://people")
}

func TestASiteUnderMaintenance(t *testing.T) {
	home := links("/a", "/b", "/c") + "首页"
	for name, c := range map[string]struct {
		start   string
		changes map[string]string
	}{
		"the start redirects":      {home, map[string]string{"/": ">/later"}},
		"and the rest is missing":  {home, map[string]string{"/": ">>/later", "/a": "404", "/b": "404", "/c": "404"}},
		"by a meta tag":            {home, map[string]string{"/": `<meta http-equiv="refresh" content="0; url=/later">请稍候`}},
		"it always redirected":     {">/home", map[string]string{"/": ">/later"}},
		"the notice has links":     {">/home", map[string]string{"/": ">/later", "/later": links("/c") + "维护中"}},
		"and every page redirects": {home, map[string]string{"/": ">/later", "/a": ">/later", "/b": ">>/later", "/later": links("/status") + "维护中"}},
	} {
		t.Run(name, func(t *testing.T) {
			site := startSite(t, map[string]string{"/": c.start, "/home": home, "/a": "<p>甲", "/b": "<p>乙", "/c": "<p>丙", "/later": "<p>维护中", "/status": "<p>状态"})
			s := newShelf(t)
			s.crawl(exitOK, "4 added", site.URL)
			for path, page := range c.changes {
				site.set(path, page)
			}
			for _, flag := range []string{"-prune", "-force_prune", "-prune"} {
				got := run(t.Context(), nil, "-dsn", s.dsn, "-collection", "documents", "-delay", "0", flag, site.URL)
				require.Contains(t, got.stdout, " 0 removed", flag)
				require.Regexp(t, "redirects|more than half", got.stderr, flag)
			}
		})
	}
}

func TestASiteThatHasChanged(t *testing.T) {
	site := startSite(t, map[string]string{"/": links("/a", "/b", "/c") + "首页", "/a": "<p>甲", "/b": "<p>乙", "/c": "<p>丙"})
	s := newShelf(t)
	s.crawl(exitOK, "4 added", site.URL)
	for path, page := range map[string]string{"/": ">/new", "/new": links("/d") + "新", "/a": ">>/d", "/b": "404", "/c": "410", "/d": "<p>丁"} {
		site.set(path, page)
	}
	s.crawl(exitFailed, "2 added, 0 updated, 0 unchanged, 0 removed", "-prune", site.URL)
	s.crawl(exitOK, "4 removed", "-force_prune", site.URL)
	require.Equal(t, map[string]string{"new": "新", "d": "丁"}, s.texts())
}

func TestPagesBehindOneThatIsAway(t *testing.T) {
	site := startSite(t, map[string]string{"/": links("/list", "/b") + "首页", "/list": links("/a"), "/a": "<p>甲", "/b": "<p>乙", "/login": "401"})
	s := newShelf(t)
	s.crawl(exitOK, "3 added", site.URL)
	site.set("/list", "403")
	s.crawl(exitFailed, "3 unchanged, 0 removed", "-prune", site.URL)
	site.set("/list", ">/")
	site.set("/b", ">/")
	require.Contains(t, s.crawl(exitOK, "2 unchanged, 0 removed", "-prune", site.URL).stderr, "/b: note: it redirects for the time being")
	s.crawl(exitOK, "0 removed", "-prune", site.URL)
	site.set("/list", links("/a"))
	s.crawl(exitOK, "1 removed", "-force_prune", site.URL)
}
