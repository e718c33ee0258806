package corpus

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQueriesComeFromTheirTexts(t *testing.T) {
	dictionary := filepath.Join(t.TempDir(), "dict")
	require.NoError(t, os.WriteFile(dictionary, []byte("的 90 uj\n工作 30 vn\n经验 20 n\n数据库 9 n\n"), 0o600))
	author, err := NewAuthor(dictionary, 1)
	require.NoError(t, err)

	queries := author.Queries(20, 7)
	require.Len(t, queries.Question, 20)
	for i, words := range queries.Words {
		body := author.Text(uint64(1 + i%7)).Body
		require.NotEqual(t, words[0], words[1])
		for _, part := range []string{words[0], words[1], queries.Phrase[i], queries.Pasted[i]} {
			require.Contains(t, body, part)
		}
	}

	other, err := NewAuthor(dictionary, 2)
	require.NoError(t, err)
	require.NotEqual(t, author.Text(1), other.Text(1))

	require.NoError(t, os.WriteFile(dictionary, []byte("工作 30\n经验\n"), 0o600))
	_, err = NewAuthor(dictionary, 1)
	require.ErrorContains(t, err, "dict:2: want a word and its frequency")
}
