package logs_test

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/fold"
	"bole/common/logsearch"
)

// plainTerm returns a random term, and the plain rule for it on a folded text.
func plainTerm(random *rand.Rand, entries []written) (string, func(string) bool) {
	words := vocabulary()
	word := words[random.IntN(len(words))]
	switch random.IntN(6) {
	case 0:
		word = entries[random.IntN(len(entries))].text
		word = word[strings.Index(word, "[")+1:][:12]
	case 1:
		word += " " + words[random.IntN(4)]
	}
	letters := []rune(plainText(word))
	if random.IntN(2) == 0 {
		from := random.IntN(len(letters))
		letters = letters[from : from+1+random.IntN(len(letters)-from)]
	}
	text := strings.TrimSpace(string(letters))
	if text == "" {
		text = "登录"
	}
	openStart, openEnd := random.IntN(4) == 0, random.IntN(4) == 0
	latin := func(s string, at int) bool { return at >= 0 && at < len(s) && (s[at]-'a' < 26 || s[at]-'0' < 10) }
	star := map[bool]string{true: "*"}
	return star[openStart] + `"` + strings.ToUpper(text) + `"` + star[openEnd], func(folded string) bool {
		for at := 0; ; at++ {
			found := strings.Index(folded[at:], text)
			if found < 0 {
				return false
			}
			at += found
			if (openStart || !latin(text, 0) || !latin(folded, at-1)) && (openEnd || !latin(text, len(text)-1) || !latin(folded, at+len(text))) {
				return true
			}
		}
	}
}

func plainText(text string) string {
	lines := strings.Split(strings.NewReplacer("\x1b[32m", " ", "\x1b[0m", " ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = fold.String(strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func randomSearch(random *rand.Rand, entries []written, folded []string) (r *logsearch.Request, want []written) {
	q, first := plainTerm(random, entries)
	other, second := plainTerm(random, entries)
	holds := first
	switch random.IntN(7) {
	case 0:
		q, holds = q+" "+other, func(s string) bool { return first(s) && second(s) }
	case 1:
		q, holds = q+" OR "+other, func(s string) bool { return first(s) || second(s) }
	case 2:
		q, holds = q+" -"+other, func(s string) bool { return first(s) && !second(s) }
	case 3:
		q, holds = "-"+q, func(s string) bool { return !first(s) }
	}
	r = request(q)
	if random.IntN(3) == 0 {
		r.From, r.To = entries[random.IntN(len(entries)/2)].time, entries[len(entries)-1-random.IntN(len(entries)/3)].time
	}
	if random.IntN(4) == 0 {
		r.Filter = "level in ('warn', 'ERROR')"
	}
	if random.IntN(6) == 0 {
		r.Regex = `\[[0-7]`
	}
	if random.IntN(3) == 0 {
		r.Facets = []string{"level"}
	}
	regex := regexp.MustCompile(r.Regex)
	for i, e := range entries {
		if holds(folded[i]) && e.time >= r.From && (r.To == "" || e.time < r.To) && (r.Filter == "" || e.level != "INFO") && regex.MatchString(e.text) {
			want = append(want, e)
		}
	}
	return r, want
}

func TestSearchEqualsAPlainScan(t *testing.T) {
	t.Parallel()
	random, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	cluster, nodes := startNodes(t, folder, folder, folder)
	entries := makeEntries(random, 4000, 4)
	var folded []string
	for i, some := range slices.Collect(slices.Chunk(entries, 700)) {
		push(t, nodes[i%3], some)
	}
	for _, e := range entries {
		folded = append(folded, plainText(e.text))
	}
	const searches = 150
	for i := range searches {
		if i == searches*3/4 {
			cluster.Stop(2)
			nodes = nodes[:2]
		}
		r, want := randomSearch(random, entries, folded)
		checkCounts(t, nodes[i%len(nodes)].Search, r, want)
		if i%5 == 0 {
			require.Equal(t, joined(want), exported(t, nodes[0], r.Selection), "%+v", r)
		}
		r.Ascending, r.Count, r.Highlight, r.Limit = random.IntN(2) == 0, random.IntN(4) == 0, true, 1+random.IntN(30)
		if !r.Ascending {
			slices.Reverse(want)
		}
		var paged []string
		for page := 0; page < 3 && (page == 0 || r.Cursor != ""); page++ {
			result, err := nodes[page%len(nodes)].Search(t.Context(), r)
			require.NoError(t, err)
			paged, r.Cursor = append(paged, texts(result.Hits)...), result.NextCursor
		}
		require.Equal(t, textsOf(want[:min(len(want), 3*r.Limit)]), paged, "%+v", r)
		require.True(t, r.Cursor != "" || len(paged) == len(want), "%+v", r)
	}
}

func checkCounts(t *testing.T, search func(context.Context, *logsearch.Request) (*logsearch.Result, error), r *logsearch.Request, want []written) {
	result, err := search(t.Context(), r)
	require.NoError(t, err)
	require.Len(t, want, *result.Total, "%+v", r)
	counts := map[string]int{}
	for _, e := range want {
		counts[e.day()]++
		if r.Facets != nil {
			counts[e.level]++
		}
	}
	got := map[string]int{}
	for _, day := range result.Days {
		got[day.Day] = day.Count
	}
	for _, level := range result.Facets["level"] {
		got[level.Value] = level.Count
	}
	require.Equal(t, counts, got, "%+v", r)
}
