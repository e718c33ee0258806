package fold

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"ＪＡＶＡ":            "java",
		"軟件工程師":           "软件工程师",
		"𠮷田　Ｃ＋＋":          "𠮷田 c++",
		"㈱e\u0301":        "(株)e",
		"Nestlé Łódź":     "nestle lodz",
		"风\u200b控\u00ad的": "风控的",
		"⻄安⻑沙⼯程":          "西安长沙工程",
		"йが":              "йが",
	} {
		require.Equal(t, want, String(text))
		mapped, origin := Mapped(text)
		require.Equal(t, want, mapped)
		require.Len(t, origin, len(want))
		require.Equal(t, len(text), origin[len(origin)-1].End)
	}
}

func TestAValueKeepsWhatContentKeysWereMadeOf(t *testing.T) {
	require.Equal(t, "nestlé 风\u200b控⻄", Value("NESTLÉ 風\u200b控⻄"))
}

func TestFoldingTwiceChangesNothing(t *testing.T) {
	for line := range strings.Lines(pairs) {
		once := String(line)
		require.NotEqual(t, line, once)
		require.Equal(t, once, String(once))
	}
}
