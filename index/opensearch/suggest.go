package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
	"bole/index/internal/pinyin"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
)

// suggester asks OpenSearch for the most used terms that fit its nearPatterns, and tests them as Bole's own dictionary does.
type suggester struct {
	*reader
	wanted   *search.SuggestRequest
	columns  []*column
	among    clause
	patterns []string
}

// Suggest implements search.Backend. The counts of parts may be too low, but their order is sure.
func (b backend) Suggest(ctx context.Context, wanted *search.SuggestRequest) (*search.SuggestResult, error) {
	result, err := b.suggest(ctx, wanted, false)
	if errors.Is(err, errChanged) {
		return b.suggest(ctx, wanted, true)
	}
	return result, err
}

func (b backend) suggest(ctx context.Context, wanted *search.SuggestRequest, pinned bool) (*search.SuggestResult, error) {
	r, err := b.open(ctx, wanted.Partial)
	if err == nil && pinned {
		err = r.pin(ctx)
		defer r.unpin(ctx)
	}
	if err != nil {
		return nil, err
	}
	s := suggester{reader: r, wanted: wanted, patterns: nearPatterns(wanted.Mode, wanted.Text)}
	for _, c := range r.searched() {
		// With nothing typed, the commonest values of an enum would be all that is suggested.
		if wanted.Field == c.Name || wanted.Field == "" && (wanted.Text != "" || c.Type == schema.Tags) {
			s.columns = append(s.columns, c)
		}
	}
	if s.among, err = r.matching(ctx, cmp.Or(wanted.Among, new(query.And()))); err != nil {
		return nil, err
	}
	tags := []search.Count{}
	switch {
	case s.columns == nil || wanted.Limit == 0 || wanted.Mode.FindsParts() && len(wanted.Text) > termdict.MaxPart:
	case wanted.Mode.FindsParts():
		tags, err = s.parts(ctx)
	default:
		tags, err = s.wholes(ctx)
	}
	return &search.SuggestResult{Coverage: r.Coverage, Tags: tags[:min(wanted.Limit, len(tags))]}, err
}

// Up to fewHolders records of each of OpenSearch's shards, to test their terms is quicker than to test every term of the shard.
const fewHolders = 2000

// deepen gives each column's terms to sure, more of them each time, until that is satisfied. It gives nothing if no record has a near term.
func (s *suggester) deepen(ctx context.Context, sure func(lists []buckets) (bool, error)) error {
	holders := make([]clause, len(s.columns))
	for i, c := range s.columns {
		holders[i] = s.holders(c)
	}
	among, few := allOf(s.among, anyOf(holders...)), false
	if s.patterns != nil {
		probe := counting(among)
		probe["terminate_after"] = fewHolders
		replies, err := s.search(ctx, probe)
		if err != nil || replies[0].Hits.Total.Value == 0 {
			return err
		}
		few = !replies[0].CutShort
	}
	for depth := max(firstDepth(s.wanted.Limit), minShardSize/shardShare); ; {
		size := min(depth, 3*maxBuckets/len(s.columns), maxBuckets)
		replies, err := s.search(ctx, s.terms(among, size, depth, few))
		lists := make([]buckets, len(s.columns))
		for i := 0; i < len(lists) && err == nil; i++ {
			err = replies[0].aggregation(s.columns[i].term, &lists[i])
		}
		if err != nil {
			return err
		}
		if done, err := sure(lists); done || err != nil {
			return err
		} else if size < depth {
			return unanswerable("too many values are as near to %.40q as the best; type more of it", s.wanted.Text)
		}
		depth *= deeper
	}
}

// terms returns the search for each column's most used terms that fit the first pattern.
func (s *suggester) terms(among clause, size, depth int, few bool) object {
	aggregations := sortedObject{}
	for _, c := range s.columns {
		terms := termsOf(c.term, size, depth)
		if s.patterns != nil {
			terms = including(terms, s.patterns[0])
		}
		if few {
			terms = byRecord(terms)
		}
		aggregations[c.term] = terms
	}
	return object{"size": 0, "track_total_hits": false, "query": among.dsl(), "aggs": aggregations}
}

