package corpus

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	//go:embed trades.txt
	tradesText string
	//go:embed industries.txt
	industriesText string
	//go:embed cities.txt
	citiesText string
)

// choice draws values by weight. Weights are integers, so that a seed gives the
// same corpus on every processor.
type choice[T any] struct {
	values []T
	// bounds has the running sum of the weights.
	bounds []int
	total  int
}

func (c *choice[T]) add(value T, weight int) {
	c.total += weight
	c.values = append(c.values, value)
	c.bounds = append(c.bounds, c.total)
}

func (c *choice[T]) draw(random *rand.Rand) T {
	i, _ := slices.BinarySearch(c.bounds, random.IntN(c.total)+1)
	return c.values[i]
}

// zipf weighs the words of text by 1/(rank+flatten), with ranks from 1.
func zipf(text string, flatten int) choice[string] {
	var c choice[string]
	for i, word := range strings.Fields(text) {
		c.add(word, 1_000_000/(i+1+flatten))
	}
	return c
}

func weighted(values []string, weights ...int) choice[string] {
	var c choice[string]
	for i, value := range values {
		c.add(value, weights[i])
	}
	return c
}

// trade holds the words that occur together in one occupation.
type trade struct {
	percentWomen          int
	degrees               choice[string]
	titles, skills, works choice[string]
}

func parseTrades() choice[*trade] {
	degrees := []string{"高中", "大专", "本科", "硕士", "博士", ""}
	degreesByStudy := []choice[string]{
		weighted(degrees, 22, 44, 29, 2, 0, 3),
		weighted(degrees, 1, 20, 62, 14, 1, 2),
		weighted(degrees, 0, 2, 36, 47, 14, 1),
	}
	var trades choice[*trade]
	for line := range strings.Lines(uncommented(tradesText)) {
		var t trade
		var share, study int
		parts := strings.Split(line, ";")
		if _, err := fmt.Sscanf(line, "%d; %d; %d;", &share, &t.percentWomen, &study); err != nil || len(parts) != 6 {
			panic("corpus: bad line in trades.txt: " + line)
		}
		t.degrees = degreesByStudy[study]
		t.titles, t.skills, t.works = zipf(parts[3], 0), zipf(parts[4], 2), zipf(parts[5], 0)
		trades.add(&t, share)
	}
	return trades
}

func uncommented(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
