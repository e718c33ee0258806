package httpserver_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	httpserver "bole/http_server"
)

// staffFields are those of a job's row, and then a second list of tags.
var staffFields = []string{"title: {type: text, weight: 3}", "body: {type: text}", "skills: {type: tags}", "firm: {type: enum}",
	"pay: {type: number}", "posted: {type: time}", "notes: {type: tags}"}

func staffName(field int) string { return strings.Split(staffFields[field], ":")[0] }

// startStaff serves only some of the rows' fields.
func startStaff(t *testing.T, nodes int, fields []int, jobs []job) *site {
	text, rows := "collections:\n  jobs:\n    fields:\n", make([][]string, len(jobs))
	for i, j := range jobs {
		rows[i] = []string{j.row[0]}
	}
	for _, field := range fields {
		text += "      " + staffFields[field] + "\n"
		for i, j := range jobs {
			rows[i] = append(rows[i], j.row[1+field])
		}
	}
	return startJobs(t, text, nodes, rows...)
}

func TestATokenSeesWhatAClusterOfOnlyItsRecordsAndFieldsWould(t *testing.T) {
	d, every := dice{rand.New(rand.NewPCG(6, 6))}, []int{0, 1, 2, 3, 4, 5, 6}
	newJob := func(key uint64) job {
		j := d.job(key)
		j.row = append(j.row, d.tag()+"|"+d.pick("机密", "classified", "kotlin"))
		return j
	}
	var all []job
	for key := range uint64(600) {
		all = append(all, newJob(key))
	}
	whole := startStaff(t, 3, every, all)
	// Writes leave further segments, and dead records.
	for i := range 12 {
		all[i] = newJob(all[i].Key.Number)
		record := map[string]string{}
		for _, field := range every {
			record[staffName(field)] = all[i].row[1+field]
		}
		body, _ := json.Marshal(record)
		response, text := whole.do(1, http.MethodPut, jobsPath+"records/"+all[i].row[0], string(body))
		require.Equal(t, http.StatusOK, response.StatusCode, text)
	}
	guarded, took := whole.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")}), regexp.MustCompile(`"took_ms":[^,}]+`)

	paid := func(least int64) func(job) bool {
		return func(j job) bool { return j.pay != nil && j.pay.Cmp(big.NewRat(least, 1)) >= 0 }
	}
	for _, c := range []struct {
		filter string
		sees   func(job) bool
		fields []int
	}{
		{"pay >= 20", paid(20), []int{1, 2, 3, 5}},
		{"notes != '机密'", func(j job) bool { return !strings.HasSuffix(j.row[7], "机密") }, []int{2, 4}},
		{"pay >= 700", paid(700), every},
		{"id < 400", func(j job) bool { return j.Key.Number < 400 }, []int{0, 3}},
	} {
		t.Run(c.filter, func(t *testing.T) {
			var names []string
			for _, field := range c.fields {
				names = append(names, staffName(field))
			}
			token := sign(t, jwt.MapClaims{"collection": "jobs", "filter": c.filter, "fields": names})
			part := startStaff(t, 1, c.fields, slices.DeleteFunc(slices.Clone(all), func(j job) bool { return !c.sees(j) }))
			same := func(path string) (r jobsReply) {
				wantHead, want := part.do(0, http.MethodGet, path, "")
				gotHead, got := guarded.ask(token, http.MethodGet, path, "")
				require.Equal(t, took.ReplaceAllString(want, ""), took.ReplaceAllString(got, ""), path)
				require.Equal(t, wantHead.StatusCode, gotHead.StatusCode, path)
				// Only a search's reply fits.
				_ = json.Unmarshal([]byte(got), &r)
				return r
			}
			same("/v1/collections")
			same("/v1/collections/other/search")
			for field := range staffFields {
				name := staffName(field)
				for _, parameter := range []string{"facets", "sort", "fields", "distinct"} {
					same(jobsPath + "search" + encode(parameter, name))
				}
				same(jobsPath + "search" + encode("filter", name+" is null or id >= 0"))
				same(jobsPath + "search" + encode("q", "java", "boost", "2:"+name+" is null"))
			}
			for _, q := range []string{"", "机密", "jimi", "jm", "clasified", "kotlni", "-机密", "firm7", "frim12", "机mi", "java j", "notes:", "notes:k", "pyhton", "jaav", "j", "k"} {
				same(jobsPath + "search" + encode("q", q))
				same(jobsPath + "suggest" + encode("q", q, "limit", "3"))
			}
			facets := strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "title" || name == "body" }), ",")
			paged := 0
			for range 40 {
				q, _ := d.query(false)
				q += d.pick("", "", "", " firm7", " OR firm:firm12", " -notes:机密", " title:java", " pay:>=30", "\n机密 classified firm7")
				asked := []string{"q", q, "match", d.pick("all", "any"), "sort", d.pick("", "", "id:desc", "_score,id:desc")}
				same(jobsPath + "export" + encode(append(asked, "format", d.pick("csv", "jsonl"))...))
				same(jobsPath + "search" + encode(append(asked, "highlight", "whole", "crop", "3", "offset", d.pick("0", "2"), "fields", d.pick("", "id", names[0]))...))
				asked = append(asked, "limit", "4", "highlight", "true", "facets", facets, "facet_limit", "5")
				if cursor := same(jobsPath + "search" + encode(asked...)).NextCursor; cursor != "" {
					paged += len(same(jobsPath + "search" + encode(append(asked, "cursor", cursor)...)).Hits)
				}
				same(jobsPath + "suggest" + encode("q", string([]rune(d.tag())[:1])))
				same(fmt.Sprint(jobsPath, "records/", d.IntN(650)))
			}
			require.Greater(t, paged, 5)
		})
	}
}

