package query

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// pairs cuts a run into words of two characters.
type pairs struct{}

func (pairs) Cut(run string) (words []string) {
	for characters := []rune(run); len(characters) > 0; characters = characters[min(2, len(characters)):] {
		words = append(words, string(characters[:min(2, len(characters))]))
	}
	return words
}

func (p pairs) Words(run string) []string { return p.Cut(run) }

func TestParse(t *testing.T) {
	for q, want := range map[string]string{
		"":              "(and)",
		"，？":            "(or)",
		"Ｃ++開發":         "(and contains:c++ contains:开发)",
		"机器学习岗":         "(and contains:机器 contains:学习 contains:学习岗)",
		`a b OR c -d`:   "(and contains:a (or contains:b contains:c) (not contains:d))",
		`-“a b” py*`:    "(and (not contains:a b) prefix:py)",
		`"a, b`:         "contains:a, b",
		"OR a or b - *": "(and contains:or contains:a contains:or contains:b)",
	} {
		parsed, err := NewParser(pairs{}, nil).Parse(q, MatchAll)
		require.NoError(t, err)
		require.Equal(t, want, parsed.Match.String(), q)
	}
}

func FuzzParse(f *testing.F) {
	for _, q := range []string{"java开发", `-"a b" OR c* “云原生`, "‘a’* \xff -", "ＯＲ OR OR", "c++11 .net ①"} {
		f.Add(q)
	}
	f.Fuzz(func(t *testing.T, q string) {
		typed := Split(q)
		for _, mode := range []Mode{MatchAll, MatchAny} {
			parsed, err := NewParser(pairs{}, nil).Parse(q, mode)
			require.Equal(t, len(q) > MaxBytes || len(typed.Terms) > MaxTerms, err != nil)
			require.True(t, utf8.ValidString(parsed.Match.String()))
		}
		// No letter or digit falls between the terms, but for the operator OR.
		end := 0
		for _, term := range append(typed.Terms, Term{Start: len(typed.Text), End: len(typed.Text)}) {
			require.False(t, searchable(strings.ReplaceAll(typed.Text[end:term.Start], "OR", "")))
			end = term.End
			// A tag equal to a term holds every one of its words.
			for run := range Runs(term.Text) {
				require.GreaterOrEqual(t, Find(term.Text, term.Text[run.Start:run.End], false, 0), 0)
			}
		}
	})
}
