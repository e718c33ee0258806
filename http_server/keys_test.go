package httpserver_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/table"
	httpserver "bole/http_server"
)

func startOn(t *testing.T, db *table.DB, collections string, statements ...string) *site {
	for _, statement := range statements {
		_, err := db.SQL().Exec(statement)
		require.NoError(t, err, "%.200s", statement)
	}
	settings, err := config.Parse([]byte("collections:" + collections))
	require.NoError(t, err)
	return startSite(t, db, settings, 3)
}

// exported returns a collection's records as lines of JSON.
func (s *site) exported(collection string, pairs ...string) string {
	response, body := s.do(2, http.MethodGet, "/v1/collections/"+collection+"/export"+encode(append(pairs, "format", "jsonl")...), "")
	require.Equal(s.t, http.StatusOK, response.StatusCode, body)
	return strings.Join(strings.Fields(body), " ")
}

func TestKeysOfTextAndOfSeveralColumns(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *table.DB) {
		nocase := " COLLATE NOCASE"
		if db.MySQL() != nil {
			nocase = " CHARSET utf8mb4 COLLATE utf8mb4_general_ci"
		}
		s := startOn(t, db, `
  coded: {key: code, fields: {v: {type: enum}}}
  paired: {key: [org, num], fields: {org: {type: enum}, v: {type: enum}}}`,
			"CREATE TABLE coded (code VARCHAR(9)"+nocase+" PRIMARY KEY, v TEXT)", "CREATE TABLE paired (org VARCHAR(9), num INT, v TEXT, PRIMARY KEY (org, num))")
		const coded, paired = "/v1/collections/coded/", "/v1/collections/paired/"
		s.write(0, http.MethodPut, coded+"records/abc", `{"v":"1"}`)
		require.Contains(t, s.write(1, http.MethodPut, coded+"records/ABC", `{"code":"abc","v":"2"}`), `"added":0,"updated":1`)
		require.Contains(t, s.write(0, http.MethodPost, coded+"records", `{"code":"a/b+%","v":"3"}`+"\n"+`{"code":"x","v":"4"}`+"\n"+`{"code":"X","v":"5"}`), `"added":2,"updated":1`)
		require.Equal(t, `{"code":"a/b+%","v":"3"} {"code":"abc","v":"2"} {"code":"x","v":"5"}`, s.exported("coded"))
		require.Equal(t, `{"code":"abc","v":"2"} {"code":"x","v":"5"}`, s.exported("coded", "filter", "code in ('aBC', 'none') or code > 'abc'"))
		require.Equal(t, `{"code":"a/b+%","v":"3"}`, s.exported("coded", "filter", "code != 'Abc' and code != 'X'"))
		s.write(0, http.MethodPut, coded+"records/Q-7", `{}`)
		for _, typed := range []string{"code:Q-7", "code:q-7"} {
			require.Equal(t, `{"code":"Q-7","v":""}`, s.exported("coded", "q", typed))
		}
		token := sign(t, jwt.MapClaims{"collection": "coded", "filter": "code != 'q-7'"})
		require.Equal(t, http.StatusNotFound, s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")}).status(token, http.MethodGet, coded+"records/Q-7"))
		s.write(0, http.MethodDelete, coded+"records/Q-7", "")
		require.JSONEq(t, `{"code":"a/b+%","v":"3"}`, s.write(0, http.MethodGet, coded+"records/a%2Fb+%25", ""))
		s.write(0, http.MethodDelete, coded+"records/aBc", "")
		require.Equal(t, `{"code":"x","v":"5"} {"code":"a/b+%","v":"3"}`, s.exported("coded", "sort", "code:desc"))

		s.write(0, http.MethodPut, paired+"records/a%2Cb,-1", `{"v":"1"}`)
		s.write(0, http.MethodPost, paired+"records", `{"id":["hr",10],"org":"hr","v":"2"}`+"\n"+`{"id":"hr,9","v":"3"}`)
		s.write(0, http.MethodPut, paired+"records/hr%2C10", `{"v":"0"}`)
		s.write(0, http.MethodPut, paired+"records/%5B%22hr%22,10%5D", `{"v":"4"}`)
		require.Equal(t, `{"id":["a,b",-1],"org":"a,b","v":"1"} {"id":["hr",9],"org":"hr","v":"3"} {"id":["hr",10],"org":"hr","v":"4"}`, s.exported("paired"))
		require.Contains(t, s.write(0, http.MethodGet, paired+"search"+encode("filter", `id = '["a,b",-1]'`), ""), `{"id":["a,b",-1],"id_text":"a%2Cb,-1",`)
		s.refuses(http.StatusBadRequest, "org and num with commas", http.MethodGet, paired+"records/hr", "")
		s.refuses(http.StatusBadRequest, "not a whole number", http.MethodGet, paired+"search"+encode("filter", "id = 'hr,x'"), "")
		s.refuses(http.StatusBadRequest, "in the key", http.MethodPut, paired+"records/hr,1", `{"org":"it"}`)
		s.write(0, http.MethodDelete, paired+"records/hr,9", "")
		s.refuses(http.StatusNotFound, `"hr,9"`, http.MethodGet, paired+"records/hr,9", "")
	})
}

func TestTheWriteRoutesDoNotReachARowThatFailsWhere(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *table.DB) {
		s := startOn(t, db, `
  live: {table: post, where: "state <> 'gone' or id = 99", fields: {state: {type: enum}, v: {type: enum}}}`,
			"CREATE TABLE post (id INTEGER PRIMARY KEY, state TEXT, v TEXT)", "INSERT INTO post VALUES (1, 'open', 'a'), (2, 'gone', 'b'), (99, 'gone', 'c')")
		const records = "/v1/collections/live/records/"
		s.refuses(http.StatusNotFound, "no record", http.MethodGet, records+"2", "")
		s.refuses(http.StatusNotFound, "no record", http.MethodDelete, records+"2", "")
		s.refuses(http.StatusBadRequest, "fails the collection's where", http.MethodPut, records+"2", `{"state":"open"}`)
		s.refuses(http.StatusBadRequest, "would fail the collection's where", http.MethodPut, records+"3", `{"state":"gone"}`)
		s.write(0, http.MethodPut, records+"4", `{"state":"open","v":"d"}`)
		s.write(0, http.MethodPut, records+"1", `{"state":"gone","v":"e"}`)
		require.Equal(t, `{"id":4,"state":"open","v":"d"} {"id":99,"state":"gone","v":"c"}`, s.exported("live"))
		var stored string
		require.NoError(t, db.SQL().QueryRow("SELECT group_concat(v) FROM post").Scan(&stored))
		require.Equal(t, "e,b,d,c", stored)
	})
}
