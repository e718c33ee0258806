package opensearch

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/query"
)

// standsIn does what OpenSearch does with a phrase.
func (p phrase) standsIn(tokens []string) bool {
	last := len(p.tokens) - 1
	for at := 0; at+last < len(tokens); at++ {
		if end := tokens[at+last]; slices.Equal(tokens[at:at+last], p.tokens[:last]) && (end == p.tokens[last] || p.open && strings.HasPrefix(end, p.tokens[last])) {
			return true
		}
	}
	return false
}

func TestTokensFindWhatHoldsDoes(t *testing.T) {
	pieces := []string{"html", "5", "55", "c", "+", "++", "#", "x", "bi", " ", "\t", "-", ".", "^", "~", "=", "%", "年", "经", "验", "𠮷", "13800005678", strings.Repeat("y", 170)}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int) []string {
		drawn := make([]string, 1+random.IntN(most))
		for i := range drawn {
			drawn[i] = pieces[random.IntN(len(pieces))]
		}
		return drawn
	}
	found := 0
	for range 30_000 {
		parts := draw(7)
		tag, from := strings.Join(parts, ""), random.IntN(len(parts))
		wanted := slices.Clone(parts[from:min(from+1+random.IntN(3), len(parts))])
		if random.IntN(3) == 0 {
			wanted[random.IntN(len(wanted))] = []string{"", draw(1)[0]}[random.IntN(2)]
		}
		text, op := strings.Join(wanted, ""), []query.Op{query.OpContains, query.OpPrefix}[random.IntN(2)]
		phrases, err := phrasesOf(op, text)
		if text == "" || err != nil {
			continue
		}
		tokens := strings.Fields(string(appendSpellings(appendTokens(nil, tag), tag)))
		holds := query.Holds(tag, op, text)
		require.Equal(t, holds, slices.ContainsFunc(phrases, func(p phrase) bool { return p.standsIn(tokens) }), "%s %q in %q", op, text, tag)
		if holds {
			found++
		}
	}
	require.Greater(t, found, 10_000)
}
