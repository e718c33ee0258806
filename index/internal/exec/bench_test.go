package exec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/testkit/corpus"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// segmentSearch returns a search for a page of typed words in one city, with or without a facet.
func segmentSearch(tb testing.TB, records int, facet bool) func() {
	builder := segment.NewBuilder(schema.Users(), segfile.Dir{})
	for profile := range corpus.Generate(1, records) {
		builder.Add(schema.Record{Key: schema.Key{Number: uint64(profile.UID)}, Values: []string{strings.Join(profile.Tags, "|"), profile.Gender, profile.Degree, profile.City}}, 0)
	}
	segments, work := []*segment.LiveSegment{mustBuild(tb, builder).AllLive()}, new(Workspace)
	q, err := query.NewParser(pairs{}, nil).Parse("java 开发", query.MatchAll)
	require.NoError(tb, err)
	request := &shardapi.Selection{Query: q.Where(query.Node{Op: query.OpIs, Field: "city", Text: "北京"}), Limit: 20}
	return func() {
		best := &TopK{Request: request}
		collectors := []Collector{new(Count), best, &Facet{Field: 2}}
		if !facet {
			collectors = collectors[:2]
		}
		if err := Search(tb.Context(), work, segments, &request.Query.Match, collectors...); err != nil || len(best.Hits()) == 0 {
			tb.Fatal("the search found nothing: ", err)
		}
	}
}

func BenchmarkSegment(bench *testing.B) {
	for name, facet := range map[string]bool{"page": false, "facet": true} {
		run := segmentSearch(bench, 300_000, facet)
		bench.Run(name, func(bench *testing.B) {
			bench.ReportAllocs()
			for bench.Loop() {
				run()
			}
		})
	}
}

func TestASegmentSearchAllocatesLittle(t *testing.T) {
	require.LessOrEqual(t, testing.AllocsPerRun(20, segmentSearch(t, 20_000, true)), 25.0)
}
