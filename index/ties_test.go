package index_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/indextest"
)

// plainCounts returns the most used tags of some records, each in its most used spelling.
func plainCounts(records []schema.Record, prefix string, limit int) []search.Count {
	spellings := map[string]map[string]int{}
	for _, record := range records {
		for tag := range strings.SplitSeq(record.Values[0], "|") {
			if folded := strings.ToLower(tag); strings.HasPrefix(folded, prefix) {
				if spellings[folded] == nil {
					spellings[folded] = map[string]int{}
				}
				spellings[folded][tag]++
			}
		}
	}
	var counts []search.Count
	for _, uses := range spellings {
		group := search.Count{Value: slices.MinFunc(slices.Collect(maps.Keys(uses)), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })}
		for _, count := range uses {
			group.Count += count
		}
		counts = append(counts, group)
	}
	slices.SortFunc(counts, func(a, b search.Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Value, b.Value)) })
	return counts[:min(limit, len(counts))]
}

func TestCountsThatTieAgreeWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	records := make([]schema.Record, 2400)
	for i := range records {
		// Tags that occur once; on every shard once; and a few times by chance. All come in two spellings.
		tags := []string{fmt.Sprint("u", random.Uint64()), fmt.Sprint("t", i/3*7919%800), fmt.Sprint("r", random.IntN(4000))}
		for j, tag := range tags {
			if random.IntN(3) == 0 {
				tags[j] = strings.ToUpper(tag)
			}
		}
		records[i] = schema.Record{Key: schema.Key{Number: uint64(i)}, Values: []string{strings.Join(tags, "|"), "", "", fmt.Sprint("城", random.IntN(7))}}
	}
	db := indextest.SQLite(t, records)
	for _, nodes := range []int{1, 3} {
		c := indextest.Start(t, db, nil, nodes)
		backend := c.Backend(0, "users")
		check := func() {
			for _, limit := range []int{1, 7, 100} {
				for _, city := range []string{"", "城3"} {
					match, matched := query.And(), records
					if city != "" {
						match = query.Node{Op: query.OpIs, Field: "city", Text: city}
						matched = slices.DeleteFunc(slices.Clone(records), func(r schema.Record) bool { return r.Values[3] != city })
					}
					found, err := backend.Search(t.Context(), &search.Request{Query: query.Query{Match: match}, Facets: []string{"keywords"}, FacetLimit: limit})
					require.NoError(t, err)
					require.Equal(t, plainCounts(matched, "", limit), found.Facets[0].Values, "%d nodes, city %q", nodes, city)
				}
				for _, prefix := range []string{"u", "t", "r", "r12", ""} {
					found, err := backend.Suggest(t.Context(), &search.SuggestRequest{Mode: search.Complete, Text: prefix, Limit: limit})
					require.NoError(t, err)
					require.Equal(t, plainCounts(records, prefix, limit), found.Tags, "%d nodes, prefix %q", nodes, prefix)
				}
			}
		}
		check()
		// Changed records make a second segment, and deleted ones in the first.
		var keys []schema.Key
		for i := range records[:120] {
			records[i].Values[0], keys = records[random.IntN(len(records))].Values[0], append(keys, records[i].Key)
		}
		users, err := db.Table(t.Context(), schema.Users())
		require.NoError(t, err)
		require.NoError(t, users.Upsert(t.Context(), records[:120]))
		require.Nil(t, c.Nodes[0].Refresh(t.Context(), schema.Users(), keys))
		check()
	}
}
