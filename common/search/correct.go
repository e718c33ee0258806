package search

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bole/common/query"
)

const (
	// maxCorrected is the most terms that are corrected. Each takes several rounds of calls.
	maxCorrected = 8
	// maxHomophones is the most values, such as names, that one spelling in pinyin is replaced by.
	maxHomophones = 100
	// In a word of fewer letters than minSlip, one slip leads to another word, as from CEO to SEO.
	minSlip, minTwoSlips = 5, 7
	// A Chinese term of fewer characters than minMisheard sounds like other words, as 伤害 does like 上海.
	minMisheard = 3
)

// Correct returns a parsed query with something near and known for each plain term that finds
// nothing by itself. It returns "" if it has nothing to change.
func Correct(ctx context.Context, backend Backend, parser *query.Parser, parsed *query.Parsed) (string, error) {
	if len(parsed.Plain) == 0 {
		return "", nil
	}
	each := make([]query.Node, len(parsed.Plain))
	for i, term := range parsed.Plain {
		each[i] = term.Match
	}
	found, err := backend.Count(ctx, &CountRequest{Within: query.And(), Each: each})
	if err != nil {
		return "", err
	}
	c, text := corrector{backend, parser}, parsed.Typed.Text
	var corrected strings.Builder
	copied, tried := 0, 0
	for i, term := range parsed.Plain {
		if found.Counts[i] > 0 || tried == maxCorrected {
			continue
		}
		tried++
		better, err := c.term(ctx, term.Text)
		if err != nil {
			return "", err
		}
		if better != "" {
			corrected.WriteString(text[copied:term.Start] + better)
			copied = term.End
		}
	}
	if copied == 0 {
		return "", nil
	}
	return corrected.String() + text[copied:], nil
}

type corrector struct {
	backend Backend
	parser  *query.Parser
}

func (c corrector) finds(ctx context.Context, q string) (bool, error) {
	parsed, err := c.parser.Parse(q, query.MatchAll)
	if err != nil {
		return false, nil //nolint:nilerr // A correction that is past a limit is none.
	}
	found, err := c.backend.Count(ctx, &CountRequest{Within: query.And(), Each: []query.Node{parsed.Match}})
	return err == nil && found.Counts[0] > 0, err
}

// term returns what to search in place of a folded term, or nothing.
func (c corrector) term(ctx context.Context, text string) (string, error) {
	if spaced := c.parser.Spaced(text); spaced != text {
		if found, err := c.finds(ctx, spaced); found || err != nil {
			return spaced, err
		}
	}
	tags, err := c.nearest(ctx, text, maxHomophones)
	if err != nil {
		return "", err
	}
	if tags == nil {
		return c.byRuns(ctx, text)
	}
	for i, tag := range tags {
		tags[i] = c.parser.AsTerm(tag)
	}
	return strings.Join(tags, " OR "), nil
}

// byRuns corrects each Latin or Chinese part of a term that has both, as in pyhton开发.
func (c corrector) byRuns(ctx context.Context, text string) (string, error) {
	runs := slices.Collect(query.Runs(text))
	if len(runs) < 2 || len(runs) > maxCorrected || !slices.ContainsFunc(runs, func(run query.Run) bool { return run.Chinese }) {
		return "", nil
	}
	corrected, copied := "", 0
	for _, run := range runs {
		found, err := c.finds(ctx, text[run.Start:run.End])
		var tags []string
		if !found && err == nil {
			tags, err = c.nearest(ctx, text[run.Start:run.End], 1)
		}
		if err != nil || !found && tags == nil {
			return "", err
		}
		if !found {
			corrected, copied = corrected+text[copied:run.Start]+tags[0], run.End
		}
	}
	corrected = c.parser.AsTerm(corrected + text[copied:])
	if found, err := c.finds(ctx, corrected); !found {
		return "", err
	}
	return corrected, nil
}

// nearest returns the most used tag of the first mode that finds any, or up to so many that are spelled alike in pinyin.
func (c corrector) nearest(ctx context.Context, text string, homophones int) (tags []string, _ error) {
	letters := 0
	for _, r := range text {
		if r <= unicode.MaxASCII && unicode.IsLetter(r) {
			letters++
		}
	}
	chinese, length := strings.ContainsFunc(text, query.IsChinese), utf8.RuneCountInString(text)
	latin := letters > 0 && length == len(text)
	for _, near := range []struct {
		mode  SuggestMode
		apt   bool
		limit int
	}{
		{Pinyin, latin && length >= 2, homophones},
		{Initials, latin && length >= 2, 1},
		{OneEdit, latin && letters >= minSlip, 1},
		{PinyinPart, latin && letters >= minSlip || chinese && letters >= 2, 1},
		{OneEditPart, latin && letters >= minSlip, 1},
		{TwoEdits, latin && letters >= minTwoSlips, 1},
		{HomophonePart, chinese && length >= minMisheard, 1},
	} {
		if !near.apt {
			continue
		}
		found, err := c.backend.Suggest(ctx, &SuggestRequest{Mode: near.mode, Text: text, Limit: near.limit})
		if err != nil {
			return nil, err
		}
		for _, tag := range found.Tags {
			tags = append(tags, tag.Value)
		}
		if tags != nil {
			return tags, nil
		}
	}
	return nil, nil
}
