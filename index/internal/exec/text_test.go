package exec

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

const (
	titleField = iota
	bodyField
	tagsField
	cityField
)

func articles() *schema.Collection {
	return &schema.Collection{Name: "articles", Fields: []schema.Field{
		{Name: "title", Type: schema.Text, Weight: 3}, {Name: "body", Type: schema.Text, Weight: 1},
		{Name: "tags", Type: schema.Tags, Separator: "|"}, {Name: "city", Type: schema.Enum},
	}}
}

// author draws words on a steep curve, so that lists of every length occur.
type author struct {
	*rand.Rand
	zipf *rand.Zipf
}

func (a author) word() string {
	n := rune(a.zipf.Uint64())
	switch n % 11 {
	case 3:
		return fmt.Sprint(" word", n/11%4, " ")
	case 7:
		return fmt.Sprintf(" w%c ", 'a'+n/11%20)
	}
	return fold.String(string([]rune{'一' + n%37, '亚' + n/37}))
}

func (a author) text(most int) string {
	var text strings.Builder
	for range a.IntN(most + 1) {
		text.WriteString(a.word())
	}
	return query.Squeeze(text.String())
}

func (a author) record(key uint64) schema.Record {
	return schema.Record{Key: schema.Key{Number: key}, Values: []string{a.text(3), a.text(1 << a.IntN(7)), strings.TrimSpace(a.word()), fmt.Sprint("c", a.IntN(4))}}
}

// query has words and parts of a text, with every operator.
func (a author) query(records []schema.Record) string {
	var terms []string
	for range 1 + a.IntN(1+a.IntN(12)) {
		body := []rune(records[a.IntN(len(records))].Values[bodyField] + "一亚")
		start := a.IntN(len(body))
		part := string(body[start:min(start+1+a.IntN(7), len(body))])
		terms = append(terms, []string{a.word(), a.word(), part, part, `"` + part + `"`, "w*", "word", "OR " + a.word(), "-" + a.word(),
			"body:" + part, fmt.Sprint("OR c", a.IntN(4))}[a.IntN(11)])
	}
	return strings.Join(terms, " ")
}

func holds(node *query.Node, values []string, visible []int) bool {
	test := func(arg query.Node) bool { return holds(&arg, values, visible) }
	switch node.Op {
	case query.OpAnd:
		return !slices.ContainsFunc(node.Args, func(arg query.Node) bool { return !test(arg) })
	case query.OpOr:
		return slices.ContainsFunc(node.Args, test)
	case query.OpNot:
		return !test(node.Args[0])
	case query.OpIs:
		return values[cityField] == node.Text
	}
	return slices.ContainsFunc(visible, func(field int) bool {
		declared := &articles().Fields[field]
		if node.Field != declared.Name && (node.Field != "" || !node.In.Has(declared.Type)) || declared.Type == schema.Text && node.Op == query.OpEqual {
			return false
		}
		return query.Holds(values[field], node.Op, node.Text) && (declared.Type != schema.Enum || len(node.Text) > 1)
	})
}

// starts returns the positions at which a phrase stands in a text.
func starts(text string, phrase query.Phrase) (found []int) {
	if phrase.Op == query.OpPhone {
		return nil
	}
	prefix := phrase.Op == query.OpPrefix
	for word := range strings.FieldsFuncSeq(phrase.Text+"\n"+phrase.Synonyms, func(r rune) bool { return r == '\n' }) {
		for at := query.Find(text, word, prefix, 0); at >= 0; at = query.Find(text, word, prefix, at+1) {
			found = append(found, tokens(text[:at])+strings.Count(text[:at], " "))
		}
	}
	return found
}

func tokens(text string) (n int) {
	for run := range query.Runs(text) {
		if run.Chinese {
			n += len([]rune(text[run.Start:run.End]))
		} else {
			n++
		}
	}
	return n
}

// plainScore is BM25 and the bonuses, in float64 and from the record's own words.
func plainScore(q *query.Query, stats *shardapi.Stats, values []string, texts []int) (score float64) {
	for _, bonus := range q.Bonuses {
		if holds(&bonus.When, values, []int{tagsField, cityField}) {
			for _, i := range bonus.Of {
				score += float64(bonus.Points*q.Phrases[i].Weight) * stats.IDF(i)
			}
		}
	}
	for number, field := range texts {
		text := values[field]
		for i, phrase := range q.Phrases {
			var freq int
			if slices.ContainsFunc([]int{i, phrase.Near[0], phrase.Near[1]}, func(j int) bool {
				only := q.Phrases[j].Field
				return (j == i || phrase.IsNear()) && only != "" && only != articles().Fields[field].Name
			}) {
				continue
			}
			if phrase.IsNear() {
				others := starts(text, q.Phrases[phrase.Near[1]])
				near := slices.DeleteFunc(starts(text, q.Phrases[phrase.Near[0]]), func(at int) bool {
					return !slices.ContainsFunc(others, func(other int) bool { return max(at-other, other-at) <= 16 })
				})
				freq = min(len(near), len(others))
			} else {
				freq = len(starts(text, phrase))
			}
			norm := 1.2 * (0.25 + 0.75*float64(tokens(text))/stats.MeanLength(number))
			score += float64(phrase.Weight) * articles().Fields[field].Weight * stats.IDF(i) * 2.2 * float64(freq) / (float64(freq) + norm)
		}
	}
	for _, boost := range q.Boosts {
		if holds(&boost.When, values, []int{tagsField}) {
			score *= float64(boost.Factor)
		}
	}
	return score
}

