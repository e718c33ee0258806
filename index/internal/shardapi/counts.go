package shardapi

import (
	"cmp"
	"slices"
	"strings"

	"bole/common/search"
)

// Count is how many records hold a value, spelled just so.
type Count struct {
	Value string
	Count int
	// Group is the folded tag that Value is a spelling of, if that differs from Value.
	Group string
}

// Counts has the most used values of a field, in no order. A value may stand
// several times, and its counts add up. A group is there whole or not at all.
type Counts struct {
	List []Count
	// Rest bounds the total of any group that is not in List.
	Rest int
	// Greatest is set for a number or a time, whose List has the bars of a histogram.
	Greatest string
	// shown has each group's total, ranked, if merging has already worked that out.
	shown []Count
}

// group is the spellings of one value.
type group struct {
	spellings []Count
	// only is the backing array of spellings while there is one, as there usually is.
	only [1]Count
	// shown is the most used spelling, with the total of all.
	shown Count
	// unknown bounds what the sources that left the group out would add to it.
	unknown int
	// source is the last source that had the group, counting from 1.
	source int
}

// groupCounts returns the groups of all sources by count and then value, and the sum of their Rests.
func groupCounts(sources ...Counts) (groups []*group, rest int) {
	longest := 0
	for _, source := range sources {
		rest, longest = rest+source.Rest, max(longest, len(source.List))
	}
	byName := make(map[string]*group, longest)
	groups = make([]*group, 0, longest+longest/2)
	var arena []group
	for i, source := range sources {
		for _, count := range source.List {
			name := cmp.Or(count.Group, count.Value)
			g := byName[name]
			if g == nil {
				if len(arena) == 0 {
					arena = make([]group, longest/2+1)
				}
				g, arena = &arena[0], arena[1:]
				g.unknown = rest
				g.spellings = g.only[:0]
				byName[name], groups = g, append(groups, g)
			}
			if g.source != i+1 {
				g.source, g.unknown = i+1, g.unknown-source.Rest
			}
			g.shown.Count += count.Count
			if at := slices.IndexFunc(g.spellings, func(c Count) bool { return c.Value == count.Value }); at >= 0 {
				g.spellings[at].Count += count.Count
			} else {
				g.spellings = append(g.spellings, count)
			}
		}
	}
	for _, g := range groups {
		g.shown.Value = slices.MinFunc(g.spellings, byCount).Value
	}
	slices.SortFunc(groups, func(a, b *group) int { return byCount(a.shown, b.shown) })
	return groups, rest
}

func byCount(a, b Count) int {
	if a.Count != b.Count {
		return b.Count - a.Count
	}
	return strings.Compare(a.Value, b.Value)
}

// topGroups keeps the first limit groups.
func topGroups(groups []*group, rest, limit int) Counts {
	size := min(limit, len(groups))
	kept := Counts{List: make([]Count, 0, size), Rest: rest, shown: make([]Count, 0, size)}
	for i, g := range groups {
		if i < limit {
			kept.List, kept.shown = append(kept.List, g.spellings...), append(kept.shown, g.shown)
		} else {
			kept.Rest = max(kept.Rest, g.shown.Count+g.unknown)
		}
	}
	return kept
}

// Top keeps the limit most used groups.
func (c Counts) Top(limit int) Counts {
	if len(c.List) <= limit {
		return c
	}
	if counts, plain := addRuns(nil, c); plain {
		return cutRanked(counts, limit)
	}
	groups, rest := groupCounts(c)
	return topGroups(groups, rest, limit)
}

// MergeCounts returns the limit most used groups of all shards. It reports false
// if what the shards left out could change them, so that they must be asked for more.
func MergeCounts(arena *Arena, shards []Counts, limit int) (merged Counts, exact bool) {
	if counts, plain := addRuns(arena, shards...); plain {
		return cutRanked(counts, limit), true
	}
	groups, rest := groupCounts(shards...)
	if limit == 0 {
		return topGroups(groups, rest, 0), true
	}
	least := 1
	if len(groups) >= limit {
		least = groups[limit-1].shown.Count
	}
	doubtful := func(g *group) bool { return g.unknown > 0 && g.shown.Count+g.unknown >= least }
	return topGroups(groups, rest, limit), rest < least && !slices.ContainsFunc(groups, doubtful)
}

// Shown returns each group once, in its most used spelling, by count and then value. It is never nil.
func (c Counts) Shown(arena *Arena) []search.Count {
	shown := c.shown
	if shown == nil {
		groups, _ := groupCounts(c)
		shown = topGroups(groups, 0, len(groups)).shown
	}
	counts := arena.Shown(len(shown))
	for i, count := range shown {
		counts[i] = search.Count{Value: count.Value, Count: count.Count}
	}
	return counts
}
