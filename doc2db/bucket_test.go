package doc2db

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

func TestBucket(t *testing.T) {
	s := newShelf(t)
	endpoint := proctest.StartS3(t, s.folder)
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
	endpoint := proctest.StartS3(t, s.folder)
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
