package termdict

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hbollon/go-edlib"
	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/index/internal/segfile"
)

func randomText(random *rand.Rand, parts []string, most int) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return strings.TrimSpace(text.String())
}

func TestIndexesFindWhatTryingEveryTermDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	latin, chinese := strings.Split("a,b,n,x,i,1, ,+,й", ","), strings.Split("西,安,先,行,长,绿,张,x,an, ,-", ",")
	values := make([]string, 12_000)
	for i := range values {
		values[i] = randomText(random, [][]string{latin, chinese}[i%2], 8)
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	counts := make([]int, len(values))
	for i := range counts {
		counts[i] = 1 + random.IntN(9)
	}
	w := segfile.Dir{}.NewWriter()
	terms := Write(w, "tags", values, counts)
	terms.WriteTries(w, "tags")
	file, err := w.Finish()
	require.NoError(t, err)
	indexed := Open(file, "tags")
	require.Greater(t, indexed.Len(), fewToSuggest)
	require.True(t, slices.IsSortedFunc(terms.DocFreqs, func(a, b int) int { return b - a }))
	for code, term := range terms.ByCode {
		id, found := indexed.Find(terms.Texts[term])
		require.True(t, found)
		require.Equal(t, term, id)
		require.Contains(t, indexed.Spellings(id), int32(code))
	}

	plain, hits := *indexed, map[string]int{}
	plain.substrings, plain.letters, plain.sounds = nil, nil, nil
	for i := range plain.alphabet {
		plain.alphabet[i] = ^uint64(0)
	}
	same := func(kind, text string, want, got []int32) {
		require.True(t, slices.Equal(want, got), "%s %q: %v, want %v", kind, text, got, want)
		hits[kind] += min(len(want), 1)
	}
	for range 60 {
		typed, spoken := randomText(random, latin[:6], 7), randomText(random, strings.Split("xi,an,xian,hang,xing,zhang,chang,lv,x,a,zh,'", ","), 3)
		for edits := 1; edits <= MaxEdits; edits++ {
			near := slices.Collect(plain.Filter(plain.All(), func(term string) bool {
				return !strings.ContainsFunc(term, query.IsChinese) && edlib.OSADamerauLevenshteinDistance(term, typed) <= edits
			}))
			same("edits", typed, near, slices.Collect(indexed.WithinEdits(typed, edits).Terms(t.Context())))
			same("edits", typed, near, slices.Collect(plain.WithinEdits(typed, edits).Terms(t.Context())))
		}
		written := randomText(random, chinese, 3)
		for _, flag := range []bool{false, true} {
			same(fmt.Sprint("spelled ", flag), spoken, slices.Collect(plain.Spelled(spoken, flag).Terms(t.Context())), slices.Collect(indexed.Spelled(spoken, flag).Terms(t.Context())))
		}
		for _, op := range []query.Op{query.OpContains, query.OpPrefix, query.OpWord} {
			for _, text := range []string{written, typed} {
				same("containing", text, plain.Containing(op, text), indexed.Containing(op, text))
			}
		}
		sameParts := func(kind, text string, find func(*Dict, context.Context, string) Parts) {
			terms := func(d *Dict) (ids []int32) {
				for id := range find(d, t.Context(), text) {
					ids = append(ids, id)
				}
				return ids
			}
			same(kind, text, terms(&plain), terms(indexed))
		}
		sameParts("pinyin parts", spoken, (*Dict).PinyinParts)
		sameParts("pinyin parts", "西"+spoken, (*Dict).PinyinParts)
		sameParts("homophones", written+"长", (*Dict).Homophones)
		sameParts("words", typed, (*Dict).WordsWithinEdit)
		for _, text := range []string{spoken, written, typed} {
			same("completing", text, slices.Collect(plain.Completing(text).Terms(t.Context())), slices.Collect(indexed.Completing(text).Terms(t.Context())))
		}
	}
	require.Len(t, hits, 8)
	for kind, count := range hits {
		require.Greater(t, count, 5, kind)
	}
}
