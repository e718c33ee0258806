// Package analysis segments Chinese text into words with jieba.
package analysis

import (
	_ "embed"
	"os"
	"path/filepath"
	"runtime"

	"github.com/yanyiwu/gojieba"
)

// The dictionaries are copied from the gojieba module by make dict.
var (
	//go:embed dict/jieba.dict.utf8
	dictionary string
	//go:embed dict/hmm_model.utf8
	model string
)

// Jieba is a query.Cutter, safe for concurrent use. It takes 130 MB and about a
// second to make, so a process has one. A finalizer frees one that is replaced.
type Jieba struct {
	jieba *gojieba.Jieba
}

// NewJieba loads the dictionary and adds the given folded words. jieba reads only
// files, so the embedded ones are written to the folder scratch, which is then deleted.
func NewJieba(scratch string, words []string) (*Jieba, error) {
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	var paths []string
	for _, file := range [][2]string{
		{"dictionary", dictionary}, {"model", model},
		// jieba insists on data for its keyword extractor, which Bole does not use.
		{"idf", "的 1\n"}, {"stop", "的\n"},
	} {
		paths = append(paths, filepath.Join(scratch, file[0]))
		if err := os.WriteFile(paths[len(paths)-1], []byte(file[1]), 0o600); err != nil {
			return nil, err
		}
	}
	j := &Jieba{gojieba.NewJieba(paths[0], paths[1], os.DevNull, paths[2], paths[3])}
	for _, word := range words {
		j.jieba.AddWordEx(word, addedFrequency, "n")
	}
	return j, nil
}

// addedFrequency is above that of every word in the dictionary, so an added word
// wins over any other way to cut its characters.
const addedFrequency = 1_000_000

// Cut implements query.Cutter.
func (j *Jieba) Cut(run string) []string {
	// gojieba does not keep its finalizer from running during a call.
	defer runtime.KeepAlive(j.jieba)
	return j.jieba.Cut(run, true)
}

// Words implements query.Cutter.
func (j *Jieba) Words(run string) []string {
	defer runtime.KeepAlive(j.jieba)
	return j.jieba.CutAll(run)
}
