package listing

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

// mockBucket sends the requests for any host to the handler, on loopback.
func mockBucket(t *testing.T, endpoint string, handler http.HandlerFunc) *Bucket {
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	bucket, err := NewBucket("s3://cv-125/", endpoint)
	require.NoError(t, err)
	bucket.client.Transport.Proxy = nil
	bucket.client.Transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return bucket
}

func virtualHostStore(w http.ResponseWriter, r *http.Request) {
	body := "text"
	w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
	switch {
	case r.Host != "cv-125.store.test":
		w.WriteHeader(http.StatusForbidden)
		body = "<Error><Code>PathStyleDomainForbidden</Code><Message>path style</Message></Error>"
	case r.URL.Path == "/" && r.URL.Query().Has("location"):
		body = "<LocationConstraint>north</LocationConstraint>"
	case r.URL.Path == "/":
		body = `<?xml version="1.0" encoding="UTF-8"?><ListBucketResult><Contents><Key>a.txt</Key><Size>4</Size></Contents></ListBucketResult>`
	case r.URL.Path != "/a.txt":
		w.WriteHeader(http.StatusNotFound)
		body = "<Error><Code>NoSuchKey</Code></Error>"
	}
	_, _ = io.WriteString(w, body)
}

func TestAStoreThatRefusesPathStyle(t *testing.T) {
	t.Setenv("AWS_DEFAULT_REGION", "")
	for host, region := range map[string]string{"store.test": "", "cv-125.store.test": "north"} {
		t.Setenv("AWS_REGION", region)
		bucket := mockBucket(t, "http://"+host, virtualHostStore)
		var entries []Entry
		require.NoError(t, bucket.List(t.Context(), func(entry Entry) error {
			entries = append(entries, entry)
			return nil
		}))
		require.Len(t, entries, 1)
		require.Equal(t, "s3://cv-125/a.txt", entries[0].Address)
		require.Equal(t, "s3://"+host, bucket.Origin())
		data, err := bucket.Read(t.Context(), entries[0], 100)
		require.NoError(t, err)
		require.Equal(t, "text", string(data))
	}
	require.ErrorContains(t, mockBucket(t, "http://other.test", virtualHostStore).List(t.Context(), nil), "path style; with the bucket in the host's name")
}

func TestMountPoints(t *testing.T) {
	require.True(t, IsMountPoint("/dev/"))
	require.False(t, IsMountPoint(t.TempDir()))
}
