package search

import (
	"context"
	"strings"
	"unicode"

	"bole/common/query"
)

// Correct returns q with a near known tag for each term in Latin letters that
// finds nothing by itself. It returns "" if it has nothing to change.
func Correct(ctx context.Context, backend Backend, parser *query.Parser, q string) (string, error) {
	typed := query.Split(q)
	var corrected strings.Builder
	copied := 0
	for _, term := range typed.Terms {
		if !term.Plain() || strings.ContainsFunc(term.Text, func(r rune) bool { return r > unicode.MaxASCII }) || !strings.ContainsFunc(term.Text, unicode.IsLetter) {
			continue
		}
		alone, err := parser.Parse(term.Text, query.MatchAll)
		if err != nil {
			return "", err
		}
		found, err := backend.Search(ctx, &Request{Query: alone})
		if err != nil {
			return "", err
		}
		if found.Total > 0 {
			continue
		}
		tag, err := nearest(ctx, backend, term.Text)
		if err != nil {
			return "", err
		}
		if tag != "" {
			corrected.WriteString(typed.Text[copied:term.Start] + query.AsTerm(tag))
			copied = term.End
		}
	}
	if copied == 0 {
		return "", nil
	}
	return corrected.String() + typed.Text[copied:], nil
}

// nearest returns the most used tag of the first mode that finds any.
func nearest(ctx context.Context, backend Backend, term string) (string, error) {
	for _, near := range []struct {
		mode SuggestMode
		// shortest is the length below which nearly any tag would be near.
		shortest int
	}{{Pinyin, 2}, {Initials, 2}, {OneEdit, 3}, {TwoEdits, 7}} {
		if len(term) < near.shortest {
			break
		}
		found, err := backend.Suggest(ctx, &SuggestRequest{Mode: near.mode, Text: term, Limit: 1})
		if err != nil {
			return "", err
		}
		if len(found.Tags) > 0 {
			return found.Tags[0].Value, nil
		}
	}
	return "", nil
}
