package exec

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bole/common/search"
	"bole/common/timeslice"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
)

// source is a field of one segment that suggestions are drawn from.
type source struct {
	*segment.Field
	segment *segment.LiveSegment
	index   int
}

// sources returns the fields that a request draws on, in segments that have only the records that it is Among.
func sources(ctx context.Context, segments []*segment.LiveSegment, request *shardapi.SuggestRequest) (all []source, err error) {
	for _, s := range segments {
		if request.Among != nil {
			s, err = Within(ctx, s, &search.Scope{Filter: *request.Among})
			if err != nil {
				return nil, err
			}
		}
		for _, i := range s.Searched {
			// With nothing typed, the commonest values of an enum would be all that is suggested.
			wanted := request.Field == s.Collection.Fields[i].Name || request.Field == "" && (request.Text != "" || s.Fields[i].Tags != nil)
			if wanted && s.Len() > 0 {
				all = append(all, source{&s.Fields[i], s, i})
			}
		}
	}
	return all, nil
}

// holders sums some counts by code over the spellings of a term.
func (s source) holders(counts []int, id int32) (sum int) {
	for _, code := range s.Dict.Spellings(id) {
		sum += counts[code]
	}
	return sum
}

// Suggest counts the live records of each spelling of the tags that a request finds. It takes
// the most used of each segment, and bounds the count of any other in Rest.
func Suggest(ctx context.Context, segments []*segment.LiveSegment, request *shardapi.SuggestRequest) (counts shardapi.Counts, _ error) {
	if request.Among != nil && !request.Mode.FindsParts() {
		// What is most used in a whole segment says little about a few of its records.
		tally, err := TallySuggestions(ctx, segments, request)
		if err != nil {
			return counts, err
		}
		return tally.Top(ctx, request.Limit)
	}
	fields, err := sources(ctx, segments, request)
	if err != nil {
		return counts, err
	}
	if request.Mode.FindsParts() {
		return countParts(ctx, fields, request)
	}
	var terms []string
	for _, field := range fields {
		lookup, err := lookUp(field.Dict, request)
		if err != nil {
			return counts, err
		}
		found := 0
		for id := range lookup.Terms(ctx) {
			if found == request.Limit {
				counts.Rest += field.holders(field.Counts(), id)
				break
			}
			terms, found = append(terms, field.Dict.Term(id)), found+1
		}
	}
	slices.Sort(terms)
	for _, term := range slices.Compact(terms) {
		if err := timeslice.Yield(ctx); err != nil {
			return counts, err
		}
		for _, field := range fields {
			if id, found := field.Dict.Find(term); found {
				for _, code := range field.Dict.Spellings(id) {
					counts.List = appendCount(counts.List, field.Field, int(code), field.segment.LiveCounts(field.index)[code], true)
				}
			}
		}
	}
	return counts, ctx.Err()
}

// countParts counts every part that a request finds. They are few, as all sound or are spelled nearly alike.
func countParts(ctx context.Context, fields []source, request *shardapi.SuggestRequest) (counts shardapi.Counts, _ error) {
	sums := map[string]int{}
	for _, field := range fields {
		parts := field.Dict.PinyinParts
		switch request.Mode {
		case search.HomophonePart:
			parts = field.Dict.Homophones
		case search.OneEditPart:
			parts = field.Dict.WordsWithinEdit
		}
		for id, part := range parts(ctx, request.Text) {
			sums[part] += field.holders(field.segment.LiveCounts(field.index), id)
		}
	}
	for part, sum := range sums {
		if sum > 0 {
			counts.List = append(counts.List, shardapi.Count{Value: strings.Clone(part), Count: sum})
		}
	}
	return counts, ctx.Err()
}

// TallySuggestions counts every tag that a request finds.
func TallySuggestions(ctx context.Context, segments []*segment.LiveSegment, request *shardapi.SuggestRequest) (*Tally, error) {
	fields, err := sources(ctx, segments, request)
	if err != nil {
		return nil, err
	}
	tally := new(Tally)
	for _, field := range fields {
		lookup, err := lookUp(field.Dict, request)
		if err := cmp.Or(err, before(ctx, field.Column.Distinct(), perRecord)); err != nil {
			return nil, err
		}
		var live, counts []int
		for id := range lookup.Terms(ctx) {
			if live == nil {
				live, counts = field.segment.LiveCounts(field.index), make([]int, field.Column.Distinct())
			}
			for _, code := range field.Dict.Spellings(id) {
				counts[code] = live[code]
			}
		}
		if counts != nil {
			tally.sources = append(tally.sources, tallied{field.Field, counts, true})
		}
	}
	return tally, ctx.Err()
}

func lookUp(dict *termdict.Dict, request *shardapi.SuggestRequest) (termdict.Lookup, error) {
	switch request.Mode {
	case search.OneEdit:
		return dict.WithinEdits(request.Text, 1), nil
	case search.TwoEdits:
		return dict.WithinEdits(request.Text, 2), nil
	case search.Pinyin, search.Initials:
		return dict.Spelled(request.Text, request.Mode == search.Initials), nil
	case search.Complete:
		return dict.Completing(request.Text), nil
	}
	return termdict.Lookup{}, fmt.Errorf("unknown mode %q of suggesting tags", request.Mode)
}
