package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	typed "bole/common/query"
	"bole/common/testkit/corpus"
)

func TestTextsAreScanned(t *testing.T) {
	file := filepath.Join(t.TempDir(), "texts.jsonl")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+`{"id":1,"title":"數據","body":"分析数据"}`+"\r\n\n"+
		`{"id":2,"title":"","body":"数据分析"}`+"\n"+`{"id":3,"body":"分析，数"}`), 0o600))
	probes := probesOf(corpus.TextQueries{Words: [][]string{{"数据", "分析"}, {"数据分析", "数据"}, {"Go"}}, Phrase: []string{"数据分析", "3年"}})
	scan, err := scanTexts(t.Context(), file, probes)
	require.NoError(t, err)
	require.Equal(t, textScan{Texts: 3, Bytes: 42, Probes: []probe{
		{Parts: []string{"数据", "分析"}, All: 2, Any: 3}, {Parts: []string{"数据分析"}, Phrase: true, All: 1, Any: 1},
	}}, scan)

	require.NoError(t, os.WriteFile(file, []byte("{}\nid,body\n"), 0o600))
	_, err = scanTexts(t.Context(), file, nil)
	require.ErrorContains(t, err, "texts.jsonl:2: want an object")
}

func TestPastedTextKeepsNoOperator(t *testing.T) {
	var words []string
	for _, term := range typed.Split(withoutOperators(`－外包 「甲」“乙，‘丙 py＊ a ＯＲ b -c ＂d`)).Terms {
		require.False(t, term.Quoted || term.Excluded || term.Prefix || term.Alternative, term.Text)
		words = append(words, term.Text)
	}
	require.Equal(t, []string{"外包", "甲", "乙", "丙", "py", "a", "or", "b", "c", "d"}, words)
}

func TestOnlyARacesOwnDataIsReused(t *testing.T) {
	keep := t.TempDir()
	folder, _, err := workFolder(keep)
	require.NoError(t, err)
	path := filepath.Join(folder, "load.json")
	require.NoError(t, writeKept(path, "these", keptLoad{Took: time.Minute}))

	_, _, err = workFolder(keep)
	require.NoError(t, err)
	var last keptLoad
	found, err := readKept(path, "these", &last)
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, time.Minute, last.Took)
	_, err = readKept(path, "others", &last)
	require.ErrorIs(t, err, errOtherSource)

	_, _, err = workFolder(filepath.Dir(keep))
	require.ErrorContains(t, err, "files that no race wrote")
}

func TestATurnBeginsWhereItIsToldAndWraps(t *testing.T) {
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen <- r.URL.Path }))
	defer server.Close()
	result, err := newLoad([]string{server.Listener.Addr().String()}, []string{"/a", "/b", "/c"}).runFor(t.Context(), 1, 4, 0)
	require.NoError(t, err)
	require.Equal(t, 1, result.queries)
	require.Equal(t, "/b", <-seen)
}
