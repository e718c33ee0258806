package httpserver_test

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/logsearch"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/table"
	httpserver "bole/http_server"
	"bole/index"
	"bole/index/indextest"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	_ = flag.Set("logtostderr", "true")
	os.Exit(m.Run())
}

var jieba = sync.OnceValue(func() query.Cutter {
	dir, err := os.MkdirTemp("", "jieba")
	if err != nil {
		panic(err)
	}
	cutter, err := index.NewCutter(dir, nil)
	if err != nil {
		panic(err)
	}
	return cutter
})

// site is a cluster with an HTTP server on each node.
type site struct {
	*indextest.Cluster
	t    testing.TB
	urls []string
	// logs may be nil.
	logs logsearch.Service
	// limits is zero for the default ones.
	limits httpserver.Limits
}

func startSite(t testing.TB, db *table.DB, settings *config.Config, nodes int) *site {
	s := &site{Cluster: indextest.Start(t, db, settings, nodes), t: t}
	s.serve()
	return s
}

// serve puts a new HTTP server on the latest of each node.
func (s *site) serve() {
	s.urls = nil
	for i, node := range s.Nodes {
		o := s.Options[i]
		server := httptest.NewServer(httpserver.New(httpserver.Options{Node: node, Logs: s.logs, Limits: s.limits, DB: httpserver.Tables(o.DB.Table), Queries: parserOf(o.Config.Synonyms)}))
		s.t.Cleanup(server.Close)
		s.urls = append(s.urls, server.URL)
	}
}

// withTags starts three nodes on men of 北京 with a bachelor's degree, whose uids count from 1.
func withTags(t testing.TB, settings *config.Config, tags ...string) *site {
	var records []schema.Record
	for i, text := range tags {
		records = append(records, schema.Record{Key: schema.Key{Number: uint64(i + 1)}, Values: []string{text, "男", "本科", "北京"}})
	}
	return startSite(t, indextest.SQLite(t, records), settings, 3)
}

const searchPath = "/v1/collections/users/search"

func encode(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return "?" + values.Encode()
}

type head struct {
	StatusCode int
	Header     http.Header
}

func (s *site) do(node int, method, path, body string) (head, string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.urls[node]+path, strings.NewReader(body))
	require.NoError(s.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.NoError(s.t, response.Body.Close())
	return head{response.StatusCode, response.Header}, string(text)
}

func (s *site) get(node int, path string, into any) {
	response, body := s.do(node, http.MethodGet, path, "")
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s: %s", path, body)
	require.NoError(s.t, json.Unmarshal([]byte(body), into))
}

type count struct {
	Value string
	Count int
}

type reply struct {
	Total int
	Hits  []struct {
		ID         uint64
		IDText     string `json:"id_text"`
		GroupSize  int    `json:"group_size"`
		Score      float64
		Record     json.RawMessage
		Highlights json.RawMessage
	}
	Facets        map[string][]count
	NextCursor    string `json:"next_cursor"`
	CorrectedQ    string `json:"corrected_q"`
	Understood    []struct{ Term, Filter string }
	Excluded      []string
	RankedBy      []string `json:"ranked_by"`
	MissingShards []int    `json:"missing_shards"`
}

func (r reply) ids() []uint64 {
	ids := []uint64{}
	for _, hit := range r.Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func (s *site) search(node int, pairs ...string) (r reply) {
	s.get(node, searchPath+encode(pairs...), &r)
	return r
}

func (s *site) short(node int, pairs ...string) []uint64 {
	var users []struct{ UID uint64 }
	s.get(node, "/search"+encode(pairs...), &users)
	uids := []uint64{}
	for _, user := range users {
		uids = append(uids, user.UID)
	}
	return uids
}

// refuses checks that a request fails with a status and a message that holds cause.
func (s *site) refuses(status int, cause, method, path, body string) {
	response, text := s.do(0, method, path, body)
	var failure struct {
		Error struct{ Code, Message string }
	}
	require.Equal(s.t, status, response.StatusCode, "%.100s: %s", path, text)
	require.NoError(s.t, json.Unmarshal([]byte(text), &failure))
	require.NotEmpty(s.t, failure.Error.Code)
	require.Contains(s.t, failure.Error.Message, cause)
}

func parserOf(synonyms []query.SynonymGroup) func() *query.Parser {
	parser := query.NewParser(jieba(), synonyms)
	return func() *query.Parser { return parser }
}

func wrapBackends(node *index.Node, wrap func(search.Backend) search.Backend) (wrapped []*search.Collection) {
	for _, served := range node.Collections() {
		wrapped = append(wrapped, &search.Collection{Searched: served.Searched, Configured: served.Configured, Within: func(scope *search.Scope) search.Backend {
			return wrap(served.Within(scope))
		}})
	}
	return wrapped
}
