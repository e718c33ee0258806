package textindex

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/query"
	"bole/index/internal/segfile"
)

func randomText(random *rand.Rand, most int) string {
	pieces := strings.Split("大,数,据,數,𠮷,的,c,C++,+,#,html,5,Java,script, , \n,。,.,😀", ",")
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return strings.TrimSpace(text.String())
}

func build(t testing.TB, b *Builder, numbers []int) *Index {
	w := segfile.Dir{}.NewWriter()
	require.NoError(t, b.Write(w, "text", numbers))
	file, err := w.Finish()
	require.NoError(t, err)
	return Open(file, "text")
}

type noCache struct{}

func (noCache) TextList(_ *Index, _ string, build func() (List, error)) (List, error) { return build() }

func resolve(t *testing.T, x *Index, text string, prefix bool) Phrase {
	pattern := new(Compiler).Compile(map[bool]query.Op{false: query.OpWord, true: query.OpPrefix}[prefix], text)
	phrase, err := new(Resolver).Phrase(t.Context(), x, noCache{}, &pattern)
	require.NoError(t, err)
	return phrase
}

// freqs returns how often the phrase stands in each record that has it.
func freqs(t *testing.T, phrase Phrase, within Filter) map[uint32]int {
	found := map[uint32]int{}
	var r Reader
	for r.Start(&phrase, within, true); r.Next(t.Context()); {
		for i, doc := range r.Docs() {
			found[doc] = int(r.freqs[i])
		}
	}
	return found
}

func scanFreq(text, phrase string, prefix bool) (freq int) {
	for at := query.Find(text, phrase, prefix, 0); at >= 0; at = query.Find(text, phrase, prefix, at+1) {
		freq++
	}
	return freq
}

// mergedIndex makes an index in rounds. Each keeps some of the last, adds texts, and shuffles them all.
func mergedIndex(t *testing.T, random *rand.Rand) (x *Index, folded []string) {
	var texts []string
	x = build(t, new(Builder), nil)
	for range 4 {
		b := Builder{Dir: segfile.Dir{Path: t.TempDir()}}
		var added []string
		kept := random.Perm(len(texts))[:len(texts)*3/4]
		b.AddIndex(x, kept)
		for _, docID := range kept {
			added = append(added, texts[docID])
		}
		for i := range 500 {
			added = append(added, randomText(random, 1<<random.IntN(7)))
			b.Add(added[len(added)-1])
			if i%50 == 0 && i < 300 {
				b.flush()
			}
		}
		numbers := random.Perm(len(added))[5:]
		x, texts = build(t, &b, numbers), nil
		for _, number := range numbers {
			texts = append(texts, added[number])
		}
	}
	for _, text := range texts {
		folded = append(folded, query.Squeeze(fold.String(text)))
	}
	return x, folded
}

func randomFilter(random *rand.Rand, docs int) (filter Filter) {
	share := 1 << random.IntN(8)
	if share == 1 {
		return filter
	}
	filter = Filter{Bitmap: make([]uint64, bitmapWords(docs)), Docs: []uint32{}}
	for doc := range uint32(docs) {
		if random.IntN(share) == 0 {
			filter.Bitmap[doc>>6] |= 1 << (doc & 63)
			filter.Docs = append(filter.Docs, doc)
		}
	}
	return filter
}

func TestReaderAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, texts := mergedIndex(t, random)
	found := 0
	for range 1500 {
		text, prefix := query.Squeeze(fold.String(randomText(random, 4))), random.IntN(3) == 0
		if text == "" {
			continue
		}
		filter, want := randomFilter(random, len(texts)), map[uint32]int{}
		if random.IntN(2) == 0 {
			filter.From = random.Uint32N(uint32(len(texts)))
			filter.To = filter.From + 1 + random.Uint32N(uint32(len(texts)))
			filter.Docs = slices.DeleteFunc(filter.Docs, func(doc uint32) bool { return doc < filter.From || doc >= filter.To })
		}
		for doc := filter.From; int(doc) < len(texts) && (filter.To == 0 || doc < filter.To); doc++ {
			if filter.Bitmap != nil && filter.Bitmap[doc>>6]>>(doc&63)&1 == 0 {
				continue
			}
			if freq := scanFreq(texts[doc], text, prefix); freq > 0 {
				want[doc] = freq
			}
		}
		require.Equal(t, want, freqs(t, resolve(t, x, text, prefix), filter), "%q, prefix %v", text, prefix)
		found += min(len(want), 1)
	}
	require.Greater(t, found, 500)
}

func TestBitmapsAndBoundsFitTheLists(t *testing.T) {
	x, _ := mergedIndex(t, rand.New(rand.NewPCG(3, 4)))
	bitmaps := 0
	for _, text := range []string{"数", "数据", "的大", "html", "java", "。", "😀", "c++", "c#"} {
		phrase, scorer := resolve(t, x, text, false), NewScorer(1<<20, 9)
		scorer.Reserve = 1 << 19
		list, read := phrase.List(), 0
		var r Reader
		for r.Start(&phrase, Filter{}, true); r.Next(t.Context()); {
			for i, points := range r.Score(&scorer, x.Lengths) {
				sum := uint32(points) + uint32(points>>32)
				require.LessOrEqual(t, sum, scorer.MaxPoints(list.blockBound(r.next-1)), text)
				require.LessOrEqual(t, sum, scorer.MaxPoints(list.Bound()), text)
				if bitmap, doc := list.Bitmap(), r.Docs()[i]; bitmap != nil {
					require.NotZero(t, bitmap[doc>>6]>>(doc&63)&1, text)
				}
				read++
			}
		}
		require.Equal(t, list.DocFreq(), read, text)
		for _, word := range list.Bitmap() {
			read -= bits.OnesCount64(word)
		}
		if list.Bitmap() != nil {
			require.Zero(t, read, text)
			bitmaps++
		}
	}
	require.Greater(t, bitmaps, 2)
}

func TestCountsAndNearness(t *testing.T) {
	var b Builder
	b.Add("推荐算法和推荐系统，HTML5 html 算法")
	b.Add("")
	b.Add("算法" + strings.Repeat("很", window) + "推荐")
	b.Add("推荐，推荐，算法")
	x := build(t, &b, []int{0, 1, 2, 3})
	require.Equal(t, []uint32{14, 0, 4 + window, 8}, x.Lengths)
	require.Equal(t, [2]int{3, 26 + window}, [2]int{x.Filled, x.Tokens})
	require.Equal(t, map[uint32]int{0: 2}, freqs(t, resolve(t, x, "html", false), Filter{}))
	require.Equal(t, map[uint32]int{0: 2}, freqs(t, resolve(t, x, "ht", true), Filter{}))
	require.Equal(t, map[uint32]int{2: window}, freqs(t, resolve(t, x, "很", false), Filter{}))
	near := new(Resolver).Near(resolve(t, x, "推荐", false), resolve(t, x, "算法", false))
	require.Equal(t, map[uint32]int{0: 2, 3: 1}, freqs(t, near, Filter{}))
}
