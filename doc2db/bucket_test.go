package doc2db

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

// startStore serves a folder, whose folders are the buckets, with rclone.
func startStore(t *testing.T, folder string) *url.URL {
	proctest.Slow(t)
	program, err := exec.LookPath("rclone")
	if err == nil {
		var help []byte
		help, err = exec.Command(program, "serve", "--help").Output()
		if !strings.Contains(string(help), " s3 ") {
			err = fmt.Errorf("%s cannot serve s3", program)
		}
	}
	if err != nil {
		proctest.Missing(t, "install rclone 1.65 or later, as make s3 does: %v", err)
	}
	server, err := proctest.Start(program, "serve", "s3", "--config", "", "--addr", "127.0.0.1:0", "--auth-key", "key,secret", "--dir-cache-time", "0s", folder)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	address := regexp.MustCompile(`http://127.0.0.1:\d+`)
	require.NoError(t, server.Until(proctest.Context(t), func() bool { return address.MatchString(server.Logs()) }))
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_SESSION_TOKEN", "")
	endpoint, err := url.Parse(address.FindString(server.Logs()))
	require.NoError(t, err)
	return endpoint
}

func TestBucket(t *testing.T) {
	s := newShelf(t)
	endpoint := startStore(t, s.folder)
	s.put("people/other/d.txt", "outside the prefix")
	s.folder = filepath.Join(s.folder, "people/简历")
	s.changeAndDelete("-s3_endpoint", endpoint.String(), "s3://people/简历/")

	t.Setenv("AWS_ENDPOINT_URL_S3", endpoint.String())
	require.Contains(t, s.run(exitFailed, "0 removed", "-prune", "s3://absent").stderr, "does not exist")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	require.Contains(t, s.run(exitFailed, "0 removed", "-prune", "s3://people/简历/").stderr, "signature")
	require.Len(t, s.texts(), 2)
}

func TestBucketPagesAndRetries(t *testing.T) {
	s := newShelf(t)
	store := &httputil.ReverseProxy{}
	endpoint := startStore(t, s.folder)
	store.Rewrite = func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = endpoint.Scheme, endpoint.Host }
	// A page has a thousand keys, and hidden ones cost no reading.
	for i := range 1000 {
		s.put(fmt.Sprint("people/.", i), "")
	}
	s.put("people/last.txt", "text")
	var downloads atomic.Int32
	var refuse atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		try := int32(0)
		if strings.HasSuffix(r.URL.Path, ".txt") {
			try = downloads.Add(1)
		}
		switch {
		case refuse.Load() && r.URL.Query().Has("continuation-token"):
			w.WriteHeader(http.StatusForbidden)
		case try == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case try == 2:
			w.Header().Set("Content-Length", "4")
			w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
			_, _ = w.Write([]byte("te"))
		default:
			store.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	s.run(exitOK, "1 added, 0 updated, 0 unchanged, 0 removed, 0 skipped; 1000 hidden", "-s3_endpoint", front.URL, "s3://people")
	require.EqualValues(t, 3, downloads.Load())
	refuse.Store(true)
	s.run(exitFailed, "0 removed", "-prune", "-s3_endpoint", front.URL, "s3://people")
	require.Equal(t, map[string]string{"last.txt": "text"}, s.texts())
}
