// Command corpus writes made-up profiles as CSV. With no flags it writes the sample:
//
//	go run ./scripts/corpus > data/doc.txt
package main

import (
	"flag"
	"fmt"
	"os"

	"bole/common/testkit/corpus"
)

func main() {
	rows := flag.Int("rows", corpus.SampleRows, "number of profiles")
	seed := flag.Uint64("seed", corpus.SampleSeed, "the same seed gives the same profiles")
	flag.Parse()
	if flag.NArg() > 0 || *rows < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := corpus.Write(os.Stdout, corpus.Generate(*seed, *rows)); err != nil {
		fmt.Fprintln(os.Stderr, "corpus:", err)
		os.Exit(1)
	}
}
