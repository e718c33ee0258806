package shard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/index/internal/shardapi"
)

// The sizes reach each way of ranking: many or few matches, of which many, few or none have every bonus.
func TestPagesAgreeWithScoringEveryRecord(t *testing.T) {
	m := newModel(t, t.TempDir(), 8000)
	defer m.Close()
	m.change(300, 32_000)
	anyOf := func(n int) (tags []string, node query.Node) {
		var nodes []query.Node
		for _, i := range m.random.Perm(400)[:n] {
			tags = append(tags, fmt.Sprint("工程师", i))
			nodes = append(nodes, query.Node{Op: query.OpContains, Text: tags[len(tags)-1]})
		}
		return tags, query.Or(nodes...)
	}
	for _, matching := range []int{2, 40, 400} {
		for _, rewarded := range []int{3, 100, 400} {
			matched, match := anyOf(matching)
			favoured, favour := anyOf(rewarded)
			request := shardapi.Selection{Limit: 7, Query: query.Query{Match: match, Base: 1, Bonuses: []query.Bonus{
				{When: favour, Points: 2}, {When: query.Node{Op: query.OpContains, Text: "t1"}, Points: 4}}}}
			var want []shardapi.Hit
			for key, record := range m.records {
				first, second, _ := strings.Cut(record.Values[0], "|")
				if !slices.Contains(matched, first) {
					continue
				}
				hit := shardapi.Hit{Key: schema.Key{Number: key}, Score: 1}
				if slices.Contains(favoured, first) {
					hit.Score += 2
				}
				if second == "t1" {
					hit.Score += 4
				}
				want = append(want, hit)
			}
			slices.SortFunc(want, func(a, b shardapi.Hit) int {
				return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Key.Number, b.Key.Number))
			})
			require.Greater(t, len(want), request.Limit)
			for from := 0; from < len(want); from += 1 + len(want)/40 {
				if from > 0 {
					request.After = &want[from-1]
				}
				result, err := m.Search(t.Context(), &shardapi.SearchRequest{Selection: request})
				require.NoError(t, err)
				var got []shardapi.Hit
				for _, hit := range result.Hits {
					got = append(got, shardapi.Hit{Key: hit.Key, Score: hit.Score})
				}
				require.Equal(t, want[from:min(from+request.Limit, len(want))], got, "%d and %d tags, from %d", matching, rewarded, from)
			}
		}
	}
}
