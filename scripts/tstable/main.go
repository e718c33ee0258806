// Command tstable writes the traditional-to-simplified table of package fold.
//
//	go run ./scripts/tstable < TSCharacters.txt > common/fold/simplified.txt
//
// Its input is OpenCC's TSCharacters.txt: a traditional character, a tab, and
// its simplified forms, the usual one first.
package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	simple := map[string]string{}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if forms := strings.Fields(lines.Text()); len(forms) > 1 && forms[0] != forms[1] {
			simple[forms[0]] = forms[1]
		}
	}
	if err := lines.Err(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for _, from := range slices.Sorted(maps.Keys(simple)) {
		// Follow chains to their end, so that folding twice equals folding once.
		to := simple[from]
		for simple[to] != "" {
			to = simple[to]
		}
		fmt.Println(from + to)
	}
}
