package shard

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/testkit/corpus"
	"bole/index/internal/shardapi"
)

// shardSearch returns a search for a page of one word in one city, with its records.
func shardSearch(tb testing.TB, records int) func() {
	s, err := Open(tb.TempDir()+"/shard", schema.Users(), 0, identity())
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, s.Close()) })
	update := s.Update()
	for profile := range corpus.Generate(1, records) {
		require.NoError(tb, update.Put(schema.Record{Key: schema.Key{Number: uint64(profile.UID)}, Values: []string{strings.Join(profile.Tags, "|"), profile.Gender, profile.Degree, profile.City}}))
	}
	require.NoError(tb, update.Commit())
	require.NoError(tb, s.MarkLoaded())
	match := query.And(query.Node{Op: query.OpContains, Text: "java"}, query.Node{Op: query.OpIs, Field: "city", Text: "北京"})
	request := &shardapi.SearchRequest{Selection: shardapi.Selection{Query: query.Query{Match: match}, Limit: 20, Eager: 20}}
	return func() {
		if result, err := s.Search(tb.Context(), request); err != nil || len(result.Hits) == 0 || result.Hits[0].Record == nil {
			tb.Fatal("the search found nothing: ", err)
		}
	}
}

func BenchmarkShard(b *testing.B) {
	run := shardSearch(b, 300_000)
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
}

func TestAShardSearchAllocatesLittle(t *testing.T) {
	require.LessOrEqual(t, testing.AllocsPerRun(20, shardSearch(t, 20_000)), 25.0)
}
