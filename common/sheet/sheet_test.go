package sheet

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGuard(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", "C++": "C++", "'tis": "'tis", "'": "'", "\xff": "\xff",
		"=1+1": "'=1+1", " @x": "' @x", "-1": "'-1", "＝1": "'＝1", "\tx": "'\tx", "'=1": "''=1",
	} {
		require.Equal(t, want, Guard(cell))
		require.Equal(t, cell, Unguard(want))
	}
}

func FuzzUnguardUndoesGuard(f *testing.F) {
	f.Add("'' '=x")
	f.Fuzz(func(t *testing.T, cell string) { require.Equal(t, cell, Unguard(Guard(cell))) })
}
