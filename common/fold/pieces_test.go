package fold

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

func TestFoldingInPiecesEqualsFoldingTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("e,E,Ｅ,\u0301,\u0323,数,數,，,。,“,=,＝,\u0338,ﬁ,℃,ᄀ,ᅡ,ᆨ,か,\u3099,ｶ,ﾞ,İ,🚀,\xff,\u3000, ", ",")
	for range 50_000 {
		var text strings.Builder
		for range random.IntN(7) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		require.Equal(t, loosen(strings.Map(character, norm.NFKC.String(text.String()))), String(text.String()), "%+q", text.String())
	}
}
