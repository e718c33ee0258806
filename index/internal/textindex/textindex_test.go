package textindex

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/query"
)

func randomText(random *rand.Rand, most int) string {
	pieces := strings.Split("大,数,据,數,𠮷,的,c,C++,+,#,html,5,Java,script, , \n,。,.,😀", ",")
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return strings.TrimSpace(text.String())
}

func TestFindAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each round keeps some of the last index, adds texts, and shuffles them all.
	var texts []string
	x := new(Index)
	for range 4 {
		var b Builder
		var added []string
		kept := random.Perm(len(texts))[:len(texts)*3/4]
		b.AddIndex(x, kept)
		for _, place := range kept {
			added = append(added, texts[place])
		}
		for i := range 90 {
			added = append(added, randomText(random, 150))
			if b.Add(added[len(added)-1]); i%5 == 0 && i < 50 {
				b.flush()
			}
		}
		numbers := random.Perm(len(added))[5:]
		x, texts = b.Build(numbers), nil
		for _, number := range numbers {
			texts = append(texts, added[number])
		}
	}
	for i := range texts {
		texts[i] = query.Squeeze(fold.String(texts[i]))
	}
	found := 0
	for range 1500 {
		phrase, prefix := fold.String(randomText(random, 5)), random.IntN(3) == 0
		if phrase == "" {
			continue
		}
		var want, got []uint32
		for place, text := range texts {
			if query.Find(text, query.Squeeze(phrase), prefix, 0) >= 0 {
				want = append(want, uint32(place))
			}
		}
		for _, hit := range x.Find(t.Context(), phrase, prefix) {
			got = append(got, hit.Place)
		}
		require.Equal(t, want, got, "%q, prefix %v", phrase, prefix)
		found += min(len(want), 1)
	}
	require.Greater(t, found, 500)
}

func TestCountsAndNearness(t *testing.T) {
	var b Builder
	b.Add("推荐算法和推荐系统，HTML5 html")
	b.Add("")
	b.Add("算法" + strings.Repeat("很", window) + "推荐")
	x := b.Build([]int{0, 1, 2})
	require.Equal(t, []uint32{12, 0, 4 + window}, x.Lengths)
	require.Equal(t, []Hit{{0, 2}, {2, 1}}, x.Find(t.Context(), "推荐", false))
	require.Equal(t, []Hit{{0, 2}}, x.Find(t.Context(), "html", false))
	require.Equal(t, []Hit{{0, 2}}, x.Find(t.Context(), "ht", true))
	require.Equal(t, []Hit{{2, window}}, x.Find(t.Context(), "很", false))
	require.Equal(t, []Hit{{0, 2}}, x.Near(t.Context(), "推荐", "算法"))
}
