package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	config, err := Parse([]byte("\ufeffsynonyms:\r\n  - [k8s, kubernetes]\r\n  - [360, 奇虎]\r\nwords: [雲原生]\r\n"))
	require.NoError(t, err)
	require.Equal(t, [][]string{{"k8s", "kubernetes"}, {"360", "奇虎"}}, config.Synonyms)
	require.Equal(t, []string{"云原生"}, config.Words)
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nsynonym: []":             "line 2: unknown setting synonym",
		"synonyms: [go, golang]":    "line 1: a group of synonyms is a list",
		"synonyms:\n- [go，golang]":  "line 2: \"go，golang\" holds a full-width comma",
		"synonyms:\n- [go, '...']":  "line 2: the synonym",
		"words:\n- 云原生\n- java":     "line 3: \"java\" is not a word",
		"words: 云原生":                "line 1: cannot unmarshal",
		"words: []\n---\nwords: []": "second document",
		"words: [\xd4\xc6\xd4\xad]": "not UTF-8",
	} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want)
	}
}
