package textindex

import (
	"math/rand/v2"
	"testing"

	"bole/index/internal/segfile"
)

// texts are of 500 characters, drawn from 5,000 on a steep curve.
func texts(n int) []string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.3, 30, 4999)
	all := make([]string, n)
	for i := range all {
		text := make([]rune, 500)
		for j := range text {
			if text[j] = 0x4e00 + rune(zipf.Uint64()); j%12 == 11 {
				text[j] = '，'
			}
		}
		all[i] = string(text)
	}
	return all
}

func BenchmarkBuild(b *testing.B) {
	all := texts(40_000)
	numbers := make([]int, len(all))
	for b.Loop() {
		builder := Builder{Dir: segfile.Dir{Path: b.TempDir()}}
		for i, text := range all {
			builder.Add(text)
			numbers[i] = i
		}
		build(b, &builder, numbers)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(all)*500), "ns/char")
}
