package bucket

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAListingIsAListing(t *testing.T) {
	for body, want := range map[string]error{
		"<ListBucketResult/>": nil, "<!DOCTYPE html><html><body>Down</body></html>": ErrNotAStore, "<h1>Down</h1>": ErrNotAStore,
		"<ListAllMyBucketsResult/>": ErrNotAStore, "<Error/>": ErrNotAStore, "{}": ErrNotAStore, "": ErrNotAStore,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/cv/?list-type=2", nil)
		require.NoError(t, err)
		response, err := checkedTransport{server.Client().Transport}.RoundTrip(request)
		if err == nil {
			require.NoError(t, response.Body.Close())
		}
		require.ErrorIs(t, err, want, body)
		server.Close()
	}
}