func TestATokenOnTheShortRouteAndWithAShardMissing(t *testing.T) {
	s := withTags(t, nil, "go", "go", "go|java")
	d := s.door(httpserver.Options{Keys: nodeKeys(t, readKey, "")})
	token := sign(t, jwt.MapClaims{"collection": "users", "filter": "uid != 2 and keywords != 'java'", "fields": []string{"Keywords", "city"}})
	short := "/search" + encode("query", "go", "city", "北京")
	_, body := d.ask(token, http.MethodGet, short, "")
	require.JSONEq(t, `[{"Id": 0, "Uid": 1, "Keywords": "go", "Degree": "", "Gender": "", "City": "北京"}]`, body)
	_, body = d.ask(token, http.MethodGet, short+"&gender=m", "")
	require.Equal(t, `unknown field "gender"; the fields are uid, keywords, city`, body)

	_, body = d.ask(sign(t, jwt.MapClaims{"collection": "users", "fields": []string{}}), http.MethodGet, recordsPath+"/2", "")
	require.JSONEq(t, `{"uid": 2}`, body)
	other := sign(t, jwt.MapClaims{"collection": "jobs"})
	require.Equal(t, http.StatusNotFound, d.status(other, http.MethodGet, short))
	require.Equal(t, http.StatusNotFound, d.status(other, http.MethodGet, recordsPath+"/1"))
	_, body = d.ask(other, http.MethodGet, "/v1/collections", "")
	require.JSONEq(t, `{"collections": []}`, body)

	s.Stop(1)
	for _, path := range []string{searchPath, "/v1/collections/users/suggest?q=g", recordsPath + "/1"} {
		_, body = d.ask(token, http.MethodGet, path, "")
		require.Contains(t, body, "shard 1 has no live copy")
		require.NotContains(t, body, "127.0.0.1")
	}
}

func TestFaultyTokensOpenNothing(t *testing.T) {
	d := withTags(t, nil, "go").door(httpserver.Options{Keys: nodeKeys(t, readKey, writeKey)})
	refused := func(status int, cause, token string) {
		response, body := d.ask(token, http.MethodGet, searchPath, "")
		require.Equal(t, status, response.StatusCode, body)
		require.Contains(t, body, cause)
		require.NotContains(t, body, "gender")
	}
	signed := func(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		require.NoError(t, err)
		return token
	}
	good := jwt.MapClaims{"collection": "users", "sub": "7", "iat": time.Now().Unix(), "aud": "app"}
	require.Equal(t, http.StatusOK, d.status(sign(t, good), http.MethodGet, searchPath))
	require.Equal(t, http.StatusOK, d.status(sign(t, jwt.MapClaims{"collection": "users", "sub": 7, "jti": 8}), http.MethodGet, searchPath))
	refused(401, "wrong", signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, good))
	refused(401, "wrong", signed(jwt.SigningMethodHS512, []byte(readKey), good))
	refused(401, "wrong", signed(jwt.SigningMethodHS256, []byte(writeKey), good))
	refused(401, "exp claim is required", signed(jwt.SigningMethodHS256, []byte(readKey), jwt.MapClaims{"collection": "users"}))
	refused(401, "no collection", sign(t, jwt.MapClaims{}))
	for _, c := range []struct {
		status       int
		cause, claim string
		value        any
	}{
		{401, "expired", "exp", time.Now().Unix() - 1}, {401, "exp", "exp", 0}, {401, "not valid yet", "nbf", time.Now().Unix() + 600},
		{401, "milliseconds", "exp", time.Now().Add(-24 * time.Hour).UnixMilli()}, {401, "milliseconds", "exp", time.Now().UnixNano()}, {401, "milliseconds", "exp", 1e30},
		{401, "filters", "filters", "uid = 1"}, {401, "empty", "filter", nil}, {401, "empty", "filter", " "}, {401, "array", "fields", "city"},
		{403, "do not fit", "filter", "town = 1"}, {403, "do not fit", "fields", []string{"town"}},
	} {
		refused(c.status, c.cause, sign(t, jwt.MapClaims{"collection": "users", c.claim: c.value}))
	}
}
