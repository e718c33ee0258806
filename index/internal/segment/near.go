package segment

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/hbollon/go-edlib"

	"bole/common/query"
	"bole/common/search"
	"bole/index/internal/pinyin"
)

// Tag is a folded tag, as one segment knows it.
type Tag struct {
	Folded string
	// in and id spare that segment a lookup.
	in *vocabulary
	id int32
}

// NearTags returns the limit most used folded tags that a request finds, and
// bounds the count of any other that it finds. Dead records count here.
func (s *Segment) NearTags(ctx context.Context, request *search.TagRequest) (tags []Tag, rest int, err error) {
	for _, v := range s.tags {
		if v == nil {
			continue
		}
		candidates, test, err := v.near(request.Way, request.Text)
		if err != nil {
			return nil, 0, err
		}
		found := 0
		for id := range v.passing(paced(ctx, candidates), test) {
			if found++; found > request.Limit {
				rest += v.holders.Count(id)
				break
			}
			tags = append(tags, Tag{v.text(id), v, id})
		}
	}
	return tags, rest, ctx.Err()
}

// CountTag appends how many live records hold each spelling of a folded tag.
func (p *Part) CountTag(out []search.Count, tag Tag) []search.Count {
	for field, v := range p.tags {
		if v == nil {
			continue
		}
		id, found := tag.id, true
		if v != tag.in {
			id, found = v.folded.find(tag.Folded)
		}
		if !found {
			continue
		}
		for _, code := range v.spellings().of(id) {
			out = p.appendCount(out, field, uint32(code), p.liveCounts(field)[code])
		}
	}
	return out
}

// near returns the tags that may be found, most used first, and the test that decides.
func (v *vocabulary) near(way search.Way, text string) (iter.Seq[int32], func(tag string) bool, error) {
	letters := pinyin.Letters(text)
	latin := letters != "" && !strings.ContainsFunc(letters, func(r rune) bool { return r > unicode.MaxASCII })
	candidates := v.all()
	switch {
	case way == search.OneEdit:
		return candidates, withinEdits(text, 1), nil
	case way == search.TwoEdits:
		return candidates, withinEdits(text, 2), nil
	case latin && v.folded.len() > fewTags:
		candidates = slices.Values(v.openings()[letters[:min(len(letters), pinyin.OpeningLength)]])
	case text != "":
		some, _ := v.candidates(text, true)
		candidates = slices.Values(some)
	}
	switch way {
	case search.Pinyin, search.Initials:
		return candidates, func(tag string) bool { return latin && pinyin.Spells(tag, letters, way == search.Initials, false) }, nil
	case search.Complete:
		// c++ is no pinyin, but xi'an is.
		spoken := latin && len(letters) == len(text)-strings.Count(text, "'")-strings.Count(text, " ")
		return candidates, func(tag string) bool {
			return text == "" || query.Find(tag, text, true, 0) >= 0 || spoken && startsLike(tag, letters)
		}, nil
	}
	return nil, nil, fmt.Errorf("unknown way %q to find tags", way)
}

// startsLike reports whether letters begin to spell the tag from one of its words or runs of Chinese.
func startsLike(tag, letters string) bool {
	for run := range query.Runs(tag) {
		if rest := tag[run.Start:]; pinyin.Spells(rest, letters, false, true) || pinyin.Spells(rest, letters, true, true) {
			return true
		}
	}
	return false
}

func withinEdits(text string, edits int) func(tag string) bool {
	return func(tag string) bool {
		return len(tag) >= len(text)-edits && len(tag) <= len(text)+edits && !strings.ContainsFunc(tag, query.IsChinese) &&
			edlib.OSADamerauLevenshteinDistance(tag, text) <= edits
	}
}

// indexOpenings maps the first letters that a tag's words can be typed with to the tags.
func (v *vocabulary) indexOpenings() map[string][]int32 {
	openings := map[string][]int32{}
	for id := range v.all() {
		tag := v.text(id)
		for run := range query.Runs(tag) {
			pinyin.Openings(tag[run.Start:], func(opening string) {
				if ids := openings[opening]; len(ids) == 0 || ids[len(ids)-1] != id {
					openings[opening] = append(ids, id)
				}
			})
		}
	}
	return openings
}
