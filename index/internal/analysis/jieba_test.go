package analysis

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddedWordsAreCutWhole(t *testing.T) {
	scratch := filepath.Join(t.TempDir(), "odd|name;")
	jieba, err := NewJieba(scratch, []string{"低代码"})
	require.NoError(t, err)
	require.NoDirExists(t, scratch)
	require.Equal(t, []string{"资深", "低代码", "工程师"}, jieba.Cut("资深低代码工程师"))
	require.Subset(t, jieba.Words("前端开发"), []string{"前端", "开发"})
}
