package main

import (
	"context"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/bytedance/sonic"

	"bole/common/fold"
	"bole/common/testkit/corpus"
)

const (
	// probesPerClass queries of words, and as many phrases, are compared with a plain scan.
	probesPerClass = 30
	// longestPlainWord is in characters. Bole also matches a longer word by its parts.
	longestPlainWord = 3
)

// probe is a query whose total a search for substrings can tell.
type probe struct {
	Parts  []string
	Phrase bool
	// All and Any count the texts that have all of the parts, and any of them.
	All, Any int
}

// textScan is the result of reading every text.
type textScan struct {
	// Bytes counts the UTF-8 of the titles and bodies.
	Texts, Bytes int64
	Probes       []probe
}

func probesOf(queries corpus.TextQueries) (probes []probe) {
	plain := func(parts []string, longest int) bool {
		for _, part := range parts {
			if part == "" || utf8.RuneCountInString(part) > longest || strings.ContainsFunc(part, func(r rune) bool { return r < '一' || r > '鿿' }) {
				return false
			}
		}
		return len(parts) > 0
	}
	for _, words := range queries.Words {
		if len(probes) < probesPerClass && plain(words, longestPlainWord) {
			probes = append(probes, probe{Parts: words})
		}
	}
	limit := len(probes) + probesPerClass
	for _, phrase := range queries.Phrase {
		if len(probes) < limit && plain([]string{phrase}, math.MaxInt) {
			probes = append(probes, probe{Parts: []string{phrase}, Phrase: true})
		}
	}
	return probes
}

// scanTexts counts the matches of all probes in one pass over each text.
func scanTexts(ctx context.Context, path string, probes []probe) (textScan, error) {
	type needle struct {
		folded string
		// seenIn is the number of the last text that has it.
		seenIn int64
	}
	needles, byFirst := make([][]*needle, len(probes)), make([][]*needle, utf8.MaxRune+1)
	for i, p := range probes {
		for _, part := range p.Parts {
			n := &needle{folded: fold.String(part)}
			first, _ := utf8.DecodeRuneInString(n.folded)
			needles[i], byFirst[first] = append(needles[i], n), append(byFirst[first], n)
		}
	}
	scan := textScan{Probes: probes}
	err := eachLine(ctx, path, func(line []byte) error {
		var text corpus.Text
		if err := sonic.Unmarshal(line, &text); err != nil {
			return fmt.Errorf("want an object with id, title, body and city: %w", err)
		}
		scan.Texts++
		for _, field := range []string{text.Title, text.Body} {
			scan.Bytes += int64(len(field))
			folded := fold.String(field)
			for at, r := range folded {
				for _, n := range byFirst[r] {
					if strings.HasPrefix(folded[at:], n.folded) {
						n.seenIn = scan.Texts
					}
				}
			}
		}
		for i, parts := range needles {
			seen := 0
			for _, n := range parts {
				if n.seenIn == scan.Texts {
					seen++
				}
			}
			probes[i].All += seen / len(parts)
			probes[i].Any += min(seen, 1)
		}
		return nil
	})
	if err == nil && scan.Bytes == 0 {
		err = fmt.Errorf("%s has no title or body", path)
	}
	return scan, err
}
