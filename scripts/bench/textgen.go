package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// textChars is about how many characters a made-up text has.
const textChars = 500

// textGenerator makes up texts from the words of jieba's dictionary, each as often as
// that says. Real prose repeats its pairs of words more, and so indexes smaller.
type textGenerator struct {
	random *rand.Rand
	words  []string
	// upTo has the sum of the frequencies up to and with each word.
	upTo []int
}

func newTextGenerator(dictionary string, seed uint64) (*textGenerator, error) {
	text, err := os.ReadFile(dictionary)
	if err != nil {
		return nil, err
	}
	a, sum := &textGenerator{random: rand.New(rand.NewPCG(seed, 2))}, 0
	for line := range strings.Lines(string(text)) {
		word, rest, _ := strings.Cut(line, " ")
		digits, _, _ := strings.Cut(rest, " ")
		frequency, err := strconv.Atoi(digits)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dictionary, err)
		}
		sum += frequency
		a.words, a.upTo = append(a.words, word), append(a.upTo, sum)
	}
	return a, nil
}

// text returns the words and marks of one text.
func (a *textGenerator) text() (parts []string) {
	for chars := 0; chars < textChars; chars += utf8.RuneCountInString(parts[len(parts)-1]) {
		at, _ := slices.BinarySearch(a.upTo, 1+a.random.IntN(a.upTo[len(a.upTo)-1]))
		parts = append(parts, a.words[at])
		if a.random.IntN(8) == 0 {
			parts = append(parts, []string{"，", "，", "。"}[a.random.IntN(3)])
			chars += 2
		}
	}
	return parts
}

// longWords returns n of a text's words that have two characters or more.
func (a *textGenerator) longWords(parts []string, n int) []string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return utf8.RuneCountInString(part) < 2 })
	a.random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return parts[:min(n, len(parts))]
}

// stretch returns n parts that stand together in a text.
func (a *textGenerator) stretch(parts []string, n int) string {
	return strings.Join(parts[a.random.IntN(len(parts)-n):][:n], "")
}
