package fold

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"ＪＡＶＡ":     "java",
		"軟件工程師":    "软件工程师",
		"𠮷田　Ｃ＋＋":   "𠮷田 c++",
		"㈱e\u0301": "(株)é",
	} {
		require.Equal(t, want, String(text))
		mapped, origin := Mapped(text)
		require.Equal(t, want, mapped)
		require.Len(t, origin, len(want))
		require.Equal(t, len(text), origin[len(origin)-1].End)
	}
}

func TestFoldingTwiceChangesNothing(t *testing.T) {
	for line := range strings.Lines(pairs) {
		once := String(line)
		require.NotEqual(t, line, once)
		require.Equal(t, once, String(once))
	}
}
