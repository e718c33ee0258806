package index_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/indextest"
)

// fanoutCase is a search of one local shard and two remote ones.
type fanoutCase struct {
	name    string
	request search.Request
	// maxAllocs covers all three nodes. It leaves a margin for the race detector, which adds
	// about a tenth, but one more allocation for each hit on each shard exceeds it.
	maxAllocs float64
}

func fanoutCases() []fanoutCase {
	tagged := query.Query{Match: query.Node{Op: query.OpContains, Text: "t1"}}
	return []fanoutCase{
		{"page", search.Request{Query: tagged, Limit: 20}, 150},
		{"facets", search.Request{Query: tagged, Limit: 20, Facets: []string{"city"}, FacetLimit: 20}, 215},
		{"fetch", search.Request{Query: tagged, Offset: 20, Limit: 20}, 255},
	}
}

// startFanout returns a function that runs one search on a new cluster of three nodes.
func startFanout(tb testing.TB) func(testing.TB, *search.Request) {
	records := make([]schema.Record, 3000)
	for i := range records {
		city := fmt.Sprint("c", i%29)
		records[i] = schema.Record{Key: schema.Key{Number: uint64(i)}, Values: []string{fmt.Sprintf("t%d|go", i%7), "", "", city}}
	}
	backend := indextest.Start(tb, indextest.SQLite(tb, records), nil, 3).Backend(0, "users")
	return func(tb testing.TB, request *search.Request) {
		result, err := backend.Search(tb.Context(), request)
		if err != nil || len(result.Hits) != request.Limit {
			tb.Fatalf("the search gave %v, %v", result, err)
		}
	}
}

func BenchmarkFanout(b *testing.B) {
	run := startFanout(b)
	for _, c := range fanoutCases() {
		b.Run(c.name, func(b *testing.B) {
			run(b, &c.request)
			b.ReportAllocs()
			for b.Loop() {
				run(b, &c.request)
			}
		})
	}
}

func TestAFanoutAllocatesLittle(t *testing.T) {
	run := startFanout(t)
	for _, c := range fanoutCases() {
		// The count includes the nodes' background work and, under the race detector, what
		// sync.Pool drops at random. The least of many single runs has neither.
		least := testing.AllocsPerRun(1, func() { run(t, &c.request) })
		for range 200 {
			least = min(least, testing.AllocsPerRun(1, func() { run(t, &c.request) }))
		}
		t.Logf("%s: %v allocations", c.name, least)
		assert.LessOrEqual(t, least, c.maxAllocs, c.name)
	}
}
