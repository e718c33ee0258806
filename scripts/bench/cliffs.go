package main

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"bole/common/testkit/proctest"
)

const (
	// cliffQueries are asked of each awkward kind.
	cliffQueries = 2000
	// cursorPages is how many pages of 1,000 records are read to get deep cursors.
	cursorPages = 100
)

// cliffs returns the kinds of query whose time might grow faster than the data. They
// are made from the tags of other queries.
func cliffs(ctx context.Context, cluster *proctest.Cluster, from []query) ([]*trial, error) {
	var tags []string
	for _, q := range from {
		if !mayNotFindItself(q.tags[0]) {
			tags = append(tags, q.tags[0].folded)
		}
	}
	tags = append(tags, "java")
	tag := func(i int) string { return tags[i%len(tags)] }
	first := func(i int) string { return string([]rune(tag(i))[:1]) }
	deep, err := deepCursors(ctx, cluster, tags)
	if err != nil {
		return nil, err
	}
	var trials []*trial
	for _, kind := range []struct {
		name   string
		params func(i int) url.Values
	}{
		{"one character", func(i int) url.Values { return url.Values{"q": {first(i)}} }},
		{"a prefix of one letter", func(i int) url.Values { return url.Values{"q": {string(rune('a'+i%26)) + "*"}} }},
		{"twenty ORs", func(i int) url.Values {
			words := make([]string, 20)
			for n := range words {
				words[n] = tag(20*i + n)
			}
			return url.Values{"q": {strings.Join(words, " OR ")}}
		}},
		{"a filter that only excludes", func(i int) url.Values {
			return url.Values{"filter": {"keywords != '" + tag(i) + "' and keywords != '" + tag(i+1) + "' and degree != '大专'"}}
		}},
		{"a sort", func(i int) url.Values { return url.Values{"q": {tag(i)}, "sort": {"degree:desc,city:asc"}} }},
		{"a deep cursor", func(i int) url.Values { return deep[i%len(deep)] }},
	} {
		paths := make([]string, cliffQueries)
		for i := range paths {
			paths[i] = searchPath + "?" + kind.params(i).Encode()
		}
		trials = append(trials, &trial{name: kind.name, processes: cluster.Nodes, load: newLoad(cluster.HTTP, paths)})
	}
	return trials, nil
}

// deepCursors pages through the matches of the commonest tag, and returns the later half of the pages.
func deepCursors(ctx context.Context, cluster *proctest.Cluster, tags []string) ([]url.Values, error) {
	uses := map[string]int{}
	for _, tag := range tags {
		uses[tag]++
	}
	q := slices.MaxFunc(tags, func(a, b string) int { return uses[a] - uses[b] })
	pages := []url.Values{{"q": {q}}}
	for len(pages) <= cursorPages {
		var page struct {
			Next string `json:"next_cursor"`
		}
		if err := proctest.GetJSON(ctx, cluster.URL(0, searchPath+"?limit=1000&"+pages[len(pages)-1].Encode()), &page); err != nil {
			return nil, err
		}
		if page.Next == "" {
			break
		}
		pages = append(pages, url.Values{"q": {q}, "cursor": {page.Next}})
	}
	return pages[len(pages)/2:], nil
}
