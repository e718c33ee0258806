package shard

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/forward"
	"bole/index/internal/shardapi"
)

func TestWhatTheDiskRefusesStaysOutOfThePostings(t *testing.T) {
	s, err := Open(t.TempDir(), schema.Users(), 0, identity())
	require.NoError(t, err)
	defer s.Close()
	person := func(key uint64, tag string) schema.Record {
		return schema.Record{Key: schema.Key{Number: key}, Values: []string{tag, "", "", ""}}
	}
	update := s.Update()
	require.NoError(t, update.Put(person(1, "old")))
	require.NoError(t, update.Put(person(2, "old")))
	require.NoError(t, update.Commit())
	require.NoError(t, s.MarkLoaded())

	s.KeepFree(math.MaxInt64 / 2)
	update = s.Update()
	require.ErrorIs(t, update.Put(person(1, "new")), forward.ErrFull)
	require.ErrorIs(t, update.Delete(schema.Key{Number: 2}), forward.ErrFull)
	require.ErrorIs(t, update.Put(person(3, "new")), forward.ErrFull)
	require.NoError(t, update.Commit())

	page, err := s.Search(t.Context(), &shardapi.SearchRequest{Selection: shardapi.Selection{Query: query.Query{Match: query.And()}, Limit: 10, Eager: 10}})
	require.NoError(t, err)
	require.Len(t, page.Hits, 2)
	for _, hit := range page.Hits {
		require.Contains(t, string(hit.Record.JSON), "old")
	}
}