// layOut spreads records over some segments, each with a share of further ones that are deleted.
func (a author) layOut(t *testing.T, records []schema.Record, deadPercents ...int) (segments []*segment.LiveSegment) {
	for i, percent := range deadPercents {
		builder := segment.NewBuilder(articles(), segfile.Dir{})
		var dead []schema.Key
		for _, record := range records {
			if int(record.Key.Number/2)%len(deadPercents) != i {
				continue
			}
			builder.Add(record, 0)
			if a.IntN(100) < percent {
				builder.Add(a.record(record.Key.Number+1), 0)
				dead = append(dead, schema.Key{Number: record.Key.Number + 1})
			}
		}
		segments = append(segments, mustBuild(t, builder).AllLive().Without(dead))
	}
	return segments
}

func mustBuild(tb testing.TB, builder *segment.Builder) *segment.Segment {
	built, err := builder.Build()
	require.NoError(tb, err)
	return built
}

// searchText returns the total and the hits as a shard would, and sets the selection's Stats.
func searchText(t *testing.T, work *Workspace, segments []*segment.LiveSegment, selection *shardapi.Selection) (int, []shardapi.Hit) {
	if selection.Scope != nil {
		segments = slices.Clone(segments)
		for i := range segments {
			var err error
			segments[i], err = Within(t.Context(), segments[i], selection.Scope)
			require.NoError(t, err)
		}
	}
	stats := shardapi.NewStats(articles())
	require.NoError(t, Stats(t.Context(), work, segments, selection.Query.Phrases, stats))
	work.Release()
	selection.Stats = stats.Reduce(selection.Query.Phrases)
	order, err := shardapi.NewOrder(articles(), selection.Order)
	require.NoError(t, err)
	count, best := new(Count), &TopK{Request: selection, Order: order}
	require.NoError(t, Search(t.Context(), work, segments, &selection.Query.Match, count, best))
	work.Release()
	return count.Total, best.Hits()
}

func TestPrunedHitsEqualScoringEveryMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	a := author{random, rand.NewZipf(random, 1.15, 2, 1500)}
	records := make([]schema.Record, 2500)
	for i := range records {
		records[i] = a.record(uint64(2 * i))
	}
	layouts := [][]*segment.LiveSegment{a.layOut(t, records, 0), a.layOut(t, records, 1, 30, 100)}
	parser, work, ranked := query.NewParser(pairs{}, []query.SynonymGroup{{Terms: []string{"一亚", "wa", "丁亚"}}}).For(articles(), nil), new(Workspace), 0
	for round := range 240 {
		typed := a.query(records)
		work.ranker.window = []int{0, 100, 1000}[a.IntN(3)]
		if round%6 == 5 {
			typed += "\n" + a.text(9)
		}
		parsed, err := parser.Parse(typed, query.Mode(min(round%3, 1)))
		require.NoError(t, err)
		q := parsed.Query
		city := func() query.Node { return query.Node{Op: query.OpIs, Field: "city", Text: fmt.Sprint("c", a.IntN(4))} }
		if round%4 == 0 {
			q = q.Boosted([]query.Boost{{When: city(), Factor: 1.3}, {When: query.Containing(&articles().Fields[tagsField], a.word()), Factor: 0.7}})
		}
		selection, texts, filter := shardapi.Selection{Query: q}, []int{titleField, bodyField}, query.And()
		switch a.IntN(5) {
		case 0:
			selection.Query = q.Where(city())
		case 1:
			selection.Scope, texts = &search.Scope{Filter: []query.Node{city(), query.Not(city())}[a.IntN(2)], Hidden: []int{titleField}}, texts[1:]
			filter = selection.Scope.Filter
		}

		// To sort by a field scores every hit without pruning.
		whole := selection
		whole.Order, whole.Limit = []search.SortKey{{Field: "city"}}, len(records)
		_, all := searchText(t, work, layouts[0], &whole)
		slices.SortFunc(all, func(a, b shardapi.Hit) int { return cmp.Compare(a.Key.Number, b.Key.Number) })
		matches := slices.DeleteFunc(slices.Clone(records), func(r schema.Record) bool {
			return !holds(&filter, r.Values, nil) || !holds(&selection.Query.Match, r.Values, append(texts, tagsField, cityField))
		})
		require.Len(t, all, len(matches), typed)
		for i := range all {
			all[i].Sort = nil
			require.Equal(t, matches[i].Key, all[i].Key, typed)
			if i < 10 {
				want := plainScore(&q, whole.Stats, matches[i].Values, texts)
				require.InDelta(t, want, all[i].Score, 0.01+want/1000, typed)
				tier := 0
				for _, step := range q.Tiers {
					if holds(&step.When, matches[i].Values, append(texts, tagsField, cityField)) {
						tier += step.By
					}
				}
				require.EqualValues(t, tier, all[i].Tier, typed)
			}
		}
		slices.SortStableFunc(all, func(a, b shardapi.Hit) int { return cmp.Or(int(b.Tier-a.Tier), cmp.Compare(b.Score, a.Score)) })

		for _, segments := range layouts {
			for _, from := range []int{0, 0, a.IntN(len(all) + 1), min(3, len(all))} {
				page := selection
				page.Limit = 1 + a.IntN(1<<a.IntN(7))
				if from > 0 {
					page.After = &all[from-1]
				}
				total, hits := searchText(t, work, segments, &page)
				require.Equal(t, whole.Stats, page.Stats, typed)
				require.Equal(t, len(all), total, typed)
				want := all[from:min(from+page.Limit, len(all))]
				require.True(t, slices.EqualFunc(want, hits, func(a, b shardapi.Hit) bool { return a.Key == b.Key && a.Score == b.Score }),
					"%s from %d:\n%v\n%v", typed, from, want, hits)
			}
		}
		ranked += min(len(all)/100, 1)
	}
	require.Greater(t, ranked, 100)
}
