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

	"bole/common/testkit/proctest"
)

func TestEveryClassPassesItsCheckOnRealNodes(t *testing.T) {
	cluster, ctx := proctest.New(t, nodes), proctest.Context(t)
	o := options{rows: 3000, seed: 1, queries: 50, sections: []string{"search"}}
	file, rows, err := o.profiles(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, cluster.Import(ctx, file))
	require.NoError(t, cluster.StartAll(ctx))
	checked, err := prepare(ctx, o, cluster, rows)
	require.NoError(t, err)
	require.Len(t, checked, len(classes()))
}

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

func TestTheRoundsShareOutEveryRequestOnce(t *testing.T) {
	whole := newLoad(nil, strings.Split("abcdefg", ""))
	var dealt [][]byte
	for number := range 3 {
		dealt = append(dealt, whole.part(number, 3).requests...)
	}
	require.Equal(t, whole.requests, dealt)
}

func TestBuildsAreComparedWithinEachRound(t *testing.T) {
	builds, err := parseBuilds("old=/a,new=/b=c")
	require.NoError(t, err)
	require.Equal(t, []build{{"old", "/a"}, {"new", "/b=c"}}, builds)
	_, err = parseBuilds("/a")
	require.ErrorContains(t, err, "name=folder")

	var orders []string
	for round := range 6 {
		orders = append(orders, string(rotated([]byte("abc"), round)))
	}
	require.ElementsMatch(t, []string{"abc", "acb", "bac", "bca", "cab", "cba"}, orders)

	require.Equal(t, "1.100 (1.00–1.20)", ratios([]float64{110, 10, 2400, 5, 90}, []float64{100, 10, 2000, 10, 10}))
}

func TestATenthOfTheTagsAreMadeUnique(t *testing.T) {
	rows, common := make([]row, 5000), &tag{text: "Go", folded: "go"}
	for i := range rows {
		rows[i].tags = []*tag{common, common}
	}
	makeRare(rows)
	uses := map[string]int{}
	for _, r := range rows {
		uses[r.tags[0].folded]++
		uses[r.tags[1].folded]++
	}
	require.Equal(t, 9000, uses["go"])
	require.Len(t, uses, 1+1000)
}

func TestSphinxRepliesAreRead(t *testing.T) {
	s, records := sphinx{values: []string{"", "北京"}}, "1\tGo\t\n2\tGo\t\n\f"
	got, err := s.read(class{}, []byte(records+"total_found\t9\t\n\f"))
	require.NoError(t, err)
	require.Equal(t, replySummary{records: 2, total: 9, cities: map[string]int{}}, got)
	got, err = s.read(class{facets: true}, []byte(records+"1\t4\t\n0\t5\t\n\f0\t9\t\n\f0\t2\t\n1\t7\t\n\f"))
	require.NoError(t, err)
	require.Equal(t, replySummary{records: 2, total: 9, cities: map[string]int{"北京": 4, "": 5}}, got)
}
