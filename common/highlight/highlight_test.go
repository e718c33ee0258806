package highlight

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
	"bole/common/schema"
)

func oneText() *schema.Collection {
	return &schema.Collection{Fields: []schema.Field{{Name: "body", Type: schema.Text}}}
}

func TestEveryPlaceThatFindFindsIsMarked(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), []string{"数", "据", "数据", "a", "ab", "abc", "5", "+", "++", "#", ".", " ", "й"}
	some := func(most int) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return query.Squeeze(text)
	}
	for range 3000 {
		text := some(40)
		want, words := []byte(strings.Repeat("-", len(text))), query.Node{Op: query.OpOr}
		for range 8 {
			word := query.Node{Op: []query.Op{query.OpWord, query.OpPrefix}[random.IntN(2)], Text: some(3)}
			words.Args = append(words.Args, word)
			for at := 0; word.Text != ""; at++ {
				at = query.Find(text, word.Text, word.Op == query.OpPrefix, at)
				if at < 0 {
					break
				}
				copy(want[at:], strings.Repeat("x", len(word.Text)))
			}
		}
		fragments, err := New(&query.Query{Match: words}, true).Record(t.Context(), oneText(), []string{text})
		require.NoError(t, err)
		if !strings.Contains(string(want), "x") {
			require.Empty(t, fragments)
			continue
		}
		var got, whole string
		for _, piece := range fragments["body"][0] {
			got += strings.Repeat(map[bool]string{true: "x", false: "-"}[piece.Match], len(piece.Text))
			whole += piece.Text
		}
		require.Equal(t, text, whole)
		require.Equal(t, string(want), got, "%v in %q", words, text)
	}
}

func TestALongTextIsLeftWhenItsCallerLeaves(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := New(&query.Query{Match: query.Node{Op: query.OpContains, Text: "数"}}, false).Record(ctx, oneText(), []string{strings.Repeat("数", 2*checkEvery)})
	require.ErrorIs(t, err, context.Canceled)
}

// BenchmarkRecord has the texts on which a search for each word, or from each mark, would be quadratic.
func BenchmarkRecord(b *testing.B) {
	for name, unit := range map[string]string{"Chinese": "哈", "unspaced Latin": "a,"} {
		words := query.Node{Op: query.OpOr}
		for length := 1; length < 70; length++ {
			words.Args = append(words.Args, query.Node{Op: query.OpContains, Text: strings.Repeat(unit, length)})
		}
		h, text := New(&query.Query{Match: words}, false), strings.Repeat(unit, schema.MaxTextBytes/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, err := h.Record(b.Context(), oneText(), []string{text})
				require.NoError(b, err)
			}
		})
	}
}
