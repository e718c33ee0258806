package exec

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/testkit/corpus"
	"bole/index/internal/segfile"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
)

// pairs cuts a run into words of two characters.
type pairs struct{}

func (pairs) Cut(run string) (words []string) {
	for word := range slices.Chunk([]rune(run), 2) {
		words = append(words, string(word))
	}
	return words
}

func (p pairs) Words(run string) []string { return p.Cut(run) }

// plain is records as a scan sees them.
type plain struct {
	keys   []uint64
	cities []string
	// holders has the records of each folded tag.
	holders map[string][]int
	// tags has each use of a tag, as it was stored.
	tags []string
}

func (p *plain) scan(node query.Node) []bool {
	found := make([]bool, len(p.keys))
	switch node.Op {
	case query.OpAnd, query.OpOr, query.OpNot:
		held := make([]int, len(p.keys))
		for _, arg := range node.Args {
			for i, has := range p.scan(arg) {
				if has {
					held[i]++
				}
			}
		}
		for i, n := range held {
			found[i] = node.Op == query.OpAnd && n == len(node.Args) || node.Op == query.OpOr && n > 0 || node.Op == query.OpNot && n == 0
		}
	case query.OpIs:
		for i, city := range p.cities {
			found[i] = city == node.Text
		}
	default:
		for tag, holders := range p.holders {
			if query.Holds(tag, node.Op, node.Text) {
				for _, i := range holders {
					found[i] = true
				}
			}
		}
	}
	return found
}

// rareTags makes a segment of more than one chunk of docIDs, in which a tenth of the tags occur once.
func rareTags(t *testing.T, random *rand.Rand) (*segment.Segment, *plain) {
	p, builder := &plain{holders: map[string][]int{}}, segment.NewBuilder(schema.Users(), segfile.Dir{Path: t.TempDir(), Spare: func(int) bool { return true }})
	for profile := range corpus.Generate(1, 70_000) {
		for i, tag := range profile.Tags {
			if n := len(p.tags); random.IntN(10) == 0 {
				tag += []string{fmt.Sprint(n), fmt.Sprint(" X", n), string([]rune{'一' + rune(n%700), '一' + rune(n/700)})}[n%3]
			}
			profile.Tags[i], p.tags = tag, append(p.tags, tag)
			p.holders[fold.String(tag)] = append(p.holders[fold.String(tag)], len(p.keys))
		}
		p.keys, p.cities = append(p.keys, uint64(profile.UID)), append(p.cities, profile.City)
		builder.Add(schema.Record{Key: schema.Key{Number: uint64(profile.UID)}, Values: []string{strings.Join(profile.Tags, "|"), profile.Gender, profile.Degree, profile.City}}, 0)
	}
	return mustBuild(t, builder), p
}

func TestRareTagsAgreeWithAScanWhileListsAreDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	s, p := rareTags(t, random)
	s.SetCacheBudget(40 << 10)
	var dead []schema.Key
	for _, key := range p.keys[:500] {
		dead = append(dead, schema.Key{Number: key})
	}
	live := []*segment.LiveSegment{s.AllLive().Without(dead)}

	tag := func() string { return p.tags[random.IntN(len(p.tags))] }
	start := func(n int) string { runes := []rune(tag()); return string(runes[:min(n, len(runes))]) }
	var searches sync.WaitGroup
	for round := range 96 {
		typed := []string{tag(), tag(), start(2) + " " + tag(), tag() + " OR " + tag(), start(1), start(1) + "*", start(4) + "*", start(1) + " -" + tag()}[round%8]
		parsed, err := query.NewParser(pairs{}, nil).Parse(typed, query.MatchAll)
		require.NoError(t, err)
		q := parsed.Query
		if round%3 == 0 {
			q = q.Where(query.Node{Op: query.OpIs, Field: "city", Text: p.cities[random.IntN(len(p.cities))]})
		}
		scores := make([]float32, len(p.keys))
		for _, bonus := range q.Bonuses {
			for i, has := range p.scan(bonus.When) {
				if has {
					scores[i] += bonus.Points
				}
			}
		}
		var want []shardapi.Hit
		cities := map[string]int{}
		for i, has := range p.scan(q.Match) {
			if has && i >= len(dead) {
				want = append(want, shardapi.Hit{Key: schema.Key{Number: p.keys[i]}, Score: q.Base + scores[i]})
				cities[p.cities[i]]++
			}
		}
		delete(cities, "")
		slices.SortFunc(want, func(a, b shardapi.Hit) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Key.Number, b.Key.Number))
		})
		for range 3 {
			searches.Go(func() {
				total, facet, best := new(Count), &Facet{Field: 3}, &TopK{Request: &shardapi.Selection{Query: q, Limit: 5}}
				err := Search(t.Context(), new(Workspace), live, &q.Match, total, facet, best)
				if !assert.NoError(t, err) || !assert.Equal(t, len(want), total.Total, typed) {
					return
				}
				counted := map[string]int{}
				for _, count := range facet.list {
					counted[count.Value] = count.Count
				}
				assert.Equal(t, cities, counted, typed)
				if hits := best.Hits(); len(hits) > 0 || len(want) > 0 {
					assert.Equal(t, want[:min(5, len(want))], hits, typed)
				}
			})
		}
	}
	searches.Wait()
}
