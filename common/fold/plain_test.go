package fold

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

func TestPlainCharactersNeedNoNormalForm(t *testing.T) {
	for r := range rune(0x10000) {
		if plain(r) {
			text := "e" + string(r)
			require.Equal(t, strings.Map(character, norm.NFKC.String(text)), String(text))
		}
	}
}
