package httpserver_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/status"
	"bole/common/table"
	"bole/common/testkit/sqltest"
	"bole/index/indextest"
)

const recordsPath = "/v1/collections/users/records"

func onBothDatabases(t *testing.T, run func(*testing.T, *table.DB)) {
	t.Run("SQLite", func(t *testing.T) { run(t, indextest.SQLite(t, nil)) })
	t.Run("MariaDB", func(t *testing.T) { run(t, indextest.Database(t, sqltest.MariaDB(t).DSN, nil)) })
}

func (s *site) write(node int, method, path, body string) string {
	response, text := s.do(node, method, path, body)
	require.Equal(s.t, http.StatusOK, response.StatusCode, text)
	return text
}

func TestAnAnsweredWriteIsSeenFromEveryNode(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *table.DB) {
		s := startSite(t, db, nil, 3)
		for i := range 30 {
			key, tag := uint64(4294967290+i%5), fmt.Sprint("v", i)
			path := fmt.Sprint(recordsPath, "/", key)
			s.write(i%3, http.MethodPut, path, `{"keywords": ["`+tag+`"], "city": "厦门市", "gender": "F"}`)
			require.Equal(t, []uint64{key}, s.short((i+1)%3, "query", tag, "city", "厦门"))
			require.JSONEq(t, fmt.Sprintf(`{"uid": %d, "keywords": [%q], "gender": "女", "degree": "", "city": "厦门"}`, key, tag), s.write(0, http.MethodGet, path, ""))
			if i%2 == 0 {
				s.write(i%3, http.MethodDelete, path, "")
				require.Empty(t, s.short((i+2)%3, "query", tag, "city", "厦门"))
				s.refuses(404, "no record has the uid", http.MethodGet, path, "")
				s.refuses(404, "no record has the uid", http.MethodDelete, path, "")
			}
		}
	})
}

func TestABatchIsAllOrNoneAndNamesItsBadLine(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, db *table.DB) {
		rule := "CREATE TRIGGER no_13 BEFORE INSERT ON user WHEN NEW.uid = 13 BEGIN SELECT RAISE(ABORT, 'unlucky'); END"
		if db.MySQL() != nil {
			rule = "ALTER TABLE user ADD CONSTRAINT unlucky CHECK (uid <> 13)"
		}
		_, err := db.SQL().Exec(rule)
		require.NoError(t, err)
		s := startSite(t, db, nil, 3)
		const good = "\ufeff{\"uid\": 1}\r\n\r\n{\"uid\": \"2\", \"keywords\": \"a|b\"}\r\n"
		for cause, line := range map[string]string{
			"not a JSON object": `{"uid": 3`, "unknown field": `{"uid": 3, "name": "x"}`, "uid is empty": `{}`, "scientific": `{"uid": 9.00123E+17}`,
			"the limit is 191": `{"uid": 3, "city": "` + strings.Repeat("京", 200) + `"}`, "unlucky": `{"uid": 13}`,
		} {
			s.refuses(400, cause, http.MethodPost, recordsPath, good+line+"\n{\"uid\": 4}")
			s.refuses(400, "line 4: ", http.MethodPost, recordsPath, good+line+"\n{\"uid\": 4}")
		}
		s.refuses(404, "no record", http.MethodGet, recordsPath+"/1", "")
		s.refuses(400, "the path's is 1", http.MethodPut, recordsPath+"/1", `{"uid": 2}`)
		s.refuses(400, "whole number", http.MethodPut, recordsPath+"/4294967296", `{}`)
		s.refuses(413, "100000 records", http.MethodPost, recordsPath, strings.Repeat("{\"uid\":1}\n", 100_001))
		require.Contains(t, s.write(0, http.MethodPost, recordsPath, good), `"added":2`)
		require.Contains(t, s.write(0, http.MethodPost, recordsPath, good), `"unchanged":2`)
		require.Equal(t, []uint64{1, 2}, s.search(2).ids())
		if db.MySQL() != nil {
			_, err = db.SQL().Exec("ALTER TABLE user ENGINE=MyISAM")
			require.NoError(t, err)
			s.refuses(400, "no transactions", http.MethodPost, recordsPath, good)
		}
	})
}

func TestAWriteToAShardThatIsDownIsStoredAndSaysSo(t *testing.T) {
	s := withTags(t, nil, "go")
	s.Stop(1)
	response, body := s.do(0, http.MethodPut, recordsPath+"/4", `{"keywords": ["go"]}`)
	require.Equal(t, http.StatusAccepted, response.StatusCode)
	require.Contains(t, body, `"searchable":false,"missing_shards":[1],"message":"stored, but not yet searchable`)
	var cluster status.Cluster
	s.get(0, "/v1/cluster", &cluster)
	require.Equal(t, []any{false, status.Down, status.Ready}, []any{cluster.Nodes[1].Up, cluster.Shards[1].State, cluster.Shards[2].State})
	s.Restart(1)
	require.Equal(t, []uint64{1, 4}, s.search(0, "q", "go").ids())
}

func TestAPageOfAnotherSiteCannotWrite(t *testing.T) {
	s := withTags(t, nil, "go")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.urls[0]+recordsPath, strings.NewReader(`{"uid": 5}`))
	require.NoError(t, err)
	request.Header.Set("Sec-Fetch-Site", "cross-site")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusForbidden, response.StatusCode)
	require.Equal(t, 1, s.search(0).Total)
}

func TestSearchAgreesWithAPlainScanAfterWrites(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(11, 12))}
	all, records := d.profiles(8000)
	s := startSite(t, indextest.SQLite(t, records), nil, 2)
	for _, size := range []int{270, 8, 8, 3000} {
		var batch []byte
		for range size {
			i := d.IntN(len(all))
			all[i] = d.profile(all[i].Key.Number)
			batch = append(schema.Users().AppendJSON(batch, all[i].Record, nil), '\n')
		}
		s.write(0, http.MethodPost, recordsPath, string(batch))
		gone := d.IntN(len(all))
		s.write(1, http.MethodDelete, fmt.Sprint(recordsPath, "/", all[gone].Key.Number), "")
		all = slices.Delete(all, gone, gone+1)
		s.compareWithScan(d, all, 15)
	}
}
