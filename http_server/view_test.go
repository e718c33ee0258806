package httpserver_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/index/indextest"
)

func TestAViewIsReadButNotWritten(t *testing.T) {
	db := indextest.SQLite(t, []schema.Record{{Key: schema.Key{Number: 1}, Values: []string{"Go", "", "", "北京"}}})
	_, err := db.SQL().Exec("CREATE VIEW places AS SELECT uid AS id, city FROM user")
	require.NoError(t, err)
	settings, err := config.Parse([]byte("collections: {places: {fields: {city: {type: enum}}}}"))
	require.NoError(t, err)
	s := startSite(t, db, settings, 1)
	const path = "/v1/collections/places/records/1"
	s.refuses(403, "it is a view", http.MethodPut, path, `{"city": "上海"}`)
	s.refuses(403, "it is a view", http.MethodDelete, path, "")
	require.JSONEq(t, `{"id": 1, "city": "北京"}`, s.write(0, http.MethodGet, path, ""))
}
