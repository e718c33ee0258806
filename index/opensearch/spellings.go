package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bole/index/internal/shardapi"
)

// spellingLookup asks how some terms are spelled in some columns, and how often.
type spellingLookup struct {
	columns []*column
	terms   []string
	// size is how many spellings each aggregation asks for.
	size int
}

const (
	// One regular expression names termsAtOnce terms, each by at most termStart characters.
	termsAtOnce, termStart = 200, 40
	// usualSpellings is more than a term has, but for a few.
	usualSpellings = 4
)

func (l *spellingLookup) search(among clause) object {
	slices.Sort(l.terms)
	l.terms = slices.Compact(l.terms)
	l.size = cmp.Or(l.size, usualSpellings*min(len(l.terms), termsAtOnce)+deeper)
	aggregations := sortedObject{}
	var holders []clause
	for _, c := range l.columns {
		holders = append(holders, oneOf(c.term, l.terms...))
		aggregations[c.term] = including(termsOf(c.term, len(l.terms), len(l.terms)), l.terms)
		for i, some := range slices.Collect(slices.Chunk(l.terms, termsAtOnce)) {
			starts := make([]string, len(some))
			for j, term := range some {
				starts[j] = literal(string(firstCharacters(foldedOf(term)+partEnd, termStart)))
			}
			aggregations[fmt.Sprint(c.spelling, "_", i)] = including(termsOf(c.spelling, l.size, l.size), either(starts...)+".*")
		}
	}
	return object{"size": 0, "track_total_hits": false, "query": allOf(among, anyOf(holders...)).dsl(), "aggs": aggregations}
}

// spellings returns the counts of each column.
func (r *reader) spellings(ctx context.Context, l *spellingLookup, among clause) ([][]shardapi.Count, error) {
	var a *reply
	counts := make([][]shardapi.Count, len(l.columns))
	for i := 0; i < len(l.columns); {
		if a == nil {
			replies, err := r.search(ctx, l.search(among))
			if err != nil {
				return nil, err
			}
			a = &replies[0]
		}
		list, whole, err := r.spellingsIn(ctx, l, l.columns[i], a)
		switch {
		case err != nil:
			return nil, err
		case whole:
			counts[i] = list
			i++
		case l.size >= maxBuckets:
			return nil, unanswerable("the values of %s have too many spellings", l.columns[i].Name)
		default:
			a, l.size = nil, min(deeper*l.size, maxBuckets)
		}
	}
	return counts, nil
}

// spellingsIn gives a term the records that no other spelling of it has.
func (r *reader) spellingsIn(ctx context.Context, l *spellingLookup, c *column, a *reply) (counts []shardapi.Count, whole bool, _ error) {
	var terms buckets
	if err := a.aggregation(c.term, &terms); err != nil || len(terms.Buckets) == 0 {
		return nil, true, err
	}
	left := map[string]int{}
	for _, b := range terms.Buckets {
		left[foldedOf(b.Key)] = b.Count
	}
	bySpelling := map[string]int{}
	for i := 0; i*termsAtOnce < len(l.terms); i++ {
		var spelled buckets
		if err := a.aggregation(fmt.Sprint(c.spelling, "_", i), &spelled); err != nil || spelled.Others > 0 {
			return nil, false, err
		}
		for _, b := range spelled.Buckets {
			bySpelling[b.Key] = b.Count
		}
	}
	for key, count := range bySpelling {
		group, spelling, _ := strings.Cut(key, partEnd)
		if _, wanted := left[group]; wanted {
			left[group] -= count
			counts = append(counts, shardapi.Count{Value: spelling, Count: count, Group: group})
		}
	}
	for group, count := range left {
		if count > 0 && !c.keepsSpellings() {
			counts = append(counts, shardapi.Count{Value: group, Count: count, Group: group})
		}
	}
	for i := range counts {
		var err error
		if counts[i].Value, err = r.unclip(ctx, c, counts[i].Value); err != nil {
			return nil, false, err
		}
	}
	return counts, true, nil
}
