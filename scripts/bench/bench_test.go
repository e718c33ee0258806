package main

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQueriesAreScannedAndSpelled(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(file, []byte(
		"1,Java|O'Reilly,男,学士,北京市\n2,Go,女,本科,北京\n2,JAVA|o'reilly,女,本科,北京\n3,Java,男,本科,北京\n4,Java|O'Reilly,男,本科,上海\n"), 0o600))
	rows, err := readRows(file)
	require.NoError(t, err)
	require.Len(t, rows, 4)

	q := query{tags: rows[0].tags, city: "北京", degree: "本科"}
	require.Equal(t, []int{2}, count([]query{q}, rows))
	require.ErrorContains(t, class{}.check(q, answer{Total: 3}, 2), "plain scan finds 2")
	require.ErrorContains(t, class{}.check(q, answer{Total: 2}, 2), "0 hits")

	asked := func(c class) url.Values {
		parsed, err := url.Parse(c.path(q))
		require.NoError(t, err)
		return parsed.Query()
	}
	require.Equal(t, url.Values{"limit": {"20"},
		"filter": {"keywords = 'Java' and keywords = 'O''Reilly' and city = '北京' and degree = '本科'"}}, asked(class{}))
	require.Equal(t, url.Values{"limit": {"20"}, "q": {"Java O'Reilly"},
		"filter": {"city = '北京' and degree = '本科'"}}, asked(class{typed: true}))
}

func TestLoadSendsEachRequestOnceAndFailsOnAnError(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, r.URL.Path)
		if r.URL.Path == "/bad" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write([]byte(strings.Repeat("x", constantBytes)))
	}))
	defer server.Close()
	addresses, paths := []string{server.Listener.Addr().String()}, []string{"/a", "/b", "/c", "/d", "/e"}

	result, err := newLoad(addresses, paths).run(t.Context(), 2)
	require.NoError(t, err)
	require.EqualValues(t, constantBytes, result.replyBytes)
	mu.Lock()
	require.ElementsMatch(t, paths, seen)
	mu.Unlock()

	_, err = newLoad(addresses, append(paths, "/bad")).run(t.Context(), 2)
	require.ErrorContains(t, err, "status 503")
}
