package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/table"
)

func TestWriterKeepsTheTablesSizeAndItsMarkers(t *testing.T) {
	const rows, wanted = 60, 4
	db, err := table.Open("sqlite:"+filepath.Join(t.TempDir(), "bole.db"), true)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Create(t.Context(), schema.Users()))
	for i := range rows {
		_, err := db.SQL().Exec("INSERT INTO user (uid, keywords) VALUES (?, ?)", 2*i, fmt.Sprint("tag", i))
		require.NoError(t, err)
	}
	w, err := newWriter(t.Context(), db, usersTable, 1)
	require.NoError(t, err)

	var markers []marker
	stop := make(chan struct{})
	result, err := w.run(t.Context(), stop, func(m marker) {
		markers = append(markers, m)
		if len(markers) == wanted {
			close(stop)
		}
	})
	require.NoError(t, err)
	require.Greater(t, result.rows, int64((wanted-1)*markEvery*transactionRows))

	after, err := readContents(t.Context(), db, usersTable)
	require.NoError(t, err)
	require.Len(t, after.keys, rows)
	require.ElementsMatch(t, w.keys, after.keys)
	for _, m := range markers {
		require.True(t, strings.HasPrefix(after.tags[slices.Index(after.keys, m.key)], m.tag+"|"))
	}
}
