package httpserver_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/index/indextest"
)

func TestSearchAgreesWithAPlainScan(t *testing.T) {
	for _, shards := range []int{1, 2, 3, 5} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(7, uint64(shards)))}
			all, records := d.profiles(3000)
			startSite(t, indextest.SQLite(t, records), nil, shards).compareWithScan(d, all, 150)
		})
	}
}

func (s *site) compareWithScan(d dice, all []profile, rounds int) {
	t, answered := s.t, 0
	for range rounds {
		q, score := d.query()
		filter, keep := "", every()
		if d.IntN(3) > 0 {
			filter, keep = d.filter(2)
		}
		want, node := scan(all, score, keep), d.IntN(len(s.urls))
		offset, limit := d.IntN(2)*d.IntN(50), d.IntN(60)
		got := s.search(node, "q", q, "filter", filter, "offset", strconv.Itoa(offset), "limit", strconv.Itoa(limit))
		asked := fmt.Sprintf("q=%s filter=%s", q, filter)
		require.Equal(t, len(want), got.Total, asked)
		page := want[min(offset, len(want)):min(offset+limit, len(want))]
		require.Equal(t, keysOf(page), got.ids(), asked)
		for i, hit := range got.Hits {
			require.InDelta(t, page[i].score, hit.Score, 0, asked)
			record, err := schema.Users().DecodeJSON(hit.Record)
			require.NoError(t, err)
			require.Equal(t, page[i].Record, record)
		}
		if len(want) > 0 {
			answered++
		}
		if city := d.skewed(cities); q != "" {
			inCity := scan(all, score, func(p *profile) bool { return p.city == city && p.gender == "女" })
			require.Equal(t, keysOf(inCity), s.short(node, "query", q, "city", city, "gender", "female"), asked)
		}
	}
	require.Greater(t, answered, rounds/3, "too few of the random queries find anything")
}
