package httpserver_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/index/indextest"
)

func TestMatchingRules(t *testing.T) {
	s := withTags(t, nil,
		"Rust|服务端", "TypeScript|小程序", "F#|VB.NET", "C/C++|驱动", "CSS3|Node.js", // 1-5
		"深度学习|研究员", "深度学习研究员", "深度访谈|学习委员", "大模型|推理", "大堂经理|模型制作", // 6-10
		"軟體測試|ＲＵＳＴ", "Rust开发|远程", "前端|开发", "资深|大数据", "算法岗|招聘", "🚀") // 11-16
	for q, want := range map[string][]uint64{
		"rust": {1, 11, 12}, "script": {}, "f#": {3}, "f": {}, ".net": {3}, "c": {4}, "c++": {4}, "css": {5}, "css2": {}, "node": {5},
		"深度学习": {6, 7, 8}, "深度学习研究员": {7, 6}, "大模型": {9}, "测试": {11}, "试测": {}, "rust开发": {12}, "前端开发": {13},
		"资深大数据": {14}, "算法岗招聘": {15}, "🚀": {16}, "rust；远程": {12}, "rust 驱动": {}, "……": {}, "rust / 远程": {12},
		"rust\x00远程": {12}, "rust -远程": {1, 11}, "「深度学习」": {6, 7}, "type* OR 驱动": {4, 2}, "c+*": {4}, "rust OR": {},
	} {
		require.Equal(t, want, s.short(1, "query", q, "city", "北京市"), q)
	}
}

func TestShortRoute(t *testing.T) {
	s := withTags(t, nil, "Go|<b>后端</b>")
	response, body := s.do(2, http.MethodGet, "/search?query=go;后端&city=北京&degree=", "")
	require.JSONEq(t, `[{"Id":1,"Uid":1,"Keywords":"Go|<b>后端</b>","Degree":"本科","Gender":"男","City":"北京"}]`, body)
	require.NotContains(t, response.Header, "X-Missing-Shards")
	_, body = s.do(0, http.MethodGet, "/search?query=go&city=上海", "")
	require.Equal(t, "[]", body)
	for _, path := range []string{"/search", "/search?query=go", "/search?city=北京&query=+"} {
		response, body = s.do(0, http.MethodGet, path, "")
		require.Equal(t, []any{400, "请输入搜索词并选择城市"}, []any{response.StatusCode, body})
	}
}

func manyGophers(n int) (records []schema.Record) {
	for key := range uint64(n) {
		records = append(records, schema.Record{Key: schema.Key{Number: key}, Values: []string{"Go|" + strings.Repeat("长", 200), "", "", "北京"}})
	}
	return records
}

func TestAStreamIsWholeOrFailsVisibly(t *testing.T) {
	// The reply is far larger than the sockets' buffers, so it is under way when the node stops.
	const matches = 40_000
	s := startSite(t, indextest.SQLite(t, manyGophers(matches)), nil, 3)
	uids := s.short(0, "query", "go", "city", "北京")
	require.Len(t, uids, matches)
	require.IsIncreasing(t, uids)

	breaks := func(path string) {
		response, err := http.Get(s.urls[0] + path)
		require.NoError(t, err)
		defer response.Body.Close()
		s.Stop(1)
		_, err = io.Copy(io.Discard, response.Body)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
	breaks("/search?query=go&city=北京")
	s.refuses(503, "shard 1", http.MethodGet, "/v1/collections/users/export", "")
	s.Restart(1)
	breaks("/v1/collections/users/export")
}

func TestAMissingShardIsNamedAndRejoins(t *testing.T) {
	s := withTags(t, nil, "go", "go", "go")
	require.Equal(t, 3, s.search(0).Total)
	s.Stop(1)
	s.refuses(503, "shard 1 has no live copy", http.MethodGet, searchPath, "")
	partial := s.search(0, "allow_partial", "true")
	require.Equal(t, []any{2, []int{1}}, []any{partial.Total, partial.MissingShards})
	response, _ := s.do(0, http.MethodGet, "/search?query=go&city=北京", "")
	require.Equal(t, "1", response.Header.Get("X-Missing-Shards"))
	s.Restart(1)
	require.Equal(t, 3, s.search(0).Total)
	// Node 0 now keeps a connection to a process that is gone.
	s.Restart(1)
	require.Equal(t, 3, s.search(0).Total)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := withTags(t, nil, "go")
	for cause, params := range map[string]string{
		`unknown parameter "qq"`: "?qq=1", "from 0 to 1000": "?limit=1001", "offset + limit": "?offset=9990", "true or false": "?allow_partial=maybe",
		"given 2 times": "?q=a&q=b", "not UTF-8": "?q=%BF%AA", "malformed": "?q=100%", "the limit is 8192": encode("q", strings.Repeat("a", 9000)),
		"the limit is 256": encode("q", strings.Repeat("a ", 300)), `unknown field "town"`: encode("filter", "town = 'x'"),
		"cursor is malformed": "?cursor=x", "another search": "?cursor=e30", "give one of them": "?cursor=x&offset=1", "all or any": "?match=some",
		"field:asc or": "?sort=uid:up", "no order": "?sort=keywords", "nothing to count": "?facets=uid", "fields: unknown": "?fields=name",
	} {
		s.refuses(400, cause, http.MethodGet, searchPath+params, "")
	}
	s.refuses(400, "not a JSON object", http.MethodPost, searchPath, "q=go")
	s.refuses(413, "limit", http.MethodPost, searchPath, strings.Repeat(" ", 1<<20+1))
	s.refuses(404, "the collections are users", http.MethodGet, "/v1/collections/jobs/search", "")
	s.refuses(405, "GET, POST", http.MethodDelete, searchPath, "")
	_, body := s.do(0, http.MethodPost, searchPath, `{"q": "GO", "limit": 0, "allow_partial": true, "filter": null}`)
	require.Contains(t, body, `"total":1,"hits":[]`)
}
