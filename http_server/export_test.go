package httpserver_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/common/table"
	"bole/doc2db"
	"bole/index"
	"bole/index/indextest"
)

func TestAnExportReadsBackToTheSameRecords(t *testing.T) {
	var records []schema.Record
	for i, text := range []string{"Java|后端", "=cmd()|x", "+1", "-2", "@SUM(A1)", "'=a", "'b", `说"好", 好;`, "两\n行\t🚀", "", "007"} {
		records = append(records, schema.Record{Key: schema.Key{Number: uint64(i) << 28}, Values: []string{text, "", "硕士", text}})
	}
	s := startSite(t, indextest.SQLite(t, records), nil, 3)
	for _, format := range []string{"csv", "jsonl"} {
		response, body := s.do(0, http.MethodGet, "/v1/collections/users/export?format="+format, "")
		require.Equal(t, "attachment; filename=users."+format, response.Header.Get("Content-Disposition"))
		if format == "csv" {
			require.True(t, strings.HasPrefix(body, "\ufeffuid,keywords,gender,degree,city\n"))
			rows, err := csv.NewReader(strings.NewReader(body)).ReadAll()
			require.NoError(t, err)
			for _, row := range rows {
				require.NotRegexp(t, `^[=+@-]`, row[1])
			}
		}
		dir := t.TempDir()
		file := filepath.Join(dir, "users."+format)
		require.NoError(t, os.WriteFile(file, []byte(body), 0o600))
		var output bytes.Buffer
		dsn := "sqlite:" + filepath.Join(dir, "bole.db")
		require.Zero(t, doc2db.Run(t.Context(), []string{"-dsn", dsn, file}, nil, &output, &output), output.String())
		users, err := indextest.Database(t, dsn, nil).Table(t.Context(), schema.Users())
		require.NoError(t, err)
		var back []schema.Record
		_, err = users.Scan(t.Context(), table.Slice{Of: 1}, func(record schema.Record) error {
			back = append(back, schema.Record{Key: record.Key, Values: record.Values})
			return nil
		})
		require.NoError(t, err)
		require.ElementsMatch(t, records, back)
	}
	_, body := s.do(0, http.MethodGet, "/v1/collections/users/export?q=java&fields=degree", "")
	require.Equal(t, "\ufeffuid,degree\n0,硕士\n", body)
}

func TestAStreamGoesOnFromAnotherCopy(t *testing.T) {
	records := make([]schema.Record, 2500)
	for i := range records {
		records[i] = schema.Record{Key: schema.Key{Number: uint64(i)}, Values: []string{"go", "", "", ""}}
	}
	c := indextest.Start(t, indextest.SQLite(t, records), nil, 3, func(o *index.Options) { o.Replicas = 2 })
	pages, next := c.Backend(0, "users").Scan(&search.ScanRequest{Query: query.Query{Match: query.And()}}), uint64(0)
	for more := true; more; c.Stop(1) {
		page, err := pages.Next(t.Context())
		require.NoError(t, err)
		for _, hit := range page.Hits {
			require.Contains(t, string(hit.Record.JSON), fmt.Sprintf(`"uid":%d,`, next))
			next++
		}
		more = page.More
	}
	require.EqualValues(t, len(records), next)
}
