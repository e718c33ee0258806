package httpserver_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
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
		q, score := d.query(true)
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
			require.InDelta(t, page[i].score%tier, hit.Score, 0, asked)
			record, err := schema.Users().DecodeJSON(hit.Record)
			require.NoError(t, err)
			require.Equal(t, page[i].Record, record)
		}
		if len(want) > 0 {
			answered++
		}
		s.compareFacets(d, want, "q", q, "filter", filter)
		s.compareCursors(d, want, "q", q, "filter", filter)
		s.compareBoostsAndGroups(d, want, "q", q, "filter", filter)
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
	const byPinyin = "O'Fallon 北京 大理 拉萨 芒市 上海 深圳 乌鲁木齐 西安 厦门 "
	orders := map[string]func(a, b scored) int{
		"":         func(a, b scored) int { return b.score - a.score },
		"uid:desc": func(a, b scored) int { return cmp.Compare(b.Key.Number, a.Key.Number) },
		"degree:desc,city": func(a, b scored) int {
			const order = "博士 硕士 本科 大专 高中 学历不限 "
			return cmp.Or(place(order, a.degree)-place(order, b.degree), place(byPinyin, a.city)-place(byPinyin, b.city))
		},
		"_score,city:asc": func(a, b scored) int { return cmp.Or(b.score-a.score, place(byPinyin, a.city)-place(byPinyin, b.city)) },
		"city,_score:asc,uid:desc": func(a, b scored) int {
			return cmp.Or(place(byPinyin, a.city)-place(byPinyin, b.city), a.score-b.score, cmp.Compare(b.Key.Number, a.Key.Number))
		},
		"degree:asc,uid:desc": func(a, b scored) int {
			const order = "高中 大专 本科 硕士 博士 学历不限 "
			return cmp.Or(place(order, a.degree)-place(order, b.degree), cmp.Compare(b.Key.Number, a.Key.Number))
		},
	}
	sort := d.pick(append(slices.Sorted(maps.Keys(orders)), "")...)
	want = slices.SortedFunc(slices.Values(want), func(a, b scored) int { return cmp.Or(orders[sort](a, b), cmp.Compare(a.Key.Number, b.Key.Number)) })
	limit, got := strconv.Itoa(min(1+len(want)/(4+d.IntN(4)), 1000)), []uint64{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := s.search(d.IntN(len(s.urls)), append(params, "sort", sort, "limit", limit, "cursor", cursor, "fields", "uid")...)
		require.Equal(s.t, len(want), page.Total)
		require.True(s.t, len(page.Hits) > 0 || len(want) == 0)
		for i, hit := range page.Hits {
			require.InDelta(s.t, want[len(got)+i].score%tier, hit.Score, 0)
		}
		got, cursor = append(got, page.ids()...), page.NextCursor
	}
	require.Equal(s.t, keysOf(want), got, "%v sort=%s", params, sort)
}

func (s *site) compareBoostsAndGroups(d dice, matches []scored, params ...string) {
	filter, boosted := d.filter(1)
	want, sizes := slices.Clone(matches), map[string]int{}
	unscored := !slices.ContainsFunc(want, func(match scored) bool { return match.score > 0 })
	for i := range want {
		sizes[want[i].city]++
		if unscored {
			return
		}
		if boosted(want[i].profile) {
			want[i].score += 2 * (want[i].score % tier)
		}
	}
	slices.SortFunc(want, func(a, b scored) int { return cmp.Or(b.score-a.score, cmp.Compare(a.Key.Number, b.Key.Number)) })
	params = append(params, "boost", "3:"+filter)
	first := s.search(0, append(params, "limit", "7")...)
	if first.NextCursor != "" {
		first.Hits = append(first.Hits, s.search(0, append(params, "limit", "50", "cursor", first.NextCursor)...).Hits...)
	}
	require.Equal(s.t, keysOf(want[:min(57, len(want))]), first.ids(), params)

	seen := map[string]bool{}
	leaders := slices.DeleteFunc(want, func(match scored) bool {
		repeated := seen[match.city]
		seen[match.city] = match.city != ""
		return repeated
	})
	offset, limit := min(d.IntN(4), len(leaders)), 1+d.IntN(14)
	leaders = leaders[offset:min(offset+limit, len(leaders))]
	got := s.search(0, append(params, "distinct", "city", "offset", strconv.Itoa(offset), "limit", strconv.Itoa(limit))...)
	require.Equal(s.t, []any{len(matches), keysOf(leaders), ""}, []any{got.Total, got.ids(), got.NextCursor}, params)
	sizes[""] = 1
	for i, hit := range got.Hits {
		require.Equal(s.t, sizes[leaders[i].city], hit.GroupSize, params)
		require.InDelta(s.t, leaders[i].score%tier, hit.Score, 0, params)
	}
}

// compareAny holds each score against the rarity of the words, and the order against the scores.
func (s *site) compareAny(d dice, all []profile) {
	words := strings.Fields("java 开发 学习 html 工程师 岗 上海")
	d.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	words = words[:1+d.IntN(4)]
	scores := map[uint64]float64{}
	for _, word := range words {
		holders := scan(all, func(p *profile) (int, bool) { return 0, whole(word)(p) }, every())
		rarity := math.Log(1 + (float64(len(all)-len(holders))+0.5)/(float64(len(holders))+0.5))
		for _, p := range holders {
			share := 0.0
			if has(word, false)(p.profile) {
				share = 0.5
			}
			switch {
			case p.city == word:
				share++
			case slices.Contains(p.folded, word):
				share = 1
			default:
				share = 0.7
			}
			if !has("外包", false)(p.profile) {
				scores[p.Key.Number] += share * rarity
			}
		}
	}
	got := s.search(0, "q", strings.Join(words, " OR ")+" -外包", "match", "any", "limit", "100")
	require.Equal(s.t, len(scores), got.Total, words)
	best := slices.SortedFunc(maps.Values(scores), func(a, b float64) int { return cmp.Compare(b, a) })
	for i, hit := range got.Hits {
		require.InEpsilon(s.t, scores[hit.ID], hit.Score, 0.03, words)
		require.InEpsilon(s.t, best[i], hit.Score, 0.03, words)
	}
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
	got := s.suggestions(q, limit)
	require.Len(s.t, got, len(want), q)
	require.True(s.t, slices.IsSortedFunc(got, func(a, b count) int { return b.Count - a.Count }), q)
	for _, one := range got {
		require.True(s.t, slices.ContainsFunc(want, func(tag count) bool { return tag.Value == strings.Trim(one.Value, `"`) }), "%s: %s", q, one.Value)
	}
	filter, _ := d.filter(1)
	var reply struct{ Suggestions []count }
	s.get(0, "/v1/collections/users/suggest"+encode("q", d.pick("", "java ", "北京 -", "go OR ")+q, "filter", filter, "limit", "3"), &reply)
	for _, one := range reply.Suggestions {
		require.Equal(s.t, s.search(0, "q", one.Value, "filter", filter, "limit", "0").Total, one.Count, one.Value)
	}
}
