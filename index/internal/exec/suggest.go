package exec

import (
	"cmp"
	"context"
	"fmt"

	"bole/common/search"
	"bole/common/timeslice"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
)

// suggestion is a folded tag. dict and id spare the segment that found it a second lookup.
type suggestion struct {
	folded string
	dict   *termdict.Dict
	id     int32
}

// Suggest counts the live records of each spelling of the tags that a request finds. It takes
// the most used of each segment, and bounds the count of any other in Rest.
func Suggest(ctx context.Context, segments []*segment.LiveSegment, request *shardapi.SuggestRequest) (counts shardapi.Counts, _ error) {
	var suggestions []suggestion
	for _, s := range segments {
		for i := range s.Fields {
			tags := s.Fields[i].Tags
			if tags == nil {
				continue
			}
			lookup, err := lookUp(tags.Dict, request)
			if err != nil {
				return counts, err
			}
			found := 0
			for id := range lookup.Terms(ctx) {
				if found == request.Limit {
					counts.Rest += tags.Postings.Count(id)
					break
				}
				suggestions, found = append(suggestions, suggestion{tags.Dict.Term(id), tags.Dict, id}), found+1
			}
		}
	}
	counted := make(map[string]bool, len(suggestions))
	for _, tag := range suggestions {
		if counted[tag.folded] {
			continue
		}
		counted[tag.folded] = true
		if err := timeslice.Yield(ctx); err != nil {
			return counts, err
		}
		for _, s := range segments {
			counts.List = tag.count(counts.List, s)
		}
	}
	return counts, ctx.Err()
}

// TallySuggestions counts every tag that a request finds.
func TallySuggestions(ctx context.Context, segments []*segment.LiveSegment, request *shardapi.SuggestRequest) (*Tally, error) {
	tally := new(Tally)
	for _, s := range segments {
		for i := range s.Fields {
			field := &s.Fields[i]
			if field.Tags == nil {
				continue
			}
			lookup, err := lookUp(field.Tags.Dict, request)
			if err := cmp.Or(err, before(ctx, field.Column.Distinct(), perRecord)); err != nil {
				return nil, err
			}
			live, counts := s.LiveCounts(i), make([]int, field.Column.Distinct())
			for id := range lookup.Terms(ctx) {
				for _, code := range field.Tags.Dict.Spellings(id) {
					counts[code] = live[code]
				}
			}
			tally.sources = append(tally.sources, tallied{field, counts})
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

// count appends how many live records of a segment hold each spelling of the tag.
func (tag suggestion) count(out []shardapi.Count, s *segment.LiveSegment) []shardapi.Count {
	for i := range s.Fields {
		field := &s.Fields[i]
		if field.Tags == nil {
			continue
		}
		id, found := tag.id, true
		if field.Tags.Dict != tag.dict {
			id, found = field.Tags.Dict.Find(tag.folded)
		}
		if !found {
			continue
		}
		for _, code := range field.Tags.Dict.Spellings(id) {
			out = appendCount(out, field, int(code), s.LiveCounts(i)[code])
		}
	}
	return out
}
