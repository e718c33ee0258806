package httpserver_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/schema"
	"bole/index/indextest"
)

func TestSearchAgreesWithAPlainScan(t *testing.T) {
	for _, shards := range []int{1, 2, 3, 5} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(7, uint64(shards)))}
			all, records := d.profiles(3000)
			startSite(t, indextest.SQLite(t, records), nil, shards).compareWithScan(d, all, 40)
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
		if got.CorrectedQ != "" {
			require.Empty(t, scan(all, score, every()), asked)
			continue
		}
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
		s.compareFacets(d, want, "q", q, "filter", filter)
		s.compareCursors(d, want, "q", q, "filter", filter)
		s.compareAny(d, all)
		s.compareSuggestions(d, all)
		if city := d.skewed(cities); q != "" {
			inCity := scan(all, score, func(p *profile) bool { return p.city == city && p.gender == "女" })
			require.Equal(t, keysOf(inCity), s.short(node, "query", q, "city", city, "gender", "female"), asked)
		}
	}
	require.Greater(t, answered, rounds/3, "too few of the random queries find anything")
}

// countValues counts each profile once for each folded value, and shows the most used spelling.
func countValues(found []scored, limit int, values func(*profile) []string) []count {
	spellings := map[string]map[string]int{}
	for _, match := range found {
		seen := map[string]bool{"": true}
		for _, value := range values(match.profile) {
			if folded := fold.String(value); !seen[folded] {
				seen[folded] = true
				if spellings[folded] == nil {
					spellings[folded] = map[string]int{}
				}
				spellings[folded][value]++
			}
		}
	}
	counts := []count{}
	for _, uses := range spellings {
		total := count{Value: slices.MinFunc(slices.Collect(maps.Keys(uses)), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })}
		for _, n := range uses {
			total.Count += n
		}
		counts = append(counts, total)
	}
	slices.SortFunc(counts, func(a, b count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Value, b.Value)) })
	return counts[:min(limit, len(counts))]
}

func (s *site) compareFacets(d dice, want []scored, params ...string) {
	limit := []int{0, 1, 3, 20, 1000}[d.IntN(5)]
	got := s.search(0, append(params, "limit", "0", "facets", "city,keywords,degree", "facet_limit", strconv.Itoa(limit))...)
	require.Equal(s.t, map[string][]count{
		"city":     countValues(want, limit, func(p *profile) []string { return []string{p.city} }),
		"degree":   countValues(want, limit, func(p *profile) []string { return []string{p.degree} }),
		"keywords": countValues(want, limit, func(p *profile) []string { return p.stored }),
	}, got.Facets, params)
}

func (s *site) compareCursors(d dice, want []scored, params ...string) {
	place := func(degrees, degree string) int { return slices.Index(strings.Split(degrees, " "), degree) }
	unknownLast := func(city string) string { return cmp.Or(city, "\U0010ffff") }
	orders := map[string]func(a, b scored) int{
		"":         func(a, b scored) int { return b.score - a.score },
		"uid:desc": func(a, b scored) int { return cmp.Compare(b.Key, a.Key) },
		"degree:desc,city": func(a, b scored) int {
			const order = "博士 硕士 本科 大专 高中 学历不限 "
			return cmp.Or(place(order, a.degree)-place(order, b.degree), cmp.Compare(unknownLast(a.city), unknownLast(b.city)))
		},
		"degree:asc,uid:desc": func(a, b scored) int {
			const order = "大专 本科 硕士 博士 学历不限 高中 "
			return cmp.Or(place(order, a.degree)-place(order, b.degree), cmp.Compare(b.Key, a.Key))
		},
	}
	sort := d.pick(append(slices.Sorted(maps.Keys(orders)), "")...)
	want = slices.SortedFunc(slices.Values(want), func(a, b scored) int { return cmp.Or(orders[sort](a, b), cmp.Compare(a.Key, b.Key)) })
	limit, got := strconv.Itoa(min(1+len(want)/(4+d.IntN(4)), 1000)), []uint64{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := s.search(d.IntN(len(s.urls)), append(params, "sort", sort, "limit", limit, "cursor", cursor, "fields", "uid")...)
		require.Equal(s.t, len(want), page.Total)
		require.True(s.t, len(page.Hits) > 0 || len(want) == 0)
		for i, hit := range page.Hits {
			require.InDelta(s.t, want[len(got)+i].score, hit.Score, 0)
		}
		got, cursor = append(got, page.ids()...), page.NextCursor
	}
	require.Equal(s.t, keysOf(want), got, "%v sort=%s", params, sort)
}

func (s *site) compareAny(d dice, all []profile) {
	words := strings.Fields("java go 开发 c++ 学习 html 工程师 岗")
	d.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	words = words[:1+d.IntN(4)]
	want := scan(all, func(p *profile) (score int, _ bool) {
		for _, word := range words {
			if slices.Contains(p.folded, word) {
				score += 101
			} else if has(word, false)(p) {
				score += 100
			}
		}
		return score, score > 0
	}, not(has("外包", false)))
	got := s.search(0, "q", strings.Join(words, "，")+" -外包", "match", "any", "limit", "100")
	require.Equal(s.t, len(want), got.Total, words)
	require.Equal(s.t, keysOf(want[:min(100, len(want))]), got.ids(), words)
}

func (s *site) suggestions(q string, limit int) []count {
	var reply struct{ Suggestions []count }
	s.get(0, "/v1/collections/users/suggest"+encode("q", q, "limit", strconv.Itoa(limit)), &reply)
	return reply.Suggestions
}

func (s *site) compareSuggestions(d dice, all []profile) {
	// None of these can be read as the pinyin of a tag.
	q, limit := d.pick("", "ＰＹＴＨＯ", "工程", "c+", ".n", "html", "發", "🚀", "java开"), 1+d.IntN(15)
	want := countValues(scan(all, func(*profile) (int, bool) { return 0, true }, every()), limit, func(p *profile) []string {
		return slices.DeleteFunc(slices.Clone(p.stored), func(tag string) bool {
			return !tagContains(fold.String(tag), fold.String(q), true)
		})
	})
	require.Equal(s.t, want, s.suggestions(q, limit), q)
}