// holders returns at least the records that have a near term in a column.
func (s *suggester) holders(c *column) clause {
	if text := s.wanted.Text; s.wanted.Mode == search.Complete && text != "" && !pinyin.CanSpell(text) {
		// The tokens tell that without reading every term.
		if starting, err := c.holding(query.OpPrefix, text); err == nil && strings.TrimSpace(text) != "" {
			return allOf(starting, exists(c.term))
		}
	}
	fitting := make([]clause, len(s.patterns))
	for i, pattern := range s.patterns {
		fitting[i] = leaf("regexp", object{c.term: pattern})
	}
	return allOf(fitting...)
}

func (s *suggester) test() (func(term string) bool, error) {
	switch text := s.wanted.Text; s.wanted.Mode {
	case search.Complete:
		return termdict.Completes(text), nil
	case search.Pinyin, search.Initials:
		return termdict.IsSpelled(text, s.wanted.Mode == search.Initials), nil
	case search.OneEdit:
		return termdict.IsWithinEdits(text, 1), nil
	case search.TwoEdits:
		return termdict.IsWithinEdits(text, 2), nil
	}
	return nil, fmt.Errorf("unknown mode %q of suggesting tags", s.wanted.Mode)
}

// wholes finds the terms that could lead, and then counts their spellings in every column.
func (s *suggester) wholes(ctx context.Context) ([]search.Count, error) {
	near, err := s.test()
	if err != nil {
		return nil, err
	}
	lookup := &spellingLookup{columns: s.columns}
	err = s.deepen(ctx, func(lists []buckets) (bool, error) {
		// least has what a term is known to have. It has at most rest and its beyond.
		least, beyond, rest := map[string]int{}, map[string]int{}, 0
		for i := range lists {
			rest += lists[i].rest()
			for _, b := range lists[i].Buckets {
				if folded, err := s.unclip(ctx, s.columns[i], foldedOf(b.Key)); err != nil {
					return false, err
				} else if near(folded) {
					least[b.Key] += b.Count
					beyond[b.Key] += lists[i].most(b) - lists[i].rest()
				}
			}
		}
		last := 1
		if counts := slices.Sorted(maps.Values(least)); len(counts) >= s.wanted.Limit {
			last = counts[len(counts)-s.wanted.Limit]
		}
		lookup.terms = slices.DeleteFunc(slices.Collect(maps.Keys(least)), func(term string) bool { return rest+beyond[term] < last })
		return rest < last, nil
	})
	if err != nil || len(lookup.terms) == 0 {
		return nil, err
	}
	counts, err := s.spellings(ctx, lookup, s.among)
	return shardapi.Counts{List: slices.Concat(counts...)}.Shown(nil), err
}

func (s *suggester) parts(ctx context.Context) (parts []search.Count, err error) {
	find := map[search.SuggestMode]func(string) termdict.PartFinder{
		search.PinyinPart: termdict.FindSpelled, search.HomophonePart: termdict.FindHomophone, search.OneEditPart: termdict.FindWithinEdit,
	}[s.wanted.Mode](s.wanted.Text)
	err = s.deepen(ctx, func(lists []buckets) (bool, error) {
		sums, unlisted := map[string]int{}, 0
		for i := range lists {
			unlisted += lists[i].Others
			for _, b := range lists[i].Buckets {
				folded, err := s.unclip(ctx, s.columns[i], foldedOf(b.Key))
				if err != nil {
					return false, err
				}
				for _, part := range find.Append(nil, folded) {
					sums[part] += b.Count
				}
			}
		}
		parts = nil
		for part, sum := range sums {
			parts = append(parts, search.Count{Value: part, Count: sum})
		}
		slices.SortFunc(parts, byCount)
		// Each must lead the next by more than the unlisted terms could give that.
		ranked := append(slices.Clone(parts), make([]search.Count, s.wanted.Limit+1)...)
		for i := 0; i < s.wanted.Limit && unlisted > 0; i++ {
			if ranked[i].Count <= ranked[i+1].Count+unlisted {
				return false, nil
			}
		}
		return true, nil
	})
	return parts, err
}
