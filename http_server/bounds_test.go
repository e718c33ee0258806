package httpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/search"
	httpserver "bole/http_server"
	"bole/index"
	"bole/index/indextest"
)

// serveNode puts another HTTP server on a node, and returns its URL.
func serveNode(t *testing.T, o httpserver.Options) string {
	o.Queries = parserOf(nil)
	server := httptest.NewServer(httpserver.New(o))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCropAndWholeHighlights(t *testing.T) {
	filler := strings.Repeat("无关。", 200)
	body := "😀\"推\n" + strings.Repeat(filler+"算法", 8)
	s := startJobs(t, jobsConfig, 3, []string{"1", "算法岗位", body, "算法|Go", "长名字的公司"})
	type hit struct {
		Record     json.RawMessage
		Cropped    []string
		Highlights map[string][][]struct {
			Text  string
			Match bool
		}
	}
	// Node 1 has the record, and node 0 must ask for it.
	for node := range 2 {
		first := func(pairs ...string) hit {
			var r struct{ Hits []hit }
			s.get(node, jobsPath+"search"+encode(append(pairs, "q", "算法")...), &r)
			return r.Hits[0]
		}
		got := first("crop", "4", "highlight", "true")
		require.JSONEq(t, `{"id": 1, "title": "算法岗位", "body": "😀\"推\n", "skills": ["算法", "Go"], "firm": "长名字的公司", "pay": null, "posted": null}`, string(got.Record))
		require.Equal(t, []string{"body"}, got.Cropped)
		require.Equal(t, "算法", got.Highlights["body"][0][1].Text)
		require.Equal(t, hit{Record: []byte(`{"id":1,"title":""}`), Cropped: []string{"title"}}, first("crop", "0", "fields", "title"))
		require.Nil(t, first("crop", "100000").Cropped)

		fragments := first("highlight", "whole", "fields", "id", "filter", "id = 1").Highlights["body"]
		require.Len(t, fragments, 1)
		text, marks := "", 0
		for _, piece := range fragments[0] {
			text += piece.Text
			if piece.Match {
				marks++
			}
		}
		require.Equal(t, body, text)
		require.Equal(t, 8, marks)
	}
	s.refuses(http.StatusBadRequest, "crop", http.MethodGet, jobsPath+"search?crop=-1", "")
	s.refuses(http.StatusBadRequest, "whole", http.MethodPost, jobsPath+"search", `{"highlight": "all"}`)
}

// watched is a node that counts the bytes which its shards send.
type watched struct {
	*index.Node
	sent *atomic.Int64
}

type watchedBackend struct {
	search.Backend
	sent *atomic.Int64
}

func (n watched) Collections() []*search.Collection {
	return wrapBackends(n.Node, func(b search.Backend) search.Backend { return watchedBackend{b, n.sent} })
}

func (s watchedBackend) Search(ctx context.Context, request *search.Request) (*search.Result, error) {
	metered := *request
	metered.Meter = func(bytes int) error {
		s.sent.Store(int64(bytes))
		return request.Meter(bytes)
	}
	return s.Backend.Search(ctx, &metered)
}

func TestLongTextsTravelOnlyWhenAskedForAndInBatches(t *testing.T) {
	// Short records come first, so that a stream's pages have grown when it meets the long ones.
	const short, long, textBytes = 100, 48, 400_000
	var rows [][]string
	for key := range short + long {
		rows = append(rows, []string{fmt.Sprint(key), "title", "body"})
		if key >= short {
			rows[key][2] = fmt.Sprint("long ", key, strings.Repeat(" ", textBytes), "end")
		}
	}
	s, sent := startJobs(t, jobsConfig, 3, rows...), new(atomic.Int64)
	limits := httpserver.DefaultLimits()
	limits.BufferMB, limits.SearchTimeout = 8, time.Hour
	s.urls[0] = serveNode(t, httpserver.Options{Node: watched{s.Nodes[0], sent}, Limits: limits})

	for _, asked := range [][]string{{"fields", "title"}, {"crop", "50"}, {"fields", "id", "q", "long", "highlight", "true", "filter", "id < 106"}} {
		require.NotEmpty(t, s.jobs(0, append(asked, "limit", "1000")...).Hits)
		require.Less(t, sent.Swap(0), int64(textBytes/10), asked)
	}
	s.refuses(http.StatusRequestEntityTooLarge, "-buffer_mb", http.MethodGet, jobsPath+"search?limit=1000", "")
	require.Less(t, sent.Load(), int64(long*textBytes*3/4))

	whole := s.jobs(0, "offset", fmt.Sprint(short), "limit", "18")
	require.Len(t, whole.Hits, 18)
	for i, hit := range whole.Hits {
		var record struct{ Body string }
		require.NoError(t, json.Unmarshal(hit.Record, &record))
		require.Equal(t, rows[short+i][2], record.Body)
	}

	pages, next := s.Backend(0, "jobs").Scan(&search.ScanRequest{Query: query.Query{Match: query.And()}}), 0
	for more := true; more; {
		page, err := pages.Next(t.Context())
		require.NoError(t, err)
		size := 0
		for _, hit := range page.Hits {
			require.EqualValues(t, next, hit.Key.Number)
			next, size = next+1, size+hit.Record.Size()
		}
		require.Less(t, size, 6<<20)
		more = page.More
	}
	require.Equal(t, len(rows), next)
	for _, peer := range s.Nodes[0].OwnStatus().Nodes {
		require.True(t, peer.Up)
	}
}

func TestASearchEndsAtItsDeadline(t *testing.T) {
	s := withTags(t, nil, "go", "go", "go")
	limits := httpserver.DefaultLimits()
	limits.SearchTimeout = time.Nanosecond
	s.urls[0] = serveNode(t, httpserver.Options{Node: s.Nodes[0], Limits: limits})
	for _, path := range []string{searchPath, searchPath + "?allow_partial=true", exportPath, "/v1/collections", "/v1/collections/users/suggest"} {
		response, body := s.do(0, http.MethodGet, path, "")
		require.Equal(t, http.StatusGatewayTimeout, response.StatusCode, path)
		require.Contains(t, body, `"timed_out"`)
		require.Contains(t, body, "-search_timeout")
	}
	response, _ := s.do(0, http.MethodGet, "/search?query=go&city=北京", "")
	require.Equal(t, http.StatusGatewayTimeout, response.StatusCode)
	for _, peer := range s.Nodes[0].OwnStatus().Nodes {
		require.True(t, peer.Up)
	}

	limits.SearchTimeout = 20 * time.Millisecond
	s.urls[0] = serveNode(t, httpserver.Options{Node: stalling{Node: s.Nodes[0]}, Limits: limits})
	s.refuses(http.StatusGatewayTimeout, "20ms", http.MethodGet, stalledPath, "")
}

func TestAnAnswerFromCopiesThatAreBehindSaysSo(t *testing.T) {
	s := withTags(t, nil, "java|go", "go", "go")
	d := s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")})
	token := sign(t, jwt.MapClaims{"collection": "users", "fields": []string{"keywords", "city"}})
	marks := func() (all []string) {
		for _, key := range []string{readKey, token} {
			for _, path := range []string{searchPath, searchPath + "?q=jaav", "/v1/collections/users/suggest", "/v1/collections"} {
				_, body := d.ask(key, http.MethodGet, path, "")
				all = append(all, strings.Join(captures(`"behind_shards":\[?([0-9,]*)`, body), "")+fmt.Sprint(strings.Contains(body, "behind")))
			}
			for _, path := range []string{exportPath, "/search?query=go&city=北京"} {
				response, _ := d.ask(key, http.MethodGet, path, "")
				all = append(all, response.Header.Get("X-Behind-Shards")+fmt.Sprint(response.Header["X-Behind-Shards"] != nil))
			}
		}
		return slices.Compact(all)
	}
	await := func(want string) {
		for began := time.Now(); !slices.Equal(marks(), []string{want}); time.Sleep(20 * time.Millisecond) {
			require.Less(t, time.Since(began), indextest.Patience, marks())
		}
	}
	alter := func(statements ...string) {
		for _, statement := range statements {
			_, err := s.Options[0].DB.SQL().ExecContext(t.Context(), statement)
			require.NoError(t, err)
		}
	}
	await("false")
	alter("ALTER TABLE user RENAME COLUMN city TO town", "DELETE FROM user")
	await("0,1,2true")
	alter("ALTER TABLE user RENAME COLUMN town TO city")
	await("false")
	require.Zero(t, s.search(0).Total)
}
